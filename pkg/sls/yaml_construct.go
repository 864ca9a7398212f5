package sls

import (
	"go.yaml.in/yaml/v4"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

const (
	// maxAliased bounds the values that aliases add to a document, with a
	// scalar counting once more for each 64 bytes.
	maxAliased  = 250_000
	maxProblems = 50
)

// constructor builds values from nodes, which it never changes. Each use of an
// alias is a copy.
type constructor struct {
	locate locator
	// textKeys is the number of outer levels whose keys stay as typed.
	textKeys  int
	expanding *yaml.Node // the outermost alias being expanded
	aliased   int
	problems  schema.Problems
	stopped   bool
}

func construct(root *yaml.Node, locate locator, textKeys int) (value.Value, error) {
	if root == nil {
		return nil, nil
	}
	c := constructor{locate: locate, textKeys: textKeys}
	v := c.value(root, 0)
	if len(c.problems) > 0 {
		return nil, c.problems
	}
	return v, nil
}

func (c *constructor) report(n *yaml.Node, format string, args ...any) {
	if !c.stopped {
		c.problems = append(c.problems, problemAt(c.locate(n.Line), format, args...))
		c.stopped = len(c.problems) >= maxProblems
	}
}

func (c *constructor) withinLimits(n *yaml.Node, depth int) bool {
	if c.expanding != nil {
		c.aliased += 1 + len(n.Value)/64
	}
	switch {
	case c.aliased > maxAliased:
		c.report(c.expanding, "aliases expand to more than %d values", maxAliased)
	case depth > value.MaxDepth && c.expanding != nil:
		c.report(c.expanding, "this alias holds itself, or nests more than %d levels deep", value.MaxDepth)
	case depth > value.MaxDepth:
		c.report(n, "data is nested more than %d levels deep", value.MaxDepth)
	default:
		return true
	}
	c.stopped = true
	return false
}

func (c *constructor) value(n *yaml.Node, depth int) value.Value {
	if c.stopped || !c.withinLimits(n, depth) {
		return nil
	}
	if n.Kind == yaml.AliasNode {
		if c.expanding == nil {
			c.expanding = n
			defer func() { c.expanding = nil }()
		}
		return c.value(n.Alias, depth)
	}
	if n.Kind == yaml.ScalarNode {
		return c.scalar(n)
	}
	if n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!map" && n.Tag != "!!seq" {
		c.report(n, unsupportedTag)
	}
	if n.Kind == yaml.MappingNode {
		return c.mapping(n, depth)
	}
	list := value.NewList()
	for _, item := range n.Content {
		list.AppendAt(c.value(item, depth+1), c.origin(item, item))
	}
	return list
}

// origin has the line of position and the text of content.
func (c *constructor) origin(position, content *yaml.Node) value.Origin {
	at := c.locate(position.Line)
	if content = unalias(content); content.Kind == yaml.ScalarNode {
		at.Text, at.Quoted = content.Value, content.Style != 0
	}
	return at
}

func unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (c *constructor) mapping(n *yaml.Node, depth int) *value.Dict {
	own := value.NewDict()
	var inherited *value.Dict
	for i := 0; i+1 < len(n.Content) && !c.stopped; i += 2 {
		key, content := n.Content[i], n.Content[i+1]
		if key.Value == "<<" && key.Style == 0 {
			inherited = c.inherit(inherited, content, depth)
		} else {
			c.entry(own, key, content, depth)
		}
	}
	if inherited == nil {
		return own
	}
	overlay(inherited, own)
	return inherited
}

func (c *constructor) entry(d *value.Dict, keyNode, content *yaml.Node, depth int) {
	typed := unalias(keyNode)
	if typed.Kind != yaml.ScalarNode {
		c.report(keyNode, `a key must be a scalar; quote text that starts with "{" or "["`)
		return
	}
	key := c.value(keyNode, depth+1)
	if depth < c.textKeys {
		key = typed.Value
	}
	if _, taken := d.Get(key); taken {
		c.report(keyNode, "duplicate key %.80q, first at %s", typed.Value, d.Origin(key))
		return
	}
	d.SetAt(key, c.value(content, depth+1), c.origin(keyNode, content))
	if _, isText := key.(string); !isText {
		d.SetKeyText(key, typed.Value)
	}
}

// inherit adds what a "<<" key names. Of several mappings, the first wins.
func (c *constructor) inherit(into *value.Dict, n *yaml.Node, depth int) *value.Dict {
	if into == nil {
		into = value.NewDict()
	}
	sources := []value.Value{c.value(n, depth+1)}
	if list, ok := sources[0].(*value.List); ok {
		sources = list.Items
	}
	for i := len(sources) - 1; i >= 0; i-- {
		source, ok := sources[i].(*value.Dict)
		if !ok {
			c.report(n, `"<<" takes a mapping or a list of mappings`)
		}
		overlay(into, source)
	}
	return into
}

// overlay sets src's entries in dst, one level deep.
func overlay(dst, src *value.Dict) {
	for key, v := range src.All() {
		dst.SetAt(key, v, src.Origin(key))
		if _, isText := key.(string); !isText {
			dst.SetKeyText(key, src.KeyText(key))
		}
	}
}

func (c *constructor) scalar(n *yaml.Node) value.Value {
	switch {
	case n.Style&yaml.TaggedStyle != 0:
		v, err := taggedScalar(n.Tag, n.Value)
		if err != nil {
			c.report(n, "%v", err)
		}
		return v
	case n.Style != 0:
		return n.Value
	}
	if mistake := pastingMistake(n.Value); mistake != "" {
		c.report(n, "%s", mistake)
	}
	return plainScalar(n.Value)
}
