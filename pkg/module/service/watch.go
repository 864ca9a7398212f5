package service

import (
	"context"
	"errors"

	"github.com/hakube/hakube/pkg/state"
)

type watchArgs struct {
	runningArgs
	Function string `arg:"sfun,required" doc:"Whose reaction: running or dead."`
}

// Validate checks whose reaction is meant.
func (a *watchArgs) Validate() error {
	if a.Function != "running" && a.Function != "dead" {
		return errors.New("sfun must be running or dead")
	}
	return a.runningArgs.Validate()
}

func (c connector) modWatch(ctx context.Context, env *state.Env, args *watchArgs) (*state.Plan, error) {
	if args.Function == "running" {
		return c.running(ctx, env, &args.runningArgs, true)
	}
	return c.dead(ctx, env, &deadArgs{unitArgs: args.unitArgs, Enable: args.Enable, Permit: args.Permit, Timeout: args.Timeout}, true)
}
