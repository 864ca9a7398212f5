package ansible

import (
	"regexp"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

// ansibleTag is Ansible's mark on a value. Without it the value is text, which Vars tells apart if it is needed.
var ansibleTag = regexp.MustCompile(`(?m)^([^#\n]*?[:-] +)!(?:vault|unsafe) `)

// parseMapping gives nil for a file with nothing in it.
func parseMapping(file, text string) (*value.Dict, error) {
	parsed, err := sls.ParseYAML(file, []byte(ansibleTag.ReplaceAllString(text, "$1")))
	if err != nil {
		return nil, err
	}
	return mapping(parsed, "the file", value.Origin{File: file, Line: 1})
}

func mapping(v value.Value, what string, at value.Origin) (*value.Dict, error) {
	dict, ok := v.(*value.Dict)
	if !ok && v != nil {
		return nil, problem(at, "%s must be a mapping, not %s", what, value.Kind(v))
	}
	return dict, nil
}

func (inv *Inventory) readYAML(file, text string) error {
	groups, err := parseMapping(file, text)
	if err != nil {
		return err
	}
	if _, dynamic := groups.Get("plugin"); dynamic {
		return problem(groups.Origin("plugin"), "an inventory plugin is not run: give a list of hosts")
	}
	return inv.readGroups(nil, groups)
}

func (inv *Inventory) readGroups(parent *group, groups *value.Dict) error {
	for key, given := range groups.All() {
		name, at := groups.KeyText(key), groups.Origin(key)
		g, err := inv.group(name, at)
		if err != nil {
			return err
		}
		if g.define(at); parent != nil {
			parent.adopt(g)
		}
		parts, err := mapping(given, "the group "+name, at)
		if err != nil {
			return err
		}
		for part := range parts.All() {
			if err := inv.readPart(g, parts, part); err != nil {
				return err
			}
		}
	}
	return nil
}

func (inv *Inventory) readPart(g *group, parts *value.Dict, key value.Value) error {
	name, at := parts.KeyText(key), parts.Origin(key)
	given, _ := parts.Get(key)
	if lone, isScalar := value.AsTyped(given, at); isScalar && name != "vars" {
		dict := value.NewDict()
		dict.SetAt(lone, nil, at)
		given = dict
	}
	entries, err := mapping(given, name+" of the group "+g.name, at)
	switch {
	case name != "hosts" && name != "children" && name != "vars":
		return problem(at, "a group has hosts, children and vars, not %.64q%s", name, schema.Hint(name, []string{"hosts", "children", "vars"}))
	case err != nil:
		return err
	case name == "children":
		return inv.readGroups(g, entries)
	case name == "vars":
		overlay(g.inline, entries)
		return nil
	}
	for pattern, given := range entries.All() {
		vars, err := mapping(given, "what stands under a host", entries.Origin(pattern))
		if err == nil {
			err = inv.addHosts(g, entries.KeyText(pattern), vars, entries.Origin(pattern))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
