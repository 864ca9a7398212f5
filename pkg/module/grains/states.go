package grains

import (
	"context"
	"fmt"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type existsArgs struct {
	Name      string `arg:"name,required" doc:"The grain, or a path such as a:b."`
	Delimiter string `arg:"delimiter" default:":" doc:"What separates the parts of a path."`
}

func exists(_ context.Context, env *state.Env, a *existsArgs) (*state.Plan, error) {
	// Only the job's own grains hold the roles.
	if _, given := value.Lookup(env.Grains, a.Name, a.Delimiter); given && settable(a.Name, a.Delimiter) != nil ||
		find(env, a.Name, a.Delimiter).exists {
		return state.Unchanged("The grain %s exists", a.Name), nil
	}
	return nil, state.Missing("the grain %s does not exist", a.Name)
}

type nameArgs struct{ existsArgs }

// Validate refuses the grains that are the master's.
func (a *nameArgs) Validate() error { return settable(a.Name, a.Delimiter) }

type valueArgs struct {
	nameArgs
	Value value.Value `arg:"value,required" doc:"The value."`
}

type presentArgs struct {
	valueArgs
	Force bool `arg:"force" doc:"Replace a list or mapping, or a plain value with one."`
}

func (g *grain) plan(comment string, changes ...value.Value) *state.Plan {
	return &state.Plan{
		Comment: fmt.Sprintf(comment, g), Changes: state.Dict(changes...),
		Apply: func(context.Context) error { return g.store() },
	}
}

func present(_ context.Context, env *state.Env, a *presentArgs) (*state.Plan, error) {
	g := find(env, a.Name, a.Delimiter)
	if g.exists && value.Equal(g.value, a.Value) {
		return state.Unchanged("The grain %s is already set", g), nil
	}
	if err := g.mayBecome(a.Value, a.Force); err != nil {
		return nil, err
	}
	return g.plan("Set the grain %s", g.String(), a.Value), g.set(a.Value, a.Force)
}

type absentArgs struct {
	nameArgs
	Destructive bool `arg:"destructive" doc:"Remove the key too; otherwise its value becomes null."`
	Force       bool `arg:"force" doc:"Remove a list or mapping."`
}

func absent(_ context.Context, env *state.Env, a *absentArgs) (*state.Plan, error) {
	g := find(env, a.Name, a.Delimiter)
	if !g.exists || g.value == nil && !a.Destructive {
		return state.Unchanged("The grain %s is not set", g), nil
	}
	if err := g.mayBecome(nil, a.Force); err != nil {
		return nil, err
	}
	if a.Destructive {
		return g.plan("Remove the grain %s", "deleted", g.String()), g.remove()
	}
	return g.plan("Set the grain %s to null", "grain", g.String(), "value", nil), g.set(nil, false)
}

type appendArgs struct {
	valueArgs
	Convert bool `arg:"convert" doc:"Make a list of a grain that is none."`
}

func appended(_ context.Context, env *state.Env, a *appendArgs) (*state.Plan, error) {
	g := find(env, a.Name, a.Delimiter)
	if !g.exists {
		return nil, state.Missing("the grain %s does not exist; grains.list_present would create it", g)
	}
	return g.planAdding(a.Value, a.Convert)
}

func listPresent(_ context.Context, env *state.Env, a *valueArgs) (*state.Plan, error) {
	return find(env, a.Name, a.Delimiter).planAdding(a.Value, false)
}

func (g *grain) planAdding(v value.Value, convert bool) (*state.Plan, error) {
	added, err := g.add(listed(v), convert)
	if len(added) == 0 {
		return state.Unchanged("The grain %s has the value", g), err
	}
	return g.plan("Add to the grain %s", "added", value.NewList(added...)), err
}

func listAbsent(_ context.Context, env *state.Env, a *valueArgs) (*state.Plan, error) {
	g := find(env, a.Name, a.Delimiter)
	dropped, err := g.drop(listed(a.Value))
	if len(dropped) == 0 {
		return state.Unchanged("The grain %s does not have the value", g), err
	}
	return g.plan("Remove from the grain %s", "deleted", value.NewList(dropped...)), err
}
