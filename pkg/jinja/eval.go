package jinja

import (
	"github.com/hakube/hakube/pkg/jinja/internal/filter"
	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/jinja/internal/syntax"
	"github.com/hakube/hakube/pkg/value"
)

// eval computes an expression. One that was left out is None.
func (r *renderer) eval(e syntax.Expr, s *scope) value.Value {
	if e == nil {
		return nil
	}
	r.Step(1)
	outer := r.at.line
	r.at.line = e.Line()
	v := r.compute(e, s)
	r.at.line = outer
	return v
}

func (r *renderer) compute(e syntax.Expr, s *scope) value.Value {
	switch e := e.(type) {
	case *syntax.Const:
		return e.Value
	case *syntax.List:
		return value.NewList(r.evalAll(e.Items, s)...)
	case *syntax.Tuple:
		return py.NewTuple(r.evalAll(e.Items, s)...)
	case *syntax.Dict:
		return r.dict(e, s)
	case *syntax.Slice:
		return r.Slice(r.eval(e.Of, s), r.eval(e.Start, s), r.eval(e.Stop, s), r.eval(e.Step, s))
	case *syntax.Call:
		return r.call(e, s)
	case *syntax.Filter:
		v := r.eval(e.Of, s)
		return filter.Apply(r.arguments(e.Name, e.Args, s), v)
	case *syntax.Test:
		v := r.eval(e.Of, s)
		return filter.Test(r.arguments(e.Name, e.Args, s), v)
	case *syntax.Unary:
		if e.Op == "not" {
			return !r.holds(e.Of, s)
		}
		return py.Signed(e.Op, r.eval(e.Of, s))
	case *syntax.Binary:
		return r.binary(e, s)
	case *syntax.Compare:
		return r.compare(e, s)
	case *syntax.Conditional:
		return r.conditional(e, s)
	}
	return held(r.resolve(e, s))
}

// peek is eval for what is only looked into, and may return a *loan.
func (r *renderer) peek(e syntax.Expr, s *scope) value.Value {
	switch e.(type) {
	case *syntax.Name, *syntax.Attr, *syntax.Index:
		r.Step(1)
		outer := r.at.line
		r.at.line = e.Line()
		v := r.resolve(e, s)
		r.at.line = outer
		return v
	}
	return r.eval(e, s)
}

// resolve computes the expressions that may be undefined. It may return a *loan.
func (r *renderer) resolve(e syntax.Expr, s *scope) value.Value {
	var owner, key, v value.Value
	var found bool
	switch e := e.(type) {
	case *syntax.Name:
		v, found = r.lookup(e.Name, s)
	case *syntax.Attr:
		owner, key = r.peek(e.Of, s), e.Name
		if l, ok := owner.(*loan); ok {
			if attr := l.attr(e.Name); attr != nil {
				return attr
			}
		}
		owner = held(owner)
		v, found = r.Attr(owner, e.Name)
	case *syntax.Index:
		owner, key = r.peek(e.Of, s), r.eval(e.Key, s)
		if l, ok := owner.(*loan); ok {
			if item := l.item(key); item != nil {
				return item
			}
		}
		owner = held(owner)
		v, found = r.Index(owner, key)
	}
	if found {
		return v
	}
	missing := &py.Undefined{Expr: e}
	if explainer, ok := owner.(Explainer); ok {
		name := r.Str(key)
		missing.Cause = func() error { return explainer.Explain(name) }
	}
	return missing
}

func (r *renderer) holds(e syntax.Expr, s *scope) bool { return py.Truthy(r.eval(e, s)) }

func (r *renderer) evalAll(exprs []syntax.Expr, s *scope) []value.Value {
	values := make([]value.Value, len(exprs))
	for i, e := range exprs {
		values[i] = r.eval(e, s)
	}
	return values
}

func (r *renderer) dict(e *syntax.Dict, s *scope) value.Value {
	d := value.NewDict()
	for i, key := range e.Keys {
		d.Set(r.Key(r.eval(key, s)), r.eval(e.Values[i], s))
	}
	return d
}

func (r *renderer) binary(e *syntax.Binary, s *scope) value.Value {
	left := r.eval(e.Left, s)
	if e.Op != "and" && e.Op != "or" {
		return r.Binary(e.Op, left, r.eval(e.Right, s))
	}
	if py.Truthy(left) == (e.Op == "or") {
		return left
	}
	return r.eval(e.Right, s)
}

func (r *renderer) compare(e *syntax.Compare, s *scope) bool {
	left := r.eval(e.Operands[0], s)
	for i, op := range e.Ops {
		right := r.eval(e.Operands[i+1], s)
		if !r.Holds(op, left, right) {
			return false
		}
		left = right
	}
	return true
}

func (r *renderer) conditional(e *syntax.Conditional, s *scope) value.Value {
	switch {
	case r.holds(e.Cond, s):
		return r.eval(e.Then, s)
	case e.Else == nil:
		return py.Omitted
	default:
		return r.eval(e.Else, s)
	}
}
