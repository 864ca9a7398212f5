package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// bootDiffers tells whether enabling or disabling is needed. Static and
// generated units have no such setting, and count as either.
func (u *unit) bootDiffers(enable *bool) bool {
	switch {
	case enable == nil:
		return false
	case *enable:
		return !slices.Contains([]string{"enabled", "static", "generated", "alias", "indirect", "transient"}, u.file)
	}
	return u.file == "enabled"
}

// setBoot enables or disables the unit. The caller reloads the manager if the
// unit is stale afterwards.
func (u *unit) setBoot(ctx context.Context, enable *bool) error {
	if !u.bootDiffers(enable) {
		return nil
	}
	if u.file == "" {
		return fmt.Errorf("there is no unit %s", u.name)
	}
	change := u.manager.Disable
	if *enable {
		change = u.manager.Enable
	}
	if err := change(ctx, u.name); err != nil {
		return err
	}
	if err := u.look(ctx); err != nil {
		return err
	}
	// The manager keeps what it knows only of units in use.
	u.Outdated = u.Outdated || u.Active != "inactive"
	return nil
}

func (u *unit) setBootAndReload(ctx context.Context, enable *bool) error {
	if err := u.setBoot(ctx, enable); err != nil || !u.stale() {
		return err
	}
	return u.reloadManager(ctx)
}

func (c connector) atBoot(enable bool) func(context.Context, *state.Env, *unitArgs) (*state.Plan, error) {
	verb := "disable"
	if enable {
		verb = "enable"
	}
	return func(ctx context.Context, _ *state.Env, args *unitArgs) (*state.Plan, error) {
		plan := &state.Plan{}
		return plan, c.with(ctx, args.Name, func(u *unit) error {
			if !u.bootDiffers(&enable) {
				plan.Comment = u.name + " is already " + verb + "d"
				return nil
			}
			plan.Comment, plan.Changes = verb+" "+u.name, value.DictOf(args.Name, true)
			plan.Apply = func(ctx context.Context) error {
				return c.with(ctx, args.Name, func(u *unit) error { return u.setBootAndReload(ctx, &enable) })
			}
			return nil
		})
	}
}
