package pkg

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/module/pkg/internal/version"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// holdChange names the packages to hold and to release.
type holdChange struct{ hold, release []string }

func holdsFor(have *manager.Inventory, packages []string, held bool) holdChange {
	todo := slices.DeleteFunc(slices.Clone(packages), func(name string) bool { return have.Held[name] == held })
	if held {
		return holdChange{hold: todo}
	}
	return holdChange{release: todo}
}

func (c holdChange) none() bool { return len(c.hold)+len(c.release) == 0 }

func (c holdChange) unmet(have *manager.Inventory) []string {
	return slices.Concat(holdsFor(have, c.hold, true).hold, holdsFor(have, c.release, false).release)
}

func (c holdChange) describe(plan *state.Plan) {
	var steps []string
	if len(c.hold) > 0 {
		steps = append(steps, "hold "+strings.Join(c.hold, ", "))
	}
	if len(c.release) > 0 {
		steps = append(steps, "release "+strings.Join(c.release, ", "))
	}
	plan.Comment = strings.Join(steps, "; ")
	for i, name := range slices.Concat(c.hold, c.release) {
		plan.Changes.Set(name, holdChanged(i < len(c.hold)))
	}
}

func (c holdChange) apply(ctx context.Context, s *session) error {
	if len(c.release) > 0 {
		if err := s.Hold(ctx, c.release, false); err != nil {
			return err
		}
	}
	if len(c.hold) > 0 {
		return s.Hold(ctx, c.hold, true)
	}
	return nil
}

func (c holdChange) plan(s *session) *state.Plan {
	if c.none() {
		return state.Unchanged("all holds are already as asked")
	}
	plan := &state.Plan{Changes: value.NewDict()}
	c.describe(plan)
	plan.Apply = func(ctx context.Context) error { return s.conclude(ctx, plan, c.apply(ctx, s), c.unmet) }
	return plan
}

// allHeld leaves out the locks that are patterns, since no state can name them.
func (s *session) allHeld() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.have.Held)), func(name string) bool { return checkName(name) != nil })
}

func (s *session) isAt(r request) bool {
	return r.version.Any() || version.Rule{Scheme: s.have.Scheme}.Newest(r.version.Constraint, s.have.Versions(r.name)) != ""
}

type heldArgs struct {
	presentSelection
	Replace bool `arg:"replace" doc:"Release every other package."`
}

func (root machine) held(ctx context.Context, env *state.Env, args *heldArgs) (*state.Plan, error) {
	s, err := root.open(ctx, env, args)
	if err != nil {
		return nil, err
	}
	requests, err := s.listed(args.requests())
	if err != nil {
		return nil, err
	}
	for _, r := range requests {
		if !s.isAt(r) {
			return nil, state.Missing("%s %s is not installed; use pkg.installed with hold", r.name, r.version)
		}
	}
	wanted := names(requests)
	c := holdsFor(s.have, wanted, true)
	if args.Replace {
		c.release = slices.DeleteFunc(s.allHeld(), func(name string) bool { return slices.Contains(wanted, name) })
	}
	return c.plan(s), nil
}

type unheldArgs struct {
	presentSelection
	All bool `arg:"all" doc:"Release every package."`
}

// Validate checks the names, if they are used.
func (a *unheldArgs) Validate() error {
	if a.All {
		return nil
	}
	return a.presentSelection.Validate()
}

func (root machine) unheld(ctx context.Context, env *state.Env, args *unheldArgs) (*state.Plan, error) {
	s, err := root.open(ctx, env, args)
	if err != nil {
		return nil, err
	}
	if args.All {
		return holdChange{release: s.allHeld()}.plan(s), nil
	}
	requests, err := s.listed(args.requests())
	if err != nil {
		return nil, err
	}
	return holdsFor(s.have, names(slices.DeleteFunc(requests, func(r request) bool { return !s.isAt(r) })), false).plan(s), nil
}
