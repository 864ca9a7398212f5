package filter

import (
	"strings"
	"unicode/utf8"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

const prettyWidth = 80

// sortedCopy returns v with the keys of every dict in order.
func sortedCopy(c *py.Call, v Value, depth int) Value {
	c.Descend(depth)
	if d, ok := v.(*value.Dict); ok {
		sorted := value.NewDict()
		for _, key := range c.Sorted(d.Keys(), keyOrder, false) {
			item, _ := d.Get(key)
			c.Step(4)
			sorted.Set(key, sortedCopy(c, item, depth+1))
		}
		return sorted
	}
	if !isContainer(v) {
		return v
	}
	items := c.Items(v)
	for i, item := range items {
		items[i] = sortedCopy(c, item, depth+1)
	}
	if is[*py.Tuple](v) {
		return py.NewTuple(items...)
	}
	return value.NewList(items...)
}

// prettyPrint lays data out as Python's pprint does, but never splits a string.
func prettyPrint(c *py.Call, v Value) Value {
	b := c.Builder()
	pretty(c, b, sortedCopy(c, v, 0), 0, 0)
	return b.String()
}

// pretty writes v from the given column, leaving room for the brackets that follow it.
func pretty(c *py.Call, b *py.Builder, v Value, column, room int) {
	text := c.Repr(v)
	if !isContainer(v) || c.Len(v) == 0 || column+utf8.RuneCountInString(text)+room <= prettyWidth {
		b.Add(text)
		return
	}
	items, closing := c.Items(v), text[len(text)-1:]
	if closing == ")" && len(items) == 1 {
		closing = ",)"
	}
	b.Add(text[:1])
	for i, item := range items {
		label, last := "", i == len(items)-1
		if d, ok := v.(*value.Dict); ok {
			label = c.Repr(item) + ": "
			item, _ = d.Get(item)
		}
		b.Add(label)
		if from := column + 1 + utf8.RuneCountInString(label); last {
			pretty(c, b, item, from, room+len(closing))
		} else {
			pretty(c, b, item, from, 1)
			b.Add(",\n", strings.Repeat(" ", column+1))
		}
	}
	b.Add(closing)
}
