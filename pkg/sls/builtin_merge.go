package sls

import (
	"errors"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

const maxMergeSteps = 10_000_000

// merger merges as value.Merge does, and can also join lists.
type merger struct {
	lists        bool
	depth, steps int
}

// merge changes and returns dst if it is of src's kind, and else returns src.
func (m *merger) merge(dst, src value.Value) (value.Value, error) {
	m.steps++
	if m.depth > value.MaxDepth || m.steps > maxMergeSteps {
		return nil, errors.New("the data is too deep or too large to merge")
	}
	switch src := src.(type) {
	case *value.Dict:
		if dst, ok := dst.(*value.Dict); ok {
			return dst, m.dicts(dst, src)
		}
	case *value.List:
		if dst, ok := dst.(*value.List); ok && m.lists {
			had := dst.Items
			for i, item := range src.Items {
				if !slices.ContainsFunc(had, func(old value.Value) bool { return value.Equal(old, item) }) {
					dst.AppendAt(item, src.Origin(i))
				}
			}
			return dst, nil
		}
	}
	return src, nil
}

func (m *merger) dicts(dst, src *value.Dict) error {
	m.depth++
	defer func() { m.depth-- }()
	for key, item := range src.All() {
		old, _ := dst.Get(key)
		merged, err := m.merge(old, item)
		if err != nil {
			return err
		}
		dst.SetAt(key, merged, src.Origin(key))
	}
	return nil
}

type mergeListsArg struct {
	MergeLists bool `arg:"merge_lists" doc:"join lists instead of replacing them"`
}

// into merges a copy of src into dst.
func (a mergeListsArg) into(dst, src *value.Dict) (value.Value, error) {
	m := merger{lists: a.MergeLists}
	return dst, m.dicts(dst, src.Clone())
}

type strategyArgs struct {
	Strategy string `arg:"strategy" default:"smart" doc:"smart, recurse, overwrite or list"`
	Renderer string `arg:"renderer" default:"yaml" doc:"only yaml"`
	mergeListsArg
}

func (a strategyArgs) combine(parts ...*value.Dict) (value.Value, error) {
	if !slices.Contains([]string{"smart", "recurse", "none", "overwrite", "list"}, a.Strategy) || strings.Contains(a.Renderer, "yamlex") {
		return nil, errors.New("only the strategies smart, recurse, overwrite and list, and the renderer yaml, are supported")
	}
	a.MergeLists = a.MergeLists && a.Strategy != "none"
	result := value.NewDict()
	for i, part := range parts {
		switch {
		case a.Strategy == "overwrite" || i == 0:
			overlay(result, part.Clone())
		case a.Strategy == "list":
			pairUp(result, part.Clone())
		default:
			if _, err := a.into(result, part); err != nil {
				return nil, err
			}
		}
	}
	return result, nil
}

// pairUp lists both values of each key that dst and src share. As in Salt, the other keys of src are dropped.
func pairUp(dst, src *value.Dict) {
	for key, first := range dst.All() {
		if second, shared := src.Get(key); shared {
			dst.Set(key, value.NewList(first, second))
		}
	}
}

type mergeTwoArgs struct {
	First  *value.Dict `arg:"obj_a" doc:"the mapping beneath"`
	Second *value.Dict `arg:"obj_b" doc:"the mapping above"`
	strategyArgs
}

func mergeTwo(_ *Renderer, a *mergeTwoArgs) (value.Value, error) { return a.combine(a.First, a.Second) }

type mergeAllArgs struct {
	Parts []*value.Dict `arg:"lst,required" doc:"mappings, the last on top"`
	strategyArgs
}

func mergeAll(_ *Renderer, a *mergeAllArgs) (value.Value, error) { return a.combine(a.Parts...) }

type updateArgs struct {
	Dest      *value.Dict `arg:"dest,required" doc:"the mapping to change"`
	Update    *value.Dict `arg:"upd,required" doc:"the mapping to lay over it"`
	Recursive bool        `arg:"recursive_update" default:"true" doc:"merge inner mappings too"`
	mergeListsArg
}

func updateInPlace(_ *Renderer, a *updateArgs) (value.Value, error) {
	if !a.Recursive {
		overlay(a.Dest, a.Update.Clone())
		return a.Dest, nil
	}
	return a.into(a.Dest, a.Update)
}

type inPlaceArgs struct {
	mergeListsArg
	InPlace     bool `arg:"in_place" default:"true" doc:"change dest rather than a copy"`
	ConvertNone bool `arg:"convert_none" default:"true" doc:"take null as an empty mapping"`
}

func (a inPlaceArgs) destination(dest, src *value.Dict) (*value.Dict, error) {
	if !a.ConvertNone && (dest == nil || src == nil) {
		return nil, errors.New("null cannot be merged when convert_none is false")
	}
	if dest == nil || !a.InPlace {
		return dest.Clone(), nil
	}
	return dest, nil
}

type defaultsMergeArgs struct {
	Dest   *value.Dict `arg:"dest" doc:"the mapping beneath"`
	Source *value.Dict `arg:"src" doc:"the mapping above"`
	inPlaceArgs
}

func defaultsMerge(_ *Renderer, a *defaultsMergeArgs) (value.Value, error) {
	dest, err := a.destination(a.Dest, a.Source)
	if err != nil {
		return nil, err
	}
	return a.into(dest, a.Source)
}

type defaultsUpdateArgs struct {
	Dest       *value.Dict `arg:"dest,required" doc:"mappings by name"`
	Defaults   *value.Dict `arg:"defaults,required" doc:"what to lay beneath each"`
	MergeLists bool        `arg:"merge_lists" default:"true" doc:"join lists instead of replacing them"`
	InPlace    bool        `arg:"in_place" default:"true" doc:"change dest rather than a copy"`
}

func defaultsUpdate(_ *Renderer, a *defaultsUpdateArgs) (value.Value, error) {
	if !a.InPlace {
		a.Dest = a.Dest.Clone()
	}
	for key, entry := range a.Dest.All() {
		own, ok := entry.(*value.Dict)
		if !ok && entry != nil {
			return nil, errors.New("dest: each entry must be a mapping")
		}
		merged, err := mergeListsArg{a.MergeLists}.into(a.Defaults.Clone(), own)
		if err != nil {
			return nil, err
		}
		a.Dest.Set(key, merged)
	}
	return a.Dest, nil
}

type copyArgs struct {
	Source value.Value `arg:"source,required" doc:"what to copy"`
}

func deepCopy(_ *Renderer, a *copyArgs) (value.Value, error) { return value.Clone(a.Source), nil }
