package filter

import (
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

// picker returns a function that finds an attribute such as "a.0.b" in an item.
// A nil attribute picks the item itself; a nil fallback leaves a missing one undefined.
func picker(c *py.Call, attribute, fallback Value) func(Value) Value {
	if attribute == nil {
		return py.Itself
	}
	path := []Value{attribute}
	if dotted, ok := attribute.(string); ok {
		path = nil
		for step := range strings.SplitSeq(dotted, ".") {
			c.Step(1)
			path = append(path, py.PathKey(step))
		}
	}
	if fallback == nil {
		fallback = &py.Undefined{Reason: c.Name + ": an item lacks the attribute"}
	}
	return func(item Value) Value {
		c.Step(len(path))
		for _, key := range path {
			var ok bool
			if item, ok = c.Index(item, key); !ok {
				item = fallback
			}
		}
		return item
	}
}

// delegate takes the rest of a call as the name and arguments of a filter or test.
func delegate(c *py.Call) py.Call {
	return py.Call{Runtime: c.Runtime, Name: c.Text("name"), Args: c.Rest(), Keywords: c.RestKeywords()}
}

// itemsOrNone lets a false value, such as None, stand for an empty list.
func itemsOrNone(c *py.Call, v Value) []Value {
	if !py.Truthy(v) {
		return nil
	}
	return c.Items(v)
}

func mapItems(c *py.Call, v Value) Value {
	var change func(Value) Value
	if len(c.Args) == 0 {
		change = picker(c, c.Arg("attribute"), c.ArgOr("default", nil))
	} else {
		model := delegate(c)
		c.Descend(len(model.Args)) // Each argument may name a further "map".
		change = func(item Value) Value {
			c.Step(1 + len(model.Keywords))
			call := model
			return Apply(&call, item)
		}
	}
	items := itemsOrNone(c, v)
	for i, item := range items {
		items[i] = change(item)
	}
	return value.NewList(items...)
}

func selector(keep, byAttribute bool) filter {
	return func(c *py.Call, v Value) Value {
		pick, holds := py.Itself, py.Truthy
		if byAttribute {
			pick = picker(c, c.Arg("attribute"), nil)
		}
		if len(c.Args) > 0 {
			model := delegate(c)
			holds = func(item Value) bool {
				call := model
				return passes(&call, item)
			}
		}
		kept := value.NewList()
		for _, item := range itemsOrNone(c, v) {
			if holds(pick(item)) == keep {
				kept.Items = append(kept.Items, item)
			}
		}
		return kept
	}
}
