package grains

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/grains"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// grain is the present value at a path such as a:b. Its methods change a copy of the top-level grain; store keeps that.
type grain struct {
	env  *state.Env
	path []string
	// all holds the grains as they are now, not as they were when the job began.
	all    *value.Dict
	value  value.Value
	exists bool
}

func find(env *state.Env, key, delimiter string) *grain {
	g := &grain{env: env, path: strings.Split(key, delimiter), all: env.Host.Collect(env.ID)}
	g.value, g.exists = value.Lookup(g.all, key, delimiter)
	return g
}

func settable(key, delimiter string) error {
	if delimiter == "" {
		return errors.New("the delimiter is empty")
	}
	top, _, _ := strings.Cut(key, delimiter)
	return grains.Settable(top)
}

func (g *grain) String() string { return strings.Join(g.path, ":") }

func isCompound(v value.Value) bool {
	switch v.(type) {
	case *value.List, *value.Dict:
		return true
	}
	return false
}

// mayBecome refuses to lose a list or mapping, or to put one in a scalar's place, unless forced.
func (g *grain) mayBecome(v value.Value, force bool) error {
	if !force && g.value != nil && (isCompound(g.value) || isCompound(v)) {
		return fmt.Errorf("the grain %s is %s; set force to replace it with %s", g, value.Kind(g.value), value.Kind(v))
	}
	return nil
}

// parent returns the mapping that holds the grain, making those that are missing on the way.
func (g *grain) parent(force bool) (*value.Dict, error) {
	d := g.all
	for _, key := range g.path[:len(g.path)-1] {
		old, _ := d.Get(key)
		inner, ok := old.(*value.Dict)
		if !ok && old != nil && !force {
			return nil, fmt.Errorf("%s is %s, so it cannot hold the grain %s; set force to replace it", key, value.Kind(old), g)
		}
		if !ok {
			inner = value.NewDict()
			d.Set(key, inner)
		}
		d = inner
	}
	return d, nil
}

func (g *grain) set(v value.Value, force bool) error {
	parent, err := g.parent(force)
	if err == nil {
		parent.Set(g.path[len(g.path)-1], v)
	}
	return err
}

func (g *grain) remove() error {
	if len(g.path) == 1 && g.env.Host.Inherent(g.path[0]) {
		return fmt.Errorf("the grain %s comes from the machine or the minion's configuration file, and cannot be removed here", g)
	}
	parent, err := g.parent(false)
	if err == nil {
		parent.Delete(g.path[len(g.path)-1])
	}
	return err
}

func (g *grain) store() error {
	if top, ok := g.all.Get(g.path[0]); ok {
		return g.env.Host.Set(g.path[0], top)
	}
	return g.env.Host.Delete(g.path[0])
}

// items returns the grain as a list. With convert, anything else is a list of one.
func (g *grain) items(convert bool) ([]value.Value, error) {
	if _, isList := g.value.(*value.List); !isList && g.value != nil && !convert {
		return nil, fmt.Errorf("the grain %s is %s, not a list", g, value.Kind(g.value))
	}
	return listed(g.value), nil
}

// add appends those of the values that the list lacks, and returns them.
func (g *grain) add(values []value.Value, convert bool) (added []value.Value, err error) {
	items, err := g.items(convert)
	if err != nil {
		return nil, err
	}
	for _, v := range values {
		if !slices.ContainsFunc(items, equalTo(v)) {
			items, added = append(items, v), append(added, v)
		}
	}
	return added, g.set(value.NewList(items...), false)
}

// drop takes the values out of the list, and returns those that it held.
func (g *grain) drop(values []value.Value) (dropped []value.Value, err error) {
	items, err := g.items(false)
	for _, v := range values {
		if slices.ContainsFunc(items, equalTo(v)) {
			items, dropped = slices.DeleteFunc(items, equalTo(v)), append(dropped, v)
		}
	}
	if len(dropped) == 0 {
		return nil, err
	}
	return dropped, g.set(value.NewList(items...), false)
}

// listed returns a list's items in a new slice. Null has none, and anything else is a list of one.
func listed(v value.Value) []value.Value {
	if list, ok := v.(*value.List); ok {
		return slices.Clone(list.Items)
	} else if v == nil {
		return nil
	}
	return []value.Value{v}
}

func equalTo(v value.Value) func(value.Value) bool {
	return func(other value.Value) bool { return value.Equal(v, other) }
}
