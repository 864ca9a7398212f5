package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/hakube/hakube/pkg/module/internal/proc"
	"github.com/hakube/hakube/pkg/state"
)

type runArgs struct {
	Name string `arg:"name,required" doc:"The command."`
	shellArgs
	Stateful      stateful `arg:"stateful" doc:"The command tells what it did: as JSON, or in a last line such as changed=yes comment=done. [test_name: COMMAND] runs that in test mode."`
	IgnoreTimeout bool     `arg:"ignore_timeout" doc:"Succeed although the command was ended by timeout."`
}

func run(ctx context.Context, env *state.Env, a *runArgs, _ bool) (*state.Plan, error) {
	return a.plan(ctx, env, func(ctx context.Context, name string) (proc.Result, error) { return a.run(ctx, name, false) })
}

type planner[A any] = func(context.Context, *state.Env, *A, bool) (*state.Plan, error)

func whenTriggered[A any](plan planner[A]) planner[A] {
	return func(ctx context.Context, env *state.Env, a *A, triggered bool) (*state.Plan, error) {
		if !triggered {
			return state.Unchanged("Nothing that the command watches has changed"), nil
		}
		return plan(ctx, env, a, triggered)
	}
}

// plan has no changes until the command has run: only then is it known what they are.
func (a *runArgs) plan(ctx context.Context, env *state.Env, execute func(ctx context.Context, name string) (proc.Result, error)) (*state.Plan, error) {
	plan := &state.Plan{Comment: `Command "` + a.Name + `" run`}
	attempt := func(ctx context.Context, name string) error {
		result, err := execute(ctx, name)
		if result.PID == 0 {
			return err
		}
		if a.IgnoreTimeout && errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			result.Code, err = 0, nil
		}
		plan.Changes = a.shown(result).Describe()
		switch {
		case err != nil:
			return fmt.Errorf(`command "%s": %w`, name, err)
		case result.Code != 0:
			return fmt.Errorf(`command "%s" ended with exit status %d`, name, result.Code)
		case a.Stateful.on:
			return readStateful(result.Stdout, plan)
		}
		return nil
	}
	if env.Test && a.Stateful.testName != "" {
		if err := attempt(ctx, a.Stateful.testName); err != nil || plan.Changes.Len() == 0 {
			return plan, err
		}
	}
	plan.Apply = func(ctx context.Context) error { return attempt(ctx, a.Name) }
	return plan, nil
}
