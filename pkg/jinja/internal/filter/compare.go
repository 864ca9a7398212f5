package filter

import (
	"slices"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

func compareLists(c *py.Call, v Value) Value {
	before, after, changes := c.Items(v), c.Items(c.Arg("new")), value.NewDict()
	note := func(key string, items, others []Value) {
		if only := slices.DeleteFunc(slices.Clone(items), newSet(c, others).has); len(only) > 0 {
			changes.Set(key, value.NewList(only...))
		}
	}
	note("new", after, before)
	note("old", before, after)
	return changes
}

func compareDicts(c *py.Call, v Value) Value {
	before, after, changes := dict(c, v), dict(c, c.Arg("new")), value.NewDict()
	c.Step(12 * (before.Len() + after.Len()))
	for key, old := range before.All() {
		if now, kept := after.Get(c.Key(key)); !kept {
			changes.Set(key, value.DictOf("new", "", "old", old))
		} else if !c.Equal(old, now) {
			changes.Set(key, value.DictOf("old", old, "new", now))
		}
	}
	for key, now := range after.All() {
		if _, had := before.Get(c.Key(key)); !had {
			changes.Set(key, value.DictOf("old", "", "new", now))
		}
	}
	return changes
}
