package jinja

import (
	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

// loan is a value of the caller's that is copied only when the template takes hold of it. So pillar.a.b costs a copy
// of b, however large the pillar is.
type loan struct {
	original value.Value
	// own is the template's copy, if taken is set.
	own   value.Value
	taken bool
	// items are those that were looked up before that.
	items map[string]*loan
}

// take returns the template's copy, which holds the copies of items that it has already.
func (l *loan) take() value.Value {
	if !l.taken {
		l.own, l.taken = value.Clone(l.original), true
		for key, item := range l.items {
			d := l.own.(*value.Dict)
			d.SetAt(key, item.take(), d.Origin(key))
		}
	}
	return l.own
}

// item returns the loan of an entry, or nil if there is none or only the copy can tell.
func (l *loan) item(key value.Value) *loan {
	name, named := key.(string)
	d, isDict := l.original.(*value.Dict)
	if l.taken || !named || !isDict {
		return nil
	}
	if v, ok := d.Get(name); ok && l.items[name] == nil {
		if l.items == nil {
			l.items = map[string]*loan{}
		}
		l.items[name] = &loan{original: v}
	}
	return l.items[name]
}

// attr is item for x.name, where a method comes first. It serves get itself, as that is how most templates read.
func (l *loan) attr(name string) value.Value {
	if _, isDict := l.original.(*value.Dict); !isDict {
		return nil
	}
	method, isMethod := py.OwnAttr(l.original, name)
	if item := l.item(name); !isMethod && item != nil {
		return item
	}
	if name != "get" {
		return nil
	}
	return &py.Builtin{Name: name, Run: func(c *py.Call) value.Value {
		if l.taken || len(c.Args) == 0 || !isString(c.Args[0]) {
			get, _ := py.OwnAttr(l.take(), name)
			return get.(py.Callable).Call(c)
		}
		item := l.item(c.Args[0])
		if found := method.(py.Callable).Call(c); item == nil {
			return found
		}
		return item.take()
	}}
}

func isString(v value.Value) bool {
	_, ok := v.(string)
	return ok
}

// held returns v, or the template's copy if v is a loan.
func held(v value.Value) value.Value {
	if l, ok := v.(*loan); ok {
		return l.take()
	}
	return v
}
