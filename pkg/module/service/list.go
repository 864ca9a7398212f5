package service

import (
	"context"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type function[A any] = func(context.Context, *state.Env, *A) (value.Value, error)

// use calls f while a connection is open.
func (c connector) use(ctx context.Context, f func(manager) error) error {
	m, err := c(ctx)
	if err != nil {
		return err
	}
	defer m.Close()
	return f(m)
}

func shortNames(units []string) *value.List {
	for i, unit := range units {
		units[i] = strings.TrimSuffix(unit, ".service")
	}
	slices.Sort(units)
	return value.Strings(units)
}

// withFiles lists the units whose files are in one of the states, or with none in any.
func (c connector) withFiles(states ...string) function[struct{}] {
	return func(ctx context.Context, _ *state.Env, _ *struct{}) (value.Value, error) {
		var units []string
		err := c.use(ctx, func(m manager) error {
			files, err := m.Files(ctx)
			for unit, file := range files {
				if len(states) == 0 || slices.Contains(states, file) {
					units = append(units, unit)
				}
			}
			return err
		})
		return shortNames(units), err
	}
}

func (c connector) getRunning(ctx context.Context, _ *state.Env, _ *struct{}) (value.Value, error) {
	var units []string
	err := c.use(ctx, func(m manager) (err error) {
		units, err = m.Running(ctx)
		return err
	})
	return shortNames(units), err
}

func (c connector) systemctlReload(ctx context.Context, _ *state.Env, _ *struct{}) (value.Value, error) {
	err := c.use(ctx, func(m manager) error { return m.ReloadManager(ctx) })
	return err == nil, err
}

// tells gives a function that answers whether a unit's test comes out as wanted.
func (c connector) tells(test func(*unit) bool, wanted bool) function[unitArgs] {
	return func(ctx context.Context, _ *state.Env, args *unitArgs) (answer value.Value, err error) {
		err = c.with(ctx, args.Name, func(u *unit) error {
			answer = test(u) == wanted
			return nil
		})
		return answer, err
	}
}

func (u *unit) exists() bool { return u.file != "" || u.Load == "loaded" }

// isEnabled agrees with the exit status of "systemctl is-enabled".
func (u *unit) isEnabled() bool { return u.file == "enabled-runtime" || !u.bootDiffers(new(true)) }

func (c connector) isMasked(ctx context.Context, env *state.Env, args *maskedArgs) (value.Value, error) {
	return c.tells(func(u *unit) bool { return u.file == args.fileState() }, true)(ctx, env, &args.unitArgs)
}

// applying gives a function that does what a state does.
func applying[A any](planned func(context.Context, *state.Env, *A) (*state.Plan, error)) function[A] {
	return func(ctx context.Context, env *state.Env, args *A) (value.Value, error) {
		plan, err := planned(ctx, env, args)
		if err == nil && plan.Apply != nil {
			err = plan.Apply(ctx)
		}
		return err == nil, err
	}
}
