package state

import (
	"context"
	"fmt"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

func applyModule() Module {
	return Module{Functions: []Function{
		Action("state.apply", "Run the named SLS files, or with none those that top.sls gives this minion.",
			func(ctx context.Context, env *Env, a *applyArgs) (value.Value, error) {
				return a.runFiles(ctx, env, a.Mods, nil)
			}),
		Action("state.test", "Do as state.apply does with test=True.",
			func(ctx context.Context, env *Env, a *applyArgs) (value.Value, error) {
				env.Test = true
				return a.runFiles(ctx, env, a.Mods, nil)
			}),
		Action("state.sls", "Run the named SLS files.",
			func(ctx context.Context, env *Env, a *slsArgs) (value.Value, error) {
				return a.runFiles(ctx, env, a.Mods, nil)
			}),
		Action("state.highstate", "Run the SLS files that top.sls gives this minion.",
			func(ctx context.Context, env *Env, a *runArgs) (value.Value, error) {
				return a.runFiles(ctx, env, nil, nil)
			}),
		Action("state.sls_id", "Run one ID of the named SLS files, and its requisites.",
			func(ctx context.Context, env *Env, a *slsIDArgs) (value.Value, error) {
				return a.runFiles(ctx, env, a.Mods, a.pick)
			}),
		Action("state.single", "Run one state function; further KEY=VALUE arguments go to it.", runSingle),
	}}
}

type runArgs struct {
	renderArgs
	Failhard bool        `arg:"failhard" doc:"Stop at the first state that fails."`
	Queue    bool        `arg:"queue" default:"true" doc:"State runs always wait for one another."`
	Exclude  []exclusion `arg:"exclude" doc:"SLS names or globs to leave out, or mappings such as {id: NAME} and {sls: NAME}."`
}

type applyArgs struct {
	Mods []string `arg:"mods" doc:"SLS names, as a list or with commas."`
	runArgs
}

type slsArgs struct {
	Mods []string `arg:"mods,required" doc:"SLS names, as a list or with commas."`
	runArgs
}

type slsIDArgs struct {
	ID string `arg:"id,required" doc:"The ID to run."`
	slsArgs
}

type singleArgs struct {
	Function string `arg:"fun,required" doc:"The state function, such as file.managed."`
	Name     string `arg:"name,required" doc:"The state's name."`
	runArgs
	Rest *value.Dict `arg:",extra"`
}

// runFiles runs the states of SLS files: all of them, or those that pick returns with their requisites.
func (a *runArgs) runFiles(
	ctx context.Context, env *Env, mods []string, pick func([]*sls.State) ([]*sls.State, error),
) (value.Value, error) {
	// Templates look at the machine, so they too wait for the run before.
	return a.run(ctx, env, func() (all, order []*sls.State, err error) {
		if all, err = compile(ctx, env, mods); err != nil {
			return nil, nil, err
		}
		all = without(all, a.Exclude)
		wanted := all
		if pick != nil {
			wanted, err = pick(all)
		}
		return all, sls.RunOrder(wanted), err
	})
}

func (a *runArgs) run(ctx context.Context, env *Env, load func() (all, order []*sls.State, err error)) (value.Value, error) {
	if err := a.enter(env); err != nil {
		return nil, err
	}
	release, err := env.Registry.awaitTurn(ctx, env)
	if err != nil {
		return nil, err
	}
	defer release()

	all, order, err := load()
	if err != nil {
		return nil, err
	}
	steps, err := env.Registry.prepare(all)
	if err == nil {
		err = checkMinion(env, order, steps)
	}
	if err != nil {
		return nil, err
	}
	triggers, err := openTriggers(env.DataDir)
	if err != nil {
		return nil, err
	}
	// With a master, this run may be one step of an orchestration whose earlier steps were only tested too.
	r := &run{steps: steps, triggers: triggers, failhard: a.Failhard}
	r.incomplete.Store(env.Master != nil)
	env.finished = new(finished)
	r.env.Store(env)
	return r.execute(ctx, order)
}

func (a *slsIDArgs) pick(all []*sls.State) ([]*sls.State, error) {
	var wanted []*sls.State
	var ids []string
	for _, state := range all {
		if ids = append(ids, state.ID); state.ID == a.ID {
			wanted = append(wanted, state)
		}
	}
	if len(wanted) == 0 {
		return nil, refusal{fmt.Errorf("no state has the ID %q%s", a.ID, schema.Hint(a.ID, ids))}
	}
	return wanted, nil
}

func runSingle(ctx context.Context, env *Env, a *singleArgs) (value.Value, error) {
	module, function, ok := strings.Cut(a.Function, ".")
	if !ok {
		return nil, refusal{fmt.Errorf("fun: want MODULE.FUNCTION, not %s", a.Function)}
	}
	args := Dict("name", a.Name)
	for key, v := range a.Rest.All() {
		args.SetAt(key, v, a.Rest.Origin(key))
	}
	only := []*sls.State{{ID: a.Name, Name: a.Name, Module: module, Function: function, Args: args}}
	return a.run(ctx, env, func() (all, order []*sls.State, err error) { return only, only, nil })
}
