package filter

import (
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

func fallback(c *py.Call, v Value) Value {
	other, ifFalse := c.ArgOr("default_value", ""), c.Flag("boolean", false)
	if py.IsUndefined(v) || ifFalse && !py.Truthy(v) {
		return other
	}
	return v
}

func length(c *py.Call, v Value) Value { return int64(c.Len(v)) }

func attr(c *py.Call, v Value) Value {
	if found, ok := py.OwnAttr(v, c.Text("name")); ok {
		return found
	}
	return &py.Undefined{Reason: "attr: there is no such attribute"}
}

// methodCall gives None for a method that v lacks.
func methodCall(c *py.Call, v Value) Value {
	found, _ := py.OwnAttr(v, c.Text("f_name"))
	call := &py.Call{Runtime: c.Runtime, Args: c.Rest(), Keywords: c.RestKeywords()}
	if method, ok := found.(py.Callable); ok {
		return method.Call(call)
	}
	return nil
}

func list(c *py.Call, v Value) Value { return value.NewList(c.Items(v)...) }

func isList(_ *py.Call, v Value) Value { return is[*value.List](py.Defined(v)) }

func isIter(_ *py.Call, v Value) Value { return isContainer(py.Defined(v)) }

func isContainer(v Value) bool { return is[*value.List](v) || is[*py.Tuple](v) || is[*value.Dict](v) }

func sequence(_ *py.Call, v Value) Value {
	if isContainer(py.Defined(v)) {
		return v
	}
	return value.NewList(v)
}

func toBool(c *py.Call, v Value) Value {
	switch v := v.(type) {
	case string:
		c.Scan(v)
		word := strings.ToLower(v)
		return word == "yes" || word == "true" || word == "1"
	case int64:
		return v > 0
	case float64:
		return false
	}
	return py.Truthy(v)
}
