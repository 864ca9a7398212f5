// Package grains lets users set grains that outlast the minion's restarts.
package grains

import (
	"context"
	"errors"

	"github.com/hakube/hakube/pkg/grains"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module gives the states and functions that change grains. Those that read them are built into the language.
func Module() state.Module {
	return state.Module{
		States: []state.Definition{
			state.Define("grains.absent", "Make a grain null, or remove it.", absent),
			state.Define("grains.append", "Add a value to a grain that exists and is a list.", appended),
			state.Define("grains.exists", "Fail unless a grain exists.", exists),
			state.Define("grains.list_absent", "Keep a value, or each of a list, out of a grain that is a list.", listAbsent),
			state.Define("grains.list_present", "Keep a value, or each of a list, in a grain that is a list.", listPresent),
			state.Define("grains.present", "Give a grain a value, and keep it in the minion's data folder.", present),
		},
		Functions: []state.Function{
			state.Action("grains.append", "Add a value, or each of a list, to a grain that is a list.", appendValue),
			state.Action("grains.delkey", "The same as grains.delval.", delval),
			state.Action("grains.delval", "Remove a grain that grains.setval has set.", delval),
			state.Action("grains.remove", "Take a value out of a grain that is a list.", removeValue),
			state.Action("grains.set", "Set the grain at a path such as a:b.", setPath),
			state.Action("grains.setval", "Set a grain, and keep it in the minion's data folder.", setval),
			state.Action("grains.setvals", "Set several grains.", setvals),
		},
	}
}

type keyArgs struct {
	Key string `arg:"key,required" doc:"The grain; neither id nor roles."`
}

// Validate refuses the grains that are the master's.
func (a *keyArgs) Validate() error { return grains.Settable(a.Key) }

type setArgs struct {
	keyArgs
	Value value.Value `arg:"val,required" doc:"Its value."`
}

func setval(_ context.Context, env *state.Env, args *setArgs) (result value.Value, err error) {
	if !env.Test {
		err = env.Host.Set(args.Key, args.Value)
	}
	return value.DictOf(args.Key, args.Value), err
}

type deleteArgs struct {
	keyArgs
	Destructive bool `arg:"destructive" doc:"Has no effect: the key always goes with its value."`
}

func delval(_ context.Context, env *state.Env, args *deleteArgs) (result value.Value, err error) {
	if !env.Test {
		err = env.Host.Delete(args.Key)
	}
	return value.DictOf(args.Key, nil), err
}

type setManyArgs struct {
	Grains *value.Dict `arg:"grains,required" doc:"Values by the grains' names."`
}

// Validate refuses the grains that are the master's.
func (a *setManyArgs) Validate() (err error) {
	for name := range a.Grains.All() {
		err = errors.Join(err, grains.Settable(value.Str(name)))
	}
	return err
}

func setvals(ctx context.Context, env *state.Env, args *setManyArgs) (value.Value, error) {
	for name, v := range args.Grains.All() {
		if _, err := setval(ctx, env, &setArgs{keyArgs{value.Str(name)}, v}); err != nil {
			return nil, err
		}
	}
	return args.Grains, nil
}

type pathArgs struct {
	Key   string      `arg:"key,required" doc:"The grain, or a path such as a:b."`
	Value value.Value `arg:"val,required" doc:"The value."`
}

// Validate refuses the grains that are the master's.
func (a *pathArgs) Validate() error { return settable(a.Key, ":") }

// change stores what edit makes of the grain, and returns the top-level grain.
func (a *pathArgs) change(env *state.Env, edit func(*grain) error) (value.Value, error) {
	g := find(env, a.Key, ":")
	err := edit(g)
	if err == nil && !env.Test {
		err = g.store()
	}
	top, _ := g.all.Get(g.path[0])
	return value.DictOf(g.path[0], top), err
}

type setPathArgs struct {
	pathArgs
	Force bool `arg:"force" doc:"Replace a list or mapping, or a plain value with one."`
}

func setPath(_ context.Context, env *state.Env, a *setPathArgs) (value.Value, error) {
	return a.change(env, func(g *grain) error {
		return errors.Join(g.mayBecome(a.Value, a.Force || value.Equal(g.value, a.Value)), g.set(a.Value, a.Force))
	})
}

type appendValueArgs struct {
	pathArgs
	Convert bool `arg:"convert" doc:"Make a list of a grain that is none."`
}

func appendValue(_ context.Context, env *state.Env, a *appendValueArgs) (value.Value, error) {
	return a.change(env, func(g *grain) error {
		_, err := g.add(listed(a.Value), a.Convert)
		return err
	})
}

func removeValue(_ context.Context, env *state.Env, a *pathArgs) (value.Value, error) {
	return a.change(env, func(g *grain) error {
		_, err := g.drop(listed(a.Value))
		return err
	})
}
