package install

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v4"
)

const configPath = "/etc/hakube/minion.yaml"

// config is a minion's file. What the operator wrote in it stays.
type config struct{ keys *yaml.Node }

func newConfig() config { return config{&yaml.Node{Kind: yaml.MappingNode}} }

// parseConfig quotes nothing in its error, since the file may hold a token.
func parseConfig(text string) (config, error) {
	var document yaml.Node
	switch err := yaml.Unmarshal([]byte(text), &document); {
	case err == nil && (len(document.Content) == 0 || document.Content[0].Tag == "!!null"):
		return newConfig(), nil
	case err == nil && document.Content[0].Kind == yaml.MappingNode:
		return config{document.Content[0]}, nil
	}
	return config{}, errors.New("its " + configPath + " is not a mapping in YAML: mend or delete it")
}

func (c config) index(key string) int {
	for i := 0; i < len(c.keys.Content); i += 2 {
		if c.keys.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func (c config) get(key string) string {
	if i := c.index(key); i >= 0 {
		return c.keys.Content[i+1].Value
	}
	return ""
}

// set removes the key if text is empty.
func (c config) set(key, text string) {
	quoted := &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}
	switch i := c.index(key); {
	case i >= 0 && text == "":
		c.keys.Content = slices.Delete(c.keys.Content, i, i+2)
	case i >= 0:
		c.keys.Content[i+1] = quoted
	case text != "":
		c.keys.Content = append(c.keys.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, quoted)
	}
}

func (c config) text() (string, error) {
	text, err := yaml.Marshal(c.keys)
	return string(text), err
}
