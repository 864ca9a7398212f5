package py

import (
	"slices"
	"unicode/utf8"

	"github.com/hakube/hakube/pkg/value"
)

// Attr is v.name: a method or attribute, or else an item.
func (rt *Runtime) Attr(v Value, name string) (Value, bool) {
	if found, ok := OwnAttr(v, name); ok {
		return found, true
	}
	return rt.item(v, name)
}

// Index is v[key]: an item, or else a method or attribute.
func (rt *Runtime) Index(v, key Value) (Value, bool) {
	found, ok := rt.item(v, Defined(key))
	if name, named := key.(string); named && !ok {
		return OwnAttr(v, name)
	}
	return found, ok
}

// OwnAttr returns a method or attribute, never an item.
func OwnAttr(v Value, name string) (Value, bool) {
	switch v := v.(type) {
	case string:
		if name == "format" {
			return formatMethod(v), true
		}
		return bind(stringMethods, v, name)
	case *value.List:
		return bind(listMethods, v, name)
	case *value.Dict:
		return bind(dictMethods, v, name)
	case *Tuple:
		if name == "index" || name == "count" {
			return bind(listMethods, value.NewList(v.Items...), name)
		}
		return v.Field(name)
	case *Builtin:
		if v.Name == "dict" && name == "fromkeys" {
			return bind(dictMethods, nil, name)
		}
	case Fielded:
		return v.Field(name)
	case hostObject:
		found, ok := v.Attr(name)
		return value.Clone(found), ok
	case *Undefined:
		v.Fail()
	}
	return nil, false
}

func bind[T any](methods map[string]func(*Call, T) Value, receiver T, name string) (Value, bool) {
	method, ok := methods[name]
	if !ok {
		return nil, false
	}
	return &Builtin{name, func(c *Call) Value {
		if s, ok := any(receiver).(string); ok {
			c.Scan(s)
		}
		return method(c, receiver)
	}}, true
}

func (rt *Runtime) item(v, key Value) (Value, bool) {
	switch v := v.(type) {
	case *Undefined:
		v.Fail()
	case *value.Dict:
		if !IsScalar(key) {
			return nil, false
		}
		return v.Get(rt.Key(key))
	case string:
		if n, ok := AsInt(key); ok {
			runes := rt.Runes(v)
			if i, ok := position(clamp(n), len(runes)); ok {
				return string(runes[i]), true
			}
		}
	}
	items, _ := AsSequence(v)
	if n, ok := AsInt(key); ok {
		if i, ok := position(clamp(n), len(items)); ok {
			return items[i], true
		}
	}
	return nil, false
}

// position resolves an index that may count from the end.
func position(i, length int) (int, bool) {
	if i < 0 {
		i += length
	}
	return i, 0 <= i && i < length
}

// IsScalar reports whether v is None, a boolean, a number or a string.
func IsScalar(v Value) bool {
	switch v.(type) {
	case nil, bool, int64, float64, string:
		return true
	}
	return false
}

// Key returns v if it can be the key of a dict.
func (rt *Runtime) Key(v Value) Value {
	if s, ok := v.(string); ok {
		rt.Scan(s)
	} else if !IsScalar(v) {
		Fail("%s cannot be the key of a dict", Kind(v))
	}
	return v
}

// Runes returns the characters of s.
func (rt *Runtime) Runes(s string) []rune {
	rt.Step(len(s) / 8)
	return []rune(s)
}

// Items returns what a loop over v visits, in a slice of the caller's own.
func (rt *Runtime) Items(v Value) []Value {
	switch v := Defined(v).(type) {
	case *Undefined:
		return nil
	case *value.Dict:
		rt.Step(v.Len())
		return v.Keys()
	case string:
		rt.Step(2 * len(v))
		items := make([]Value, 0, len(v))
		for _, r := range v {
			items = append(items, string(r))
		}
		return items
	}
	items, ok := AsSequence(v)
	if !ok {
		Fail("cannot loop over %s", Kind(v))
	}
	rt.Step(len(items))
	return slices.Clone(items)
}

// Len is Python's len.
func (rt *Runtime) Len(v Value) int {
	switch v := Defined(v).(type) {
	case *Undefined:
		return 0
	case string:
		rt.Scan(v)
		return utf8.RuneCountInString(v)
	case interface{ Len() int }:
		return v.Len()
	}
	Fail("%s has no length", Kind(v))
	return 0
}

// Slice is v[start:stop:step], with nil for what is left out.
func (rt *Runtime) Slice(v, start, stop, step Value) Value {
	if s, ok := v.(string); ok {
		return string(slice(rt.Runes(s), start, stop, step))
	}
	items, ok := AsSequence(v)
	if !ok {
		Fail("cannot slice %s", Kind(v))
	}
	items = slice(items, start, stop, step)
	rt.Step(len(items))
	return sequenceLike(v, items)
}

func slice[T any](items []T, start, stop, step Value) []T {
	stride := sliceInt(step, 1)
	if stride == 0 {
		Fail("the step of a slice cannot be zero")
	}
	low, high := 0, len(items)
	from, to := low, high
	if stride < 0 {
		low, high = -1, len(items)-1
		from, to = high, low
	}
	bound := func(v Value, fallback int) int {
		if v == nil {
			return fallback
		}
		i, _ := position(sliceInt(v, 0), len(items))
		return min(max(i, low), high)
	}
	var out []T
	for i, end := bound(start, from), bound(stop, to); (end-i)*stride > 0; i += stride {
		out = append(out, items[i])
	}
	return out
}

func sliceInt(v Value, fallback int) int {
	if v == nil {
		return fallback
	}
	n, ok := AsInt(v)
	if !ok {
		Fail("a slice needs integers, not %s", Kind(v))
	}
	return clamp(n)
}
