package jinja

import (
	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/jinja/internal/syntax"
	"github.com/hakube/hakube/pkg/value"
)

// macro is a macro with the file and scope that defined it.
type macro struct {
	r     *renderer
	def   *syntax.Macro
	file  string
	outer *scope
}

func (m *macro) Call(c *py.Call) value.Value {
	c.Name = "macro " + m.def.Name
	s := m.outer.child()
	var defaulted []syntax.Param
	for _, param := range m.def.Params {
		c.Step(1 + len(c.Keywords)/4)
		v, given := c.Take(param.Name)
		if !given {
			v = &py.Undefined{Reason: c.Name + ": argument " + param.Name + " was not given"}
			if param.Default != nil {
				defaulted = append(defaulted, param)
			}
		}
		s.vars.set(param.Name, v)
	}
	m.bindSpecials(c, s)
	c.Finish()

	from := m.r.enter(m.file)
	m.r.at.line = m.def.Line()
	for _, param := range defaulted {
		s.vars.set(param.Name, m.r.eval(param.Default, s))
	}
	captured := m.r.capture(func() { m.r.run(m.def.Body, s) })
	m.r.leave(from)
	return captured.Text
}

func (m *macro) bindSpecials(c *py.Call, s *scope) {
	if m.def.Caller {
		caller, given := c.TakeKeyword("caller")
		if !given {
			caller = &py.Undefined{Reason: c.Name + ` has no caller: use it in a "call" block`}
		}
		s.vars.set("caller", caller)
	}
	if m.def.Varargs {
		s.vars.set("varargs", py.NewTuple(c.Rest()...))
	}
	if m.def.Kwargs {
		kwargs := value.NewDict()
		for _, keyword := range c.RestKeywords() {
			kwargs.Set(keyword.Name, keyword.Value)
		}
		s.vars.set("kwargs", kwargs)
	}
}

func (m *macro) Field(name string) (value.Value, bool) {
	if name != "arguments" {
		return m.def.Name, name == "name"
	}
	m.r.Step(len(m.def.Params))
	names := py.NewTuple()
	for _, param := range m.def.Params {
		names.Items = append(names.Items, param.Name)
	}
	return names, true
}
