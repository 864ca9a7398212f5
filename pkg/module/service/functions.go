package service

import (
	"context"
	"fmt"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/systemd"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

func (c connector) inspect(ctx context.Context, env *state.Env, args *unitArgs) (report value.Value, err error) {
	err = c.with(ctx, args.Name, func(u *unit) error {
		log := env.Redactor().Text(u.manager.Log(ctx, u.name))
		report = value.DictOf("state", u.String(), "restarts", int64(u.Restarts), "log", log)
		return nil
	})
	return report, err
}

type jobArgs struct {
	unitArgs
	NoBlock bool          `arg:"no_block" doc:"Queue the job and do not wait for it."`
	Timeout time.Duration `arg:"timeout" default:"5m" doc:"How long to wait for the job."`
}

// forceReload restarts a unit that cannot be reloaded.
func (c connector) forceReload(ctx context.Context, env *state.Env, args *jobArgs) (value.Value, error) {
	verb := systemd.Restart
	if err := c.with(ctx, args.Name, func(u *unit) error {
		if u.CanReload && u.Up() {
			verb = systemd.Reload
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return c.job(verb)(ctx, env, args)
}

func (c connector) job(verb systemd.Verb) function[jobArgs] {
	return func(ctx context.Context, env *state.Env, args *jobArgs) (value.Value, error) {
		err := c.with(ctx, args.Name, func(u *unit) error {
			if verb != systemd.Stop {
				if err := u.load(ctx); err != nil {
					return err
				}
				if err := u.manager.ResetFailed(ctx, u.name); err != nil {
					return err
				}
			}
			switch {
			case u.Own && (verb == systemd.Stop || verb == systemd.Restart):
				return c.afterJob(env, verb, u.name)
			case verb == systemd.Restart && u.Up():
				return args.restart(ctx, env, u)
			}
			return args.run(ctx, u, verb)
		})
		return err == nil, err
	}
}

func (a *jobArgs) run(ctx context.Context, u *unit, verb systemd.Verb) error {
	if a.NoBlock {
		return u.manager.Queue(ctx, verb, u.name)
	}
	return u.do(ctx, verb, a.Timeout)
}

// restart waits for a guarded unit even under no_block, since the permit must outlast the old process.
func (a *jobArgs) restart(ctx context.Context, env *state.Env, u *unit) error {
	service, err := u.guardedAs("")
	if err != nil {
		return err
	} else if service == "" {
		return a.run(ctx, u, systemd.Restart)
	}
	release, err := permit(ctx, env, service)
	if err != nil {
		return fmt.Errorf("%s was not restarted: %w", u.name, err)
	}
	defer release()
	return u.do(ctx, systemd.Restart, a.Timeout)
}
