package file

import (
	"context"
	"errors"

	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// textSources name text that goes into part of a file. Unlike a whole file's source, it is a template by default.
type textSources struct {
	source.Args
	Sources  source.Sources    `arg:"sources" doc:"Several sources, all of which are used."`
	Hashes   []source.Checksum `arg:"source_hashes" doc:"Their checksums, in the same order."`
	Engine   value.Value       `arg:"template" default:"jinja" doc:"jinja, or false to take sources as they are."`
	Context  *value.Dict       `arg:"context" doc:"Variables for the template."`
	Defaults *value.Dict       `arg:"defaults" doc:"Variables that context may override."`
}

func (t *textSources) given() bool { return len(t.Source)+len(t.Sources) > 0 }

func (t *textSources) validate() error {
	switch {
	case len(t.Source) > 0 && len(t.Sources) > 0:
		return errors.New("give only one of source and sources")
	case len(t.Hashes) > len(t.Sources):
		return errors.New("source_hashes has more entries than sources")
	case t.Engine != "jinja" && value.Truthy(t.Engine):
		return schema.Problems{{Key: "template", Message: "only jinja is supported"}}
	}
	return nil
}

func (t *textSources) texts(ctx context.Context, env *state.Env) ([]string, error) {
	var all []source.Args
	if len(t.Source) > 0 {
		all = append(all, t.Args)
	}
	for i, url := range t.Sources {
		one := t.Args
		if one.Source = []string{url}; i < len(t.Hashes) {
			one.Hash = t.Hashes[i]
		}
		all = append(all, one)
	}
	template := source.Template{Engine: t.Engine == "jinja", Context: t.Context, Defaults: t.Defaults}
	var texts []string
	for _, one := range all {
		content, err := one.Read(ctx, env)
		if err != nil {
			return nil, err
		}
		text, err := template.Render(ctx, env, content)
		if err != nil {
			return nil, err
		}
		texts = append(texts, string(text))
	}
	return texts, nil
}
