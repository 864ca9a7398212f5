package filter

import (
	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

type test = func(c *py.Call, v Value) bool

var tests = map[string]test{
	"defined":   plain(func(v Value) bool { return !py.IsUndefined(v) }),
	"undefined": plain(py.IsUndefined),
	"none":      plain(func(v Value) bool { return v == nil }),
	"true":      plain(func(v Value) bool { return v == true }),
	"false":     plain(func(v Value) bool { return v == false }),
	"boolean":   plain(is[bool]),
	"integer":   plain(is[int64]),
	"float":     plain(is[float64]),
	"number":    plain(func(v Value) bool { return is[bool](v) || is[int64](v) || is[float64](v) }),
	"string":    plain(is[string]),
	"list":      plain(is[*value.List]),
	"mapping":   plain(is[*value.Dict]),
	"sequence":  plain(isSequence),
	"iterable":  plain(func(v Value) bool { return isSequence(py.Defined(v)) }),
	"callable":  plain(py.IsCallable),

	"lower":       func(c *py.Call, v Value) bool { return py.IsLower(c.Str(v)) },
	"upper":       func(c *py.Call, v Value) bool { return py.IsUpper(c.Str(v)) },
	"match":       func(c *py.Call, v Value) bool { return regexGroups(true)(c, v) != nil },
	"even":        func(c *py.Call, v Value) bool { return leaves(c, v, int64(2), 0) },
	"odd":         func(c *py.Call, v Value) bool { return leaves(c, v, int64(2), 1) },
	"divisibleby": func(c *py.Call, v Value) bool { return leaves(c, v, c.Arg("num"), 0) },
	"sameas":      func(c *py.Call, v Value) bool { return py.Same(v, c.Arg("other")) },

	"in": operator("in"),
	"==": operator("=="), "eq": operator("=="), "equalto": operator("=="),
	"!=": operator("!="), "ne": operator("!="),
	"<": operator("<"), "lt": operator("<"), "lessthan": operator("<"),
	">": operator(">"), "gt": operator(">"), "greaterthan": operator(">"),
	"<=": operator("<="), "le": operator("<="),
	">=": operator(">="), "ge": operator(">="),
}

// Test reports whether v passes the test that c names.
func Test(c *py.Call, v Value) bool {
	if c.Name != "filter" && c.Name != "test" { // They read the tables, which therefore cannot hold them.
		return passes(c, v)
	}
	c.Finish()
	return exists(c, v)
}

func passes(c *py.Call, v Value) bool {
	run := tests[c.Name]
	if run == nil {
		py.Fail("unknown test %q", c.Name)
	}
	passed := run(c, v)
	c.Finish()
	return passed
}

// exists serves "name is filter" and "name is test".
func exists(c *py.Call, v Value) bool {
	name := c.Str(v)
	if c.Name == "filter" {
		return filters[name] != nil || name == "map"
	}
	return tests[name] != nil || name == "filter" || name == "test"
}

func is[T any](v Value) bool {
	_, ok := v.(T)
	return ok
}

func isSequence(v Value) bool { return is[string](v) || isContainer(v) }

func plain(holds func(Value) bool) test {
	return func(_ *py.Call, v Value) bool { return holds(v) }
}

func operator(op string) test {
	return func(c *py.Call, v Value) bool { return c.Holds(op, v, c.Arg("other")) }
}

func leaves(c *py.Call, v, divisor Value, remainder int64) bool {
	return c.Equal(c.Binary("%", v, divisor), remainder)
}
