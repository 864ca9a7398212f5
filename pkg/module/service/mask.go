package service

import (
	"context"
	"fmt"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type maskedArgs struct {
	unitArgs
	Runtime bool `arg:"runtime" doc:"The mask is one that lasts only until the next boot."`
}

func (a *maskedArgs) fileState() string {
	if a.Runtime {
		return "masked-runtime"
	}
	return "masked"
}

func (c connector) masked(ctx context.Context, _ *state.Env, args *maskedArgs) (*state.Plan, error) {
	plan := &state.Plan{}
	return plan, c.with(ctx, args.Name, func(u *unit) error {
		if u.file == "masked" || args.Runtime && u.isMasked() {
			plan.Comment = u.name + " is already masked"
			return nil
		}
		plan.Comment, plan.Changes = "mask "+u.name, value.DictOf("masked", true)
		plan.Apply = func(ctx context.Context) error {
			return c.with(ctx, args.Name, func(u *unit) error {
				if err := u.manager.Mask(ctx, u.name, args.Runtime); err != nil {
					return err
				}
				return u.manager.ReloadManager(ctx)
			})
		}
		return nil
	})
}

func (c connector) unmasked(ctx context.Context, _ *state.Env, args *maskedArgs) (*state.Plan, error) {
	plan := &state.Plan{}
	return plan, c.with(ctx, args.Name, func(u *unit) error {
		if u.file != args.fileState() {
			plan.Comment = u.name + " has no such mask"
			return nil
		}
		plan.Comment, plan.Changes = "unmask "+u.name, value.DictOf("unmasked", true)
		plan.Apply = func(ctx context.Context) error {
			return c.with(ctx, args.Name, func(u *unit) error {
				if err := u.unmask(ctx); err != nil {
					return err
				}
				return u.manager.ReloadManager(ctx)
			})
		}
		return nil
	})
}

// unmask removes the mask that the unit shows. One for this boot may lie under a lasting one.
func (u *unit) unmask(ctx context.Context) error {
	before := u.file
	if err := u.manager.Unmask(ctx, u.name, before == "masked-runtime"); err != nil {
		return err
	}
	if err := u.look(ctx); err != nil || u.file != before {
		return err
	}
	return fmt.Errorf("%s stays masked: its package ships it so", u.name)
}
