package jinja

import (
	"github.com/hakube/hakube/pkg/jinja/internal/filter"
	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/jinja/internal/syntax"
	"github.com/hakube/hakube/pkg/value"
)

// scope holds the variables of a file, a macro call or one pass of a loop.
type scope struct {
	parent *scope
	vars   variables
	page   *page
}

func (s *scope) child() *scope { return &scope{parent: s, page: s.page} }

// snapshot returns a scope with everything that s sees now.
func (r *renderer) snapshot(s *scope) *scope {
	flat := &scope{}
	for ; s != nil; s = s.parent {
		r.Step(1 + 2*len(s.vars.bindings))
		for _, b := range s.vars.bindings {
			if _, shadowed := flat.vars.get(b.name); !shadowed {
				flat.vars.set(b.name, b.value)
			}
		}
	}
	return flat
}

// lookup gives a variable of the caller's as a *loan.
func (r *renderer) lookup(name string, s *scope) (value.Value, bool) {
	r.Scan(name)
	for outer := s; outer != nil; outer = outer.parent {
		if v, ok := outer.vars.get(name); ok {
			return v, true
		}
		r.Step(1)
	}
	if v, ok := r.globals.get(name); ok {
		return v, true
	}
	if v, ok := r.given(name); ok {
		v = &loan{original: v}
		r.globals.set(name, v)
		return v, true
	}
	if name == "self" {
		return s.page, true
	}
	return filter.Global(name)
}

// given returns a variable of the caller's, which other renders may be reading.
func (r *renderer) given(name string) (value.Value, bool) {
	if v, ok := r.vars.Get(name); ok {
		return v, true
	}
	return r.env.Globals.Get(name)
}

func (r *renderer) assign(target syntax.Expr, v value.Value, s *scope) {
	r.Step(1)
	switch target := target.(type) {
	case *syntax.Name:
		r.Scan(target.Name)
		s.vars.set(target.Name, v)
	case *syntax.Attr:
		owner := r.eval(target.Of, s)
		namespace, ok := owner.(*py.Namespace)
		if !ok {
			py.Fail("%s is %s; only a namespace() has attributes that can be set", syntax.Describe(target.Of), py.Kind(owner))
		}
		namespace.Fields.Set(target.Name, v)
	case *syntax.Tuple:
		items := r.Items(v)
		if len(items) != len(target.Items) {
			py.Fail("cannot unpack %d items into %d names", len(items), len(target.Items))
		}
		for i, item := range items {
			r.assign(target.Items[i], item, s)
		}
	}
}
