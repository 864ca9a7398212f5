package sls

import (
	"errors"
	"strings"

	"github.com/hakube/hakube/pkg/target"
	"github.com/hakube/hakube/pkg/value"
)

type matchArgs struct {
	Target   []string `arg:"tgt,required" doc:"the target"`
	MinionID string   `arg:"minion_id" doc:"an id to match in place of this minion's"`
}

func matchAs(kind string) func(*Renderer, *matchArgs) (value.Value, error) {
	return func(r *Renderer, a *matchArgs) (value.Value, error) {
		if len(a.Target) == 0 {
			return false, nil
		}
		return r.matches(strings.Join(a.Target, ","), kind, a.MinionID)
	}
}

func (r *Renderer) matches(expr, kind, id string) (bool, error) {
	matcher, err := target.Parse(expr, kind)
	if err != nil {
		return false, err
	}
	subject := r.subject()
	if id != "" {
		subject.ID = id
	}
	return matcher.Decide(subject)
}

type kindArgs struct {
	Kind     string `arg:"tgt_type" default:"compound" doc:"the kind of the targets"`
	MinionID string `arg:"minion_id" doc:"an id to match in place of this minion's"`
}

type choiceArgs struct {
	kindArgs
	Merge *value.Dict `arg:"merge" doc:"a mapping to lay over the entry"`
	mergeListsArg
}

func (a choiceArgs) chosen(entry value.Value) (value.Value, error) {
	if bottom, ok := entry.(*value.Dict); ok && a.Merge != nil {
		return a.into(bottom.Clone(), a.Merge)
	}
	return layOver(entry, a.Merge)
}

type targetTableArg struct {
	Table *value.Dict `arg:"lookup,required" doc:"the table"`
}

type matchTableArgs struct {
	targetTableArg
	choiceArgs
	Default value.Value `arg:"default" default:"default" doc:"the entry to use if none matches"`
}

func matchFilterBy(r *Renderer, a *matchTableArgs) (value.Value, error) {
	for key, entry := range a.Table.All() {
		matched, err := r.matches(a.Table.KeyText(key), a.Kind, a.MinionID)
		if err != nil {
			return nil, err
		}
		if matched {
			return a.chosen(entry)
		}
	}
	entry, _ := a.Table.Get(a.Default)
	return entry, nil
}

type ifElseArgs struct {
	Cases []value.Value `arg:"args,rest" doc:"pairs of a target or boolean and a value, then the default"`
	choiceArgs
}

func matchIfElse(r *Renderer, a *ifElseArgs) (_ value.Value, err error) {
	cases := a.Cases
	if len(cases)%2 == 0 {
		return nil, errors.New("takes pairs of a target and a value, and then a default")
	}
	for ; len(cases) > 1; cases = cases[2:] {
		matched, isBool := cases[0].(bool)
		if !isBool {
			if matched, err = r.matches(value.Str(cases[0]), a.Kind, a.MinionID); err != nil {
				return nil, err
			}
		}
		if matched {
			return a.chosen(cases[1])
		}
	}
	return cases[0], nil
}

type searchArgs struct {
	targetTableArg
	kindArgs
}

// matchSearchBy gives null, not an empty list, if nothing matches.
func matchSearchBy(r *Renderer, a *searchArgs) (value.Value, error) {
	keys := value.NewList()
	for key, targets := range a.Table.All() {
		for expr := range itemsOf(targets, value.Origin{}) {
			if matched, err := r.matches(value.Str(expr), a.Kind, a.MinionID); err != nil {
				return nil, err
			} else if matched {
				keys.Items = append(keys.Items, key)
			}
		}
	}
	if keys.Len() == 0 {
		return nil, nil
	}
	return keys, nil
}
