package jinja

import (
	"slices"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/jinja/internal/syntax"
	"github.com/hakube/hakube/pkg/value"
)

// loop is the variable "loop".
type loop struct {
	r        *renderer
	stmt     *syntax.For
	file     string
	outer    *scope
	items    []value.Value
	index    int
	depth    int
	lastSeen value.Value // the arguments of the last call of changed
}

// runLoop visits the items of over. As in Python, it sees changes to a list, unless it has a condition.
func (r *renderer) runLoop(stmt *syntax.For, over value.Value, outer *scope, depth int) flow {
	l := &loop{r: r, stmt: stmt, file: r.at.file, outer: outer, items: r.Items(over), depth: depth}
	if stmt.Cond != nil {
		s := outer.child()
		l.items = slices.DeleteFunc(l.items, func(item value.Value) bool {
			r.assign(stmt.Target, item, s)
			return !r.holds(stmt.Cond, s)
		})
	}
	if len(l.items) == 0 {
		return r.run(stmt.Else, outer.child())
	}
	for i := 0; i < len(l.items); i++ {
		l.index, r.at.line = i, stmt.Line()
		s := outer.child()
		s.vars.set("loop", l)
		r.assign(stmt.Target, l.items[i], s)
		if r.run(stmt.Body, s) == breakLoop {
			break
		}
		if list, ok := over.(*value.List); ok && stmt.Cond == nil {
			if list.Len() <= i+1 {
				break
			}
			l.items = list.Items
		}
	}
	return proceed
}

func (l *loop) Len() int { return len(l.items) }

func (l *loop) Field(name string) (value.Value, bool) {
	left := len(l.items) - l.index - 1
	switch name {
	case "index":
		return int64(l.index + 1), true
	case "index0":
		return int64(l.index), true
	case "revindex":
		return int64(left + 1), true
	case "revindex0":
		return int64(left), true
	case "first":
		return l.index == 0, true
	case "last":
		return left == 0, true
	case "length":
		return int64(len(l.items)), true
	case "depth":
		return int64(l.depth + 1), true
	case "depth0":
		return int64(l.depth), true
	case "previtem":
		return l.items[max(l.index-1, 0)], l.index > 0
	case "nextitem":
		return l.items[l.index+min(left, 1)], left > 0
	case "cycle":
		return &py.Builtin{Name: "loop.cycle", Run: l.cycle}, true
	case "changed":
		return &py.Builtin{Name: "loop.changed", Run: l.changed}, true
	}
	return nil, false
}

func (l *loop) cycle(c *py.Call) value.Value {
	choices := c.Rest()
	if len(choices) == 0 {
		c.Fail("needs at least one item")
	}
	return choices[l.index%len(choices)]
}

func (l *loop) changed(c *py.Call) value.Value {
	before := l.lastSeen
	l.lastSeen = py.NewTuple(c.Rest()...)
	return !c.Equal(before, l.lastSeen)
}

// Call runs a recursive loop over other items.
func (l *loop) Call(c *py.Call) value.Value {
	if c.Name = "loop"; !l.stmt.Recursive {
		c.Fail(`only a loop marked "recursive" can be called`)
	}
	over := c.Arg("iterable")
	c.Finish()
	from := l.r.enter(l.file)
	captured := l.r.capture(func() { l.r.runLoop(l.stmt, over, l.outer, l.depth+1) })
	l.r.leave(from)
	return captured.Text
}
