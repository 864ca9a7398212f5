package pkg

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/module/pkg/internal/version"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// presentSelection names packages by what is installed.
type presentSelection struct{ selection }

// Validate refuses the version "latest".
func (s *presentSelection) Validate() error {
	if slices.ContainsFunc(s.requests(), func(r request) bool { return r.version.latest }) {
		return errors.New(`the version "latest" is only for installing`)
	}
	return s.selection.Validate()
}

type removedArgs struct {
	presentSelection
	IgnoreEpoch *bool `arg:"ignore_epoch" doc:"Compare versions without their epochs. If unset: only for equality with a version that names none."`
}

// unwanted gives what is left of the requests. A version is named if one was asked for, so that other kernels stay.
func (a *removedArgs) unwanted(have *manager.Inventory, requests []request, purge bool) (targets []manager.Target) {
	rule := version.Rule{Scheme: have.Scheme, IgnoreEpoch: a.IgnoreEpoch}
	for _, r := range requests {
		switch found := have.Packages[r.name]; {
		case found.Condition == manager.Gone || found.Condition == manager.ConfigOnly && !purge:
		case r.version.Any():
			targets = append(targets, manager.Target{Name: r.name})
		default:
			for v := range strings.SplitSeq(found.Version, ",") {
				if rule.Admits(r.version.Constraint, v) {
					targets = append(targets, manager.Target{Name: r.name, Version: v})
				}
			}
		}
	}
	return targets
}

func targetNames(targets []manager.Target) (list []string) {
	for _, t := range targets {
		list = append(list, t.Name)
	}
	return slices.Compact(list)
}

func (root machine) removed(purge bool) planner[removedArgs] {
	return func(ctx context.Context, env *state.Env, args *removedArgs) (*state.Plan, error) {
		s, err := root.open(ctx, env, args)
		if err != nil {
			return nil, err
		}
		requests, err := s.listed(args.requests())
		if err != nil {
			return nil, err
		}
		todo := args.unwanted(s.have, requests, purge)
		if len(todo) == 0 {
			return state.Unchanged("all packages are already absent"), nil
		}
		plan := &state.Plan{Comment: "remove " + strings.Join(targetNames(todo), ", "), Changes: value.NewDict()}
		for _, t := range todo {
			plan.Changes.Set(t.Name, change(s.have.Packages[t.Name].Version, ""))
		}
		plan.Apply = func(ctx context.Context) error {
			return s.conclude(ctx, plan, s.Remove(ctx, todo, purge), func(after *manager.Inventory) []string {
				return targetNames(args.unwanted(after, requests, purge))
			})
		}
		return plan, nil
	}
}
