package jinja

import (
	"slices"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/jinja/internal/syntax"
	"github.com/hakube/hakube/pkg/value"
)

func (r *renderer) arguments(name string, args []syntax.Arg, s *scope) *py.Call {
	c := &py.Call{Runtime: &r.Runtime, Name: name}
	for _, arg := range args {
		switch v := r.eval(arg.Value, s); arg.Name {
		case "":
			c.Args = append(c.Args, v)
		case "*":
			c.Args = append(c.Args, r.Items(v)...)
		case "**":
			spreadKeywords(c, v)
		default:
			c.Keywords = append(c.Keywords, py.Keyword{Name: arg.Name, Value: v})
		}
	}
	return c
}

func spreadKeywords(c *py.Call, v value.Value) {
	d, ok := v.(*value.Dict)
	if !ok {
		py.Fail(`"**" needs a dict, not %s`, py.Kind(v))
	}
	c.Step(4 * d.Len())
	for key, item := range d.All() {
		name, ok := c.Key(key).(string)
		if !ok {
			py.Fail(`"**" needs keys that are strings`)
		}
		c.Keywords = append(c.Keywords, py.Keyword{Name: name, Value: item})
	}
}

func (r *renderer) call(e *syntax.Call, s *scope, extra ...py.Keyword) value.Value {
	function := r.eval(e.Func, s)
	c := r.arguments("", e.Args, s)
	c.Keywords = append(c.Keywords, extra...)
	switch function := function.(type) {
	case py.Callable:
		return function.Call(c)
	case Func:
		return r.callHost(function, e, c)
	case func([]value.Value, *value.Dict) (value.Value, error):
		return r.callHost(function, e, c)
	}
	py.Fail("%s is %s and cannot be called", syntax.Describe(e.Func), py.Kind(function))
	return nil
}

func (r *renderer) callHost(function Func, e *syntax.Call, c *py.Call) value.Value {
	for i, arg := range c.Args {
		c.Args[i] = r.export(arg, 0)
	}
	kwargs := value.NewDict()
	for _, keyword := range c.Keywords {
		kwargs.Set(keyword.Name, r.export(keyword.Value, 0))
	}
	result, err := function(c.Args, kwargs)
	if err != nil {
		py.Fail("%s: %w", syntax.Describe(e.Func), err)
	}
	if !slices.ContainsFunc(c.Args, func(arg value.Value) bool { return py.Same(arg, result) }) &&
		!slices.ContainsFunc(c.Keywords, func(k py.Keyword) bool { return py.Same(k.Value, result) }) {
		result = value.Clone(result)
	}
	r.chargeFor(result, 0)
	return result
}

// export makes v plain data for a Func. Tuples become lists, in place, so that the Func can change what holds them.
func (r *renderer) export(v value.Value, depth int) value.Value {
	r.Descend(depth)
	switch v := v.(type) {
	case string:
		r.Scan(v)
	case *py.Tuple:
		return r.export(value.NewList(slices.Clone(v.Items)...), depth)
	case *value.List:
		for i, item := range v.Items {
			v.Items[i] = r.export(item, depth+1)
		}
	case *value.Dict:
		for key, item := range v.All() {
			if exported := r.export(item, depth+1); !py.Same(exported, item) {
				v.Set(key, exported)
			}
		}
	case *py.Undefined:
		// A table for filter_by may hold what only another system defines; it fails where it is used.
		if depth == 0 {
			v.Fail()
		}
	case py.Callable, py.Fielded:
		py.Fail("%s cannot be passed to a function of the host", py.Kind(v))
	}
	return v
}

// chargeFor counts the memory of data that came from outside.
func (r *renderer) chargeFor(v value.Value, depth int) {
	r.Descend(depth)
	switch v := v.(type) {
	case string:
		r.Scan(v)
	case *value.List:
		for _, item := range v.Items {
			r.chargeFor(item, depth+1)
		}
	case *value.Dict:
		for _, item := range v.All() {
			r.chargeFor(item, depth+1)
		}
	}
}
