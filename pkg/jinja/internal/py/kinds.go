package py

import (
	"slices"

	"github.com/hakube/hakube/pkg/jinja/internal/syntax"
	"github.com/hakube/hakube/pkg/value"
)

// Tuple is an immutable sequence. Names, if any, also name its items.
type Tuple struct {
	Items []Value
	Names []string
}

// NewTuple returns a tuple that owns items.
func NewTuple(items ...Value) *Tuple { return &Tuple{Items: items} }

// Len returns the number of items.
func (t *Tuple) Len() int { return len(t.Items) }

// Field returns a named item.
func (t *Tuple) Field(name string) (Value, bool) {
	if i := slices.Index(t.Names, name); i >= 0 {
		return t.Items[i], true
	}
	return nil, false
}

// Undefined stands for what is not there. It can be stored, tested and replaced by a default; any other use fails.
type Undefined struct {
	Expr   syntax.Expr // what was asked for, or nil if there is a Reason
	Reason string
	// Cause, if set, gives the host's reason why Expr is not there.
	Cause func() error
}

// Omitted is the value of "x if false": undefined, yet it prints as nothing and is false and empty.
var Omitted = &Undefined{Reason: `an inline "if" was false and has no "else"`}

// Fail reports the use of u.
func (u *Undefined) Fail() {
	if u.Expr == nil {
		Fail("%s", u.Reason)
	}
	if u.Cause != nil {
		Fail("%s: %w", syntax.Describe(u.Expr), u.Cause())
	}
	Fail("%s is undefined", syntax.Describe(u.Expr))
}

// IsUndefined reports whether v is an Undefined.
func IsUndefined(v Value) bool {
	_, undefined := v.(*Undefined)
	return undefined
}

// Defined returns v, unless it is undefined.
func Defined(v Value) Value {
	if u, undefined := v.(*Undefined); undefined && u != Omitted {
		u.Fail()
	}
	return v
}

// Fielded is a value of the engine's own that has attributes.
type Fielded interface {
	Field(name string) (Value, bool)
}

// hostObject is jinja.Object.
type hostObject interface {
	Attr(name string) (Value, bool)
}

// Namespace is the one kind of object whose attributes a template may set.
type Namespace struct{ Fields *value.Dict }

// Field returns an attribute.
func (n *Namespace) Field(name string) (Value, bool) { return n.Fields.Get(name) }

// Kind names the type of v for a complaint about it. If v is undefined, it fails with that instead.
func Kind(v Value) string {
	switch v := v.(type) {
	case *Undefined:
		v.Fail()
	case nil:
		return "None"
	case *value.Dict:
		return "a dict"
	case *Tuple:
		return "a tuple"
	case Callable:
		return "a function"
	}
	return value.Kind(v)
}

// Truthy reports whether v counts as true.
func Truthy(v Value) bool {
	if b, ok := v.(bool); ok {
		return b
	}
	return !IsUndefined(Defined(v)) && value.Truthy(v)
}

// AsInt reads an integer or a boolean.
func AsInt(v Value) (int64, bool) {
	switch v := v.(type) {
	case int64:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// AsFloat reads any number.
func AsFloat(v Value) (float64, bool) {
	if n, ok := AsInt(v); ok {
		return float64(n), true
	}
	f, ok := v.(float64)
	return f, ok
}

// AsSequence returns the items of a list or tuple, not a copy.
func AsSequence(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case *value.List:
		return v.Items, true
	case *Tuple:
		return v.Items, true
	}
	return nil, false
}
