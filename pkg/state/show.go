package state

import (
	"context"

	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

func showModule() Module {
	return Module{Functions: []Function{
		Query("state.check", "Render, compile and decode as state.apply does, run nothing, and count the states.", check),
		Query("state.show_sls", "Show the states of SLS files by ID, with secrets masked.", showSLS),
		Query("state.show_lowstate", "Show states in the order in which they would run, with secrets masked.", showLowstate),
		Query("state.show_highstate", "Another name for state.show_sls.", showSLS),
		Query("state.show_low_sls", "Another name for state.show_lowstate.", showLowstate),
		Query("state.show_states", "List the SLS files that have states, included ones too.", showStates),
		Query("state.sls_exists", "Tell whether every named SLS file exists.", slsExists),
		Query("state.id_exists", "Tell whether SLS files have every named ID.", idExists),
		Query("state.show_top", "Show the SLS names that top.sls gives this minion.", showTop),
	}}
}

type showArgs struct {
	Mods []string `arg:"mods" doc:"SLS names, as a list or with commas; by default those that top.sls gives."`
	renderArgs
}

func (a *showArgs) compile(ctx context.Context, env *Env) ([]*sls.State, error) {
	if err := a.enter(env); err != nil {
		return nil, err
	}
	return compile(ctx, env, a.Mods)
}

func check(ctx context.Context, env *Env, a *showArgs) (value.Value, error) {
	states, err := a.compile(ctx, env)
	if err != nil {
		return nil, err
	}
	steps, err := env.Registry.prepare(states)
	if err == nil {
		err = checkMinion(env, states, steps)
	}
	if err != nil {
		return nil, err
	}
	return int64(len(states)), nil
}

// showSLS gives Salt's high data. A "names" list appears as one declaration after another under its module.
func showSLS(ctx context.Context, env *Env, a *showArgs) (value.Value, error) {
	states, err := a.compile(ctx, env)
	if err != nil {
		return nil, err
	}
	high := value.NewDict()
	for _, state := range states {
		declaration := entry(high, state.ID, Dict("__sls__", state.SLS, "__env__", "base"))
		list := entry(declaration, state.Module, value.NewList())
		for key, v := range arguments(state).All() {
			list.Items = append(list.Items, Dict(key, v))
		}
		list.Items = append(list.Items, state.Function)
	}
	return env.Redactor().Value(high), nil
}

func showLowstate(ctx context.Context, env *Env, a *showArgs) (value.Value, error) {
	states, err := a.compile(ctx, env)
	if err != nil {
		return nil, err
	}
	chunks := value.NewList()
	for _, state := range sls.RunOrder(states) {
		chunk := Dict("state", state.Module, "fun", state.Function, "__id__", state.ID, "__sls__", state.SLS, "__env__", "base")
		value.Merge(chunk, arguments(state))
		chunks.Items = append(chunks.Items, chunk)
	}
	return env.Redactor().Value(chunks), nil
}

// arguments returns a state's arguments and its requisites, the latter resolved to {module: ID}.
func arguments(state *sls.State) *value.Dict {
	all := state.Args.Clone()
	for _, requisite := range state.Requisites {
		list := entry(all, requisite.Kind, value.NewList())
		if len(requisite.Targets) == 0 {
			list.Items = append(list.Items, requisite.Ref)
		}
		for _, target := range requisite.Targets {
			list.Items = append(list.Items, Dict(target.Module, target.ID))
		}
	}
	return all
}

// entry returns what d holds under key, after putting fresh there if it held nothing of that type.
func entry[T any](d *value.Dict, key string, fresh T) T {
	v, _ := d.Get(key)
	if held, ok := v.(T); ok {
		return held
	}
	d.Set(key, fresh)
	return fresh
}

func showTop(ctx context.Context, env *Env, a *renderArgs) (value.Value, error) {
	if err := a.enter(env); err != nil {
		return nil, err
	}
	names, err := env.Renderer(ctx).Top()
	if err != nil {
		return nil, refusal{err}
	}
	if len(names) == 0 {
		return value.NewDict(), nil
	}
	return Dict("base", value.Strings(names)), nil
}
