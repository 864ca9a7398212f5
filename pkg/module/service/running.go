package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/systemd"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type runningArgs struct {
	unitArgs
	Enable        *bool         `arg:"enable" doc:"Whether it starts at boot; left alone if unset."`
	Reload        bool          `arg:"reload" doc:"Reload instead of restarting when something watched changes."`
	Unmask        bool          `arg:"unmask" doc:"Remove a mask first."`
	UnmaskRuntime bool          `arg:"unmask_runtime" doc:"Remove a mask first if it lasts only until the next boot."`
	Force         bool          `arg:"force" doc:"With reload, restart a unit that cannot be reloaded."`
	FullRestart   bool          `arg:"full_restart" doc:"Stop and start it when something watched changes, which is what a restart does."`
	InitDelay     time.Duration `arg:"init_delay" doc:"How long to watch it after a start, restart or reload, if that is longer than settle."`
	NoBlock       bool          `arg:"no_block" doc:"Do not wait for a unit that was down to come up."`
	Permit        string        `arg:"permit" doc:"The service for which the master must permit a restart of the active unit; by default X-Hakube-Permit in its file."`
	Settle        time.Duration `arg:"settle" default:"300ms" doc:"How long it must keep its main process to count as running."`
	Timeout       time.Duration `arg:"timeout" default:"5m" doc:"How long to wait for a start, restart or reload."`
}

// Validate refuses waits that cannot be kept.
func (a *runningArgs) Validate() error {
	if a.Settle < 0 || a.Timeout <= 0 {
		return errors.New("settle must not be negative, and timeout must be positive")
	}
	return nil
}

func (c connector) running(ctx context.Context, env *state.Env, args *runningArgs, triggered bool) (*state.Plan, error) {
	plan := &state.Plan{Changes: value.NewDict()}
	var verb systemd.Verb
	var up bool
	err := c.with(ctx, args.Name, func(u *unit) error {
		if u.isMasked() && !args.Unmask && (!args.UnmaskRuntime || u.file != "masked-runtime") {
			return fmt.Errorf("%s is masked; set unmask to start it", u.name)
		}
		err := u.hold(ctx, u.unproven(args.Settle))
		if err != nil && !errors.Is(err, errUnstable) {
			return err
		}
		up = err == nil
		verb = args.verb(u.Unit, up, triggered)
		args.describe(plan, u, up, verb)
		return nil
	})
	if err != nil || plan.Changes.Len() == 0 {
		return plan, err
	}
	plan.Apply = func(ctx context.Context) error {
		return c.with(ctx, args.Name, func(u *unit) error {
			if err := args.prepare(ctx, u); err != nil || verb == "" {
				return err
			}
			if verb == systemd.Restart && u.Own {
				plan.Comment = u.name + " restarts once this job's result is stored"
				return c.afterJob(env, verb, u.name)
			}
			if !up {
				return args.start(ctx, u, verb)
			}
			return args.refresh(ctx, env, u, verb)
		})
	}
	return plan, nil
}

// verb chooses the one job, if any. A unit that is started has read whatever
// changed, and so needs no restart as well.
func (a *runningArgs) verb(u systemd.Unit, up, triggered bool) systemd.Verb {
	starting := u.Active == "activating" && u.Restarts == 0 && u.Sub != "auto-restart"
	switch {
	case up && !triggered, starting && !triggered && a.NoBlock:
		return ""
	case up && a.Reload && (u.CanReload || !a.Force):
		return systemd.Reload
	case !up && !triggered && u.Sub != "auto-restart":
		return systemd.Start
	case u.Active == "inactive" || u.Active == "failed":
		return systemd.Start
	}
	return systemd.Restart
}

func (a *runningArgs) describe(plan *state.Plan, u *unit, up bool, verb systemd.Verb) {
	if u.isMasked() {
		plan.Changes.Set("masked", false)
	}
	if u.stale() {
		plan.Changes.Set("daemon_reload", true)
	}
	if u.bootDiffers(a.Enable) {
		plan.Changes.Set("enabled", *a.Enable)
	}
	switch {
	case verb == "" && up:
		plan.Comment = u.name + " is already running"
	case verb == "":
		plan.Comment = u.name + " is starting"
	case up:
		plan.Comment = fmt.Sprintf("%s %s", verb, u.name)
		plan.Changes.Set(string(verb)+"ed", true)
	default:
		plan.Comment = "start " + u.name
		plan.Changes.Set(a.Name, true)
	}
}

// prepare settles the unit's files, at the cost of one manager reload at most.
func (a *runningArgs) prepare(ctx context.Context, u *unit) error {
	for u.isMasked() {
		if err := u.unmask(ctx); err != nil {
			return err
		}
	}
	if err := u.setBoot(ctx, a.Enable); err != nil {
		return err
	}
	return u.load(ctx)
}

// start brings up a unit that is down or crashing. That needs no permit.
func (a *runningArgs) start(ctx context.Context, u *unit, verb systemd.Verb) error {
	if err := u.manager.ResetFailed(ctx, u.name); err != nil {
		return err
	}
	if a.NoBlock {
		return u.manager.Queue(ctx, verb, u.name)
	}
	return a.await(ctx, u, verb)
}

// refresh restarts or reloads a unit that is up.
func (a *runningArgs) refresh(ctx context.Context, env *state.Env, u *unit, verb systemd.Verb) error {
	if verb == systemd.Reload {
		if !u.CanReload {
			return fmt.Errorf("%s cannot be reloaded: it has no ExecReload", u.name)
		}
		return a.await(ctx, u, verb)
	}
	service, err := u.guardedAs(a.Permit)
	if err != nil {
		return err
	}
	release, err := permit(ctx, env, service)
	if err != nil {
		return fmt.Errorf("the restart of %s stays pending: %w", u.name, err)
	}
	defer release()
	// Deliberate restarts count towards the unit's start limit too.
	if err := u.manager.ResetFailed(ctx, u.name); err != nil {
		return err
	}
	return a.await(ctx, u, verb)
}

func (a *runningArgs) await(ctx context.Context, u *unit, verb systemd.Verb) error {
	if err := u.do(ctx, verb, a.Timeout); err != nil {
		return err
	}
	if err := u.hold(ctx, max(a.Settle, a.InitDelay)); err != nil {
		return u.explain(ctx, err)
	}
	return nil
}
