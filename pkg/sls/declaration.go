package sls

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

var functionPattern = regexp.MustCompile(`^\w+(\.\w+)?$`)

// declaration is one module's block under an id, before "names" is expanded.
type declaration struct {
	id, sls, module, function string
	at                        value.Origin
	args                      *value.Dict
	references                []reference
}

func (c *compiler) define(id string, body value.Value, sls string, at value.Origin) {
	if earlier := c.byID[id]; len(earlier) > 0 {
		c.report(at, "the id %.80q is already used at %s; ids are unique across files", id, earlier[0].at)
		return
	}
	if _, isList := body.(*value.List); isList || body == nil {
		c.report(at, `%.80q must hold a state function such as "file.managed:", but is %s%s`,
			id, value.Kind(body), schema.Hint(id, []string{"include", "exclude", "extend"}))
		return
	}
	for _, d := range c.declare(id, body, sls, at) {
		c.register(d)
	}
}

func (c *compiler) register(d *declaration) {
	if d.function == "" {
		c.report(d.at, `%.80q names no function; write "%s.FUNCTION"`, d.id, d.module)
	}
	c.declarations = append(c.declarations, d)
	c.byID[d.id] = append(c.byID[d.id], d)
}

func (c *compiler) declare(id string, body value.Value, sls string, at value.Origin) []*declaration {
	if short, ok := body.(string); ok {
		body = value.DictOf(short, value.NewList())
	}
	blocks, ok := body.(*value.Dict)
	if !ok {
		c.report(at, `%.80q must hold a state function such as "file.managed:", but is %s`, id, value.Kind(body))
	}
	var declared []*declaration
	for key, args := range blocks.All() {
		d := &declaration{id: id, sls: sls, at: orElse(blocks.Origin(key), at), args: value.NewDict()}
		d.at.Text, d.at.Quoted = "", false
		if !functionPattern.MatchString(value.Str(key)) {
			c.report(d.at, `expected a state function such as "file.managed" under %.80q`, id)
			continue
		}
		d.module, d.function, _ = strings.Cut(value.Str(key), ".")
		if slices.ContainsFunc(declared, func(other *declaration) bool { return other.module == d.module }) {
			c.report(d.at, "%.80q has two %s states; give one an id of its own", id, d.module)
			continue
		}
		if c.arguments(d, args, d.at) {
			declared = append(declared, d)
		}
	}
	return declared
}

// arguments reads a list of arguments into d. As in Salt, a repeated argument
// replaces the earlier one; repeated requisites add up.
func (c *compiler) arguments(d *declaration, args value.Value, at value.Origin) bool {
	if args == nil {
		c.report(at, `%.80q has a colon but no arguments; drop the colon, or write "[]" after it`, d.id)
		return false
	}
	if _, ok := args.(*value.List); !ok {
		c.report(at, `the arguments of %.80q must be a list, not %s; start each with "- "`, d.id, value.Kind(args))
		return false
	}
	for item, at := range itemsOf(args, at) {
		if named, ok := item.(*value.Dict); ok {
			for key, v := range named.All() {
				c.argument(d, named.KeyText(key), v, orElse(named.Origin(key), at))
			}
		} else if word, ok := item.(string); ok && d.function == "" && functionPattern.MatchString(d.module+"."+word) {
			d.function = word
		} else {
			c.report(at, `an argument of %.80q is %s; write "- key: value", with a space after the colon`, d.id, value.Kind(item))
		}
	}
	return true
}

func (c *compiler) argument(d *declaration, key string, v value.Value, at value.Origin) {
	if isRequisite(key) {
		d.references = append(d.references, c.references(key, v, at)...)
	} else if lower := strings.ToLower(key); isRequisite(lower) {
		// A state that takes any argument would otherwise run without it.
		c.report(at, "write the requisite %s in lower case", lower)
	} else {
		d.args.SetAt(key, v, at)
	}
}
