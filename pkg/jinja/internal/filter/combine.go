package filter

import (
	"slices"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

// rows returns every tuple with one item of each pool, in Python's order. allowed judges the position of the next
// item by those already taken.
func rows(c *py.Call, pools [][]Value, allowed func(taken []int, next int) bool) Value {
	all := value.NewList()
	var extend func(taken []int)
	extend = func(taken []int) {
		if len(taken) < len(pools) {
			c.Descend(len(taken))
			for next := range pools[len(taken)] {
				if c.Step(1 + len(taken)/8); allowed(taken, next) {
					extend(append(taken, next))
				}
			}
			return
		}
		c.Step(3 + len(taken))
		row := make([]Value, len(taken))
		for i, position := range taken {
			row[i] = pools[i][position]
		}
		all.Items = append(all.Items, py.NewTuple(row...))
	}
	extend(nil)
	return all
}

func repeated(c *py.Call, pools [][]Value, count int) [][]Value {
	if count < 0 || count*len(pools) > value.MaxDepth {
		c.Fail("a row must have 0 to %d items", value.MaxDepth)
	}
	return slices.Repeat(pools, count)
}

func product(c *py.Call, v Value) Value {
	pools := [][]Value{c.Items(v)}
	for _, other := range c.Rest() {
		pools = append(pools, c.Items(other))
	}
	return rows(c, repeated(c, pools, c.IntOr("repeat", 1)), func([]int, int) bool { return true })
}

func permutations(c *py.Call, v Value) Value {
	items := c.Items(v)
	pools := repeated(c, [][]Value{items}, c.IntOr("r", len(items)))
	return rows(c, pools, func(taken []int, next int) bool { return !slices.Contains(taken, next) })
}

// combinations takes positions that rise by at least gap, so that 0 lets an item repeat.
func combinations(gap int) filter {
	return func(c *py.Call, v Value) Value {
		return rows(c, repeated(c, [][]Value{c.Items(v)}, c.Int("r")), func(taken []int, next int) bool {
			return len(taken) == 0 || next >= taken[len(taken)-1]+gap
		})
	}
}

func compress(c *py.Call, v Value) Value {
	selectors, kept := c.Items(c.Arg("selectors")), value.NewList()
	for i, item := range c.Items(v) {
		if i < len(selectors) && py.Truthy(selectors[i]) {
			kept.Items = append(kept.Items, item)
		}
	}
	return kept
}

// zip stops at the end of the shortest list, or fills the others up to the longest.
func zip(toLongest bool) filter {
	return func(c *py.Call, v Value) Value {
		lists := [][]Value{c.Items(v)}
		for _, other := range c.Rest() {
			lists = append(lists, c.Items(other))
		}
		byLength := func(a, b []Value) int { return len(a) - len(b) }
		count, fill := len(slices.MinFunc(lists, byLength)), Value(nil)
		if toLongest {
			count, fill = len(slices.MaxFunc(lists, byLength)), c.ArgOr("fillvalue", nil)
		}
		c.Step((3 + len(lists)) * count)
		zipped := make([]Value, count)
		for i := range zipped {
			row := slices.Repeat([]Value{fill}, len(lists))
			for j, items := range lists {
				if i < len(items) {
					row[j] = items[i]
				}
			}
			zipped[i] = py.NewTuple(row...)
		}
		return value.NewList(zipped...)
	}
}
