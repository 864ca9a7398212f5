package filter

import (
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

func noItem(c *py.Call) Value { return &py.Undefined{Reason: c.Name + ": the sequence is empty"} }

// end is first or last.
func end(index int64) filter {
	return func(c *py.Call, v Value) Value {
		if !is[*value.List](v) {
			v = list(c, v)
		}
		if item, ok := c.Index(v, index); ok {
			return item
		}
		return noItem(c)
	}
}

func join(c *py.Call, v Value) Value {
	separator, pick := c.Str(c.ArgOr("d", "")), picker(c, c.ArgOr("attribute", nil), nil)
	b := c.Builder()
	for i, item := range c.Items(v) {
		if i > 0 {
			b.Add(separator)
		}
		b.Add(c.Str(pick(item)))
	}
	return b.String()
}

func positive(c *py.Call, name string) int {
	n := c.Int(name)
	if n < 1 {
		c.Fail("%s must be positive", name)
	}
	return n
}

func batch(c *py.Call, v Value) Value {
	size, fill := positive(c, "linecount"), c.ArgOr("fill_with", nil)
	rows := value.NewList()
	for row := range slices.Chunk(c.Items(v), size) {
		for c.Step(2); fill != nil && len(row) < size; c.Step(1) {
			row = append(row, fill)
		}
		rows.Items = append(rows.Items, value.NewList(row...))
	}
	return rows
}

func columns(c *py.Call, v Value) Value {
	count, fill := positive(c, "slices"), c.ArgOr("fill_with", nil)
	items, out := c.Items(v), value.NewList()
	c.Step(4 * count)
	size, longer := len(items)/count, len(items)%count
	for i := range count {
		n := size
		if i < longer {
			n++
		}
		column := items[:n:n]
		if items = items[n:]; fill != nil && i >= longer {
			column = append(column, fill)
		}
		out.Items = append(out.Items, value.NewList(column...))
	}
	return out
}

func flatten(c *py.Call, v Value) Value {
	levels, keepNulls := c.IntOr("levels", value.MaxDepth+1), c.Flag("preserve_nulls", false)
	flat := value.NewList()
	var walk func(v Value, depth int)
	walk = func(v Value, depth int) {
		c.Descend(depth)
		for _, item := range c.Items(v) {
			if _, nested := py.AsSequence(item); nested && depth < levels {
				walk(item, depth+1)
			} else if keepNulls || item != nil && item != "None" && item != "null" {
				flat.Items = append(flat.Items, item)
			}
		}
	}
	walk(v, 0)
	return flat
}

func countTrue(c *py.Call, v Value) int {
	return len(slices.DeleteFunc(c.Items(v), func(item Value) bool { return !py.Truthy(item) }))
}

func substringInList(c *py.Call, v Value) Value {
	part := c.Str(v)
	return slices.ContainsFunc(c.Items(c.Arg("list_to_search")), func(item Value) bool {
		return strings.Contains(c.Str(item), part)
	})
}
