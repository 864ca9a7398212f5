package service

import (
	"context"
	"fmt"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/systemd"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type deadArgs struct {
	unitArgs
	Enable  *bool         `arg:"enable" doc:"Whether it starts at boot; left alone if unset."`
	Permit  string        `arg:"permit" doc:"The service for which the master must permit a stop of the running unit."`
	NoBlock bool          `arg:"no_block" doc:"Do not wait for it to stop, unless that needs a permit."`
	Timeout time.Duration `arg:"timeout" default:"5m" doc:"How long to wait for it to stop."`
}

// dead reacts to a trigger by being checked again.
func (c connector) dead(ctx context.Context, env *state.Env, args *deadArgs, _ bool) (*state.Plan, error) {
	plan := &state.Plan{Changes: value.NewDict()}
	var stop bool
	err := c.with(ctx, args.Name, func(u *unit) error {
		plan.Comment = u.name + " is already stopped"
		if stop = u.Active != "inactive" && u.Active != "failed"; stop {
			plan.Comment = "stop " + u.name
			plan.Changes.Set(args.Name, true)
		}
		if u.bootDiffers(args.Enable) {
			plan.Changes.Set("enabled", *args.Enable)
		}
		return nil
	})
	if err != nil || plan.Changes.Len() == 0 {
		return plan, err
	}
	plan.Apply = func(ctx context.Context) error {
		return c.with(ctx, args.Name, func(u *unit) error {
			if err := u.setBootAndReload(ctx, args.Enable); err != nil || !stop {
				return err
			}
			if u.Own {
				plan.Comment = u.name + " stops once this job's result is stored"
				return c.afterJob(env, systemd.Stop, u.name)
			}
			if args.NoBlock && args.Permit == "" {
				return u.manager.Queue(ctx, systemd.Stop, u.name)
			}
			release, err := permit(ctx, env, args.Permit)
			if err != nil {
				return fmt.Errorf("%s was not stopped: %w", u.name, err)
			}
			defer release()
			return u.do(ctx, systemd.Stop, args.Timeout)
		})
	}
	return plan, nil
}
