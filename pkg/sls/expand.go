package sls

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

const (
	// A state without an order counts from here, as in Salt.
	firstAutomaticOrder = 10_000
	lastOrder           = 1 << 40
	maxStates           = 200_000
)

// chunk is a state whose requisites are not yet resolved.
type chunk struct {
	*State
	references []reference
	order      int64
	nameIndex  int
	// fileRank and then position give the order in which Salt hands out "_in" requisites.
	fileRank, position int
	excluded           bool
}

// expand makes a state of each name of each declaration, sorted by order.
func (c *compiler) expand() []*chunk {
	var chunks []*chunk
	for i, d := range c.declarations {
		excluded := c.isExcluded(d)
		for j, named := range c.splitNames(d) {
			made := c.chunk(named, firstAutomaticOrder+int64(i))
			made.nameIndex, made.excluded = j, excluded
			made.fileRank, made.position = c.rank(d.sls), len(chunks)
			chunks = append(chunks, made)
		}
		if len(chunks) > maxStates {
			c.report(d.at, "there are more than %d states", maxStates)
			return nil
		}
	}
	slices.SortStableFunc(chunks, func(a, b *chunk) int {
		if by := cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.nameIndex, b.nameIndex)); by != 0 {
			return by
		}
		return strings.Compare(a.Module+a.Name+a.Function, b.Module+b.Name+b.Function)
	})
	return chunks
}

func (c *compiler) splitNames(d *declaration) []*declaration {
	names, has := d.args.Get("names")
	if !has {
		return []*declaration{d}
	}
	at := d.args.Origin("names")
	if _, ok := names.(*value.List); !ok {
		c.report(at, "names must be a list, not %s", value.Kind(names))
		return nil
	}
	d.args.Delete("names")
	var split []*declaration
	seen := map[string]bool{}
	for item, at := range itemsOf(names, at) {
		name, overrides, _, ok := onlyEntry(item)
		if !ok {
			if name, ok = value.AsTyped(item, at); !ok {
				c.report(at, "a name must be a string, not %s", value.Kind(item))
			}
		}
		if seen[name] && overrides != nil {
			c.report(at, "this name is listed twice")
		}
		if !ok || seen[name] {
			continue
		}
		seen[name] = true
		one := *d
		one.args, one.references = d.args.Clone(), slices.Clip(d.references)
		one.args.SetAt("name", name, at)
		if overrides != nil {
			c.arguments(&one, overrides, at)
		}
		split = append(split, &one)
	}
	return split
}

func (c *compiler) chunk(d *declaration, automaticOrder int64) *chunk {
	given, _ := d.args.Get("name")
	at := orElse(d.args.Origin("name"), d.at)
	name, ok := value.AsTyped(given, at)
	if given == nil {
		name = d.id
	} else if !ok {
		c.report(at, "name must be a string, not %s; quote it", value.Kind(given))
	}
	d.args.SetAt("name", name, at)
	return &chunk{
		State:      &State{ID: d.id, Name: name, Module: d.module, Function: d.function, SLS: d.sls, At: d.at, Args: d.args},
		references: d.references,
		order:      c.takeOrder(d.args, automaticOrder),
	}
}

// takeOrder removes "order" from args. A negative one counts back from last.
func (c *compiler) takeOrder(args *value.Dict, automatic int64) int64 {
	given, _ := args.Get("order")
	at := args.Origin("order")
	args.Delete("order")
	switch given {
	case nil:
		return automatic
	case "first":
		return 0
	case "last":
		return lastOrder
	}
	order, err := strconv.ParseInt(value.Str(given), 10, 40)
	if err != nil {
		c.report(at, "order must be a whole number, first or last")
	}
	if order < 0 {
		order += lastOrder
	}
	return order
}
