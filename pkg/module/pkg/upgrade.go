package pkg

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type upgradeArgs struct {
	transferArgs
	DistUpgrade *bool     `arg:"dist_upgrade" for:"apt,zypper" doc:"Use dist-upgrade, which may add and remove packages. By default apt does, and zypper does not."`
	Pkgs        *[]string `arg:"pkgs" doc:"Only these packages."`
	providerArgs
}

// Supported refuses another manager's arguments.
func (a *upgradeArgs) Supported(env *state.Env) error { return supported(env, a) }

// pending gives what an upgrade would install.
func (root machine) pending(ctx context.Context, env *state.Env, args *upgradeArgs) (*session, map[string]string, error) {
	s, err := root.open(ctx, env, args)
	if err == nil {
		err = args.freshen(ctx, s)
	}
	if err != nil {
		return nil, nil, err
	}
	todo, err := s.Upgrades(ctx, args.options())
	if err != nil {
		return nil, nil, err
	}
	maps.DeleteFunc(todo, func(name, _ string) bool { return !args.covers(s.have, name) })
	// Another package manager may have finished while the refresh waited for it.
	s.have, err = s.Inventory(ctx)
	return s, todo, err
}

func (a *upgradeArgs) covers(have *manager.Inventory, name string) bool {
	return a.Pkgs == nil || slices.ContainsFunc(*a.Pkgs, func(given string) bool { return have.Name(given) == name })
}

func (a *upgradeArgs) options() manager.Options {
	o := a.transferArgs.options()
	o.DistUpgrade = a.DistUpgrade
	return o
}

func (root machine) uptodate(ctx context.Context, env *state.Env, args *upgradeArgs) (*state.Plan, error) {
	s, versions, err := root.pending(ctx, env, args)
	if err != nil {
		return nil, err
	}
	// The packages of an upgrade that was cut short have their new versions, but are not set up.
	for name, found := range s.have.Packages {
		if found.Condition == manager.Broken && versions[name] == "" && args.covers(s.have, name) {
			versions[name] = found.Version
		}
	}
	todo := slices.Sorted(maps.Keys(versions))
	if len(todo) == 0 {
		return state.Unchanged("all packages are up to date"), nil
	}
	plan := &state.Plan{Comment: "upgrade " + strings.Join(todo, ", "), Changes: value.NewDict()}
	var targets []manager.Target
	for _, name := range todo {
		plan.Changes.Set(name, change(s.have.Version(name), versions[name]))
		targets = append(targets, manager.Target{Name: name, Version: versions[name]})
	}
	plan.Apply = func(ctx context.Context) (err error) {
		if args.Pkgs == nil {
			err = s.Upgrade(ctx, args.options())
		} else {
			err = s.Install(ctx, targets, args.options())
		}
		// Another package manager may fetch newer lists meanwhile, so any new version will do.
		return s.conclude(ctx, plan, err, func(after *manager.Inventory) []string {
			return slices.DeleteFunc(slices.Clone(todo), func(name string) bool { return after.Packages[name] != s.have.Packages[name] })
		})
	}
	return plan, nil
}

func (root machine) listUpgrades(ctx context.Context, env *state.Env, args *upgradeArgs) (value.Value, error) {
	_, todo, err := root.pending(ctx, env, args)
	versions := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(todo)) {
		versions.Set(name, todo[name])
	}
	return versions, err
}
