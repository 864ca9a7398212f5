// Package pkg installs and removes the distribution's packages, and manages their repositories.
package pkg

import (
	"context"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module gives the pkg and pkgrepo states, and the pkg functions.
func Module() state.Module { return machine("/").module() }

func (root machine) module() state.Module {
	const newer = "Give the version that a package would be installed or upgraded to, or \"\"; a dict for several."
	return state.Module{
		States: []state.Definition{
			repeatable("pkg.installed", "Install packages. A version may also be \"latest\".", root.installed),
			repeatable("pkg.latest", "Keep packages at the newest version on offer. It fetches the lists in test mode too.", root.latest),
			repeatable("pkg.removed", "Remove packages. apt keeps their configuration.", root.removed(false)),
			repeatable("pkg.purged", "Remove packages with their configuration.", root.removed(true)),
			state.Define("pkg.uptodate", "Upgrade every package that is not held, with what that needs, such as a new kernel. It fetches the lists in test mode too.", root.uptodate),
			state.Define("pkg.held", "Keep packages from being upgraded.", root.held),
			state.Define("pkg.unheld", "Let packages be upgraded again.", root.unheld),
			state.Define("pkgrepo.managed", "Keep a package repository, and its key.", root.repoManaged),
			state.Define("pkgrepo.absent", "Remove a package repository. It takes the arguments that describe one to pkgrepo.managed.", root.repoAbsent),
		},
		Functions: []state.Function{
			state.Query("pkg.version", "Give a package's installed version, or a dict for several.", root.version),
			state.Query("pkg.list_pkgs", "Give the version of every installed package.", root.listPkgs),
			state.Query("pkg.list_holds", "List the held packages.", root.listHolds),
			state.Query("pkg.latest_version", newer, root.latestVersion),
			state.Query("pkg.available_version", newer, root.latestVersion),
			state.Query("pkg.upgrade_available", "Tell whether a newer version of a package is on offer.", root.upgradeAvailable),
			state.Query("pkg.version_cmp", "Give -1, 0 or 1 as the first version is older, the same or newer.", root.versionCmp),
			state.Query("pkg.list_upgrades", "Give the version of each package that an upgrade would install.", root.listUpgrades),
			state.Action("pkg.refresh_db", "Fetch the package lists.", root.refreshDB),
			action("pkg.install", "Install or upgrade packages. It fetches the lists only with refresh.", root.install),
			action("pkg.remove", "Remove packages.", root.removed(false)),
			action("pkg.purge", "Remove packages with their configuration.", root.removed(true)),
			action("pkg.upgrade", "Upgrade as the state pkg.uptodate does.", root.uptodate),
			action("pkg.hold", "Keep packages from being upgraded.", root.held),
			action("pkg.unhold", "Let packages be upgraded again.", root.unheld),
		},
	}
}

type planner[A any] = func(context.Context, *state.Env, *A) (*state.Plan, error)

// repeatable declares a state whose reaction to listen is to run again.
func repeatable[A any](name, doc string, plan planner[A]) state.Definition {
	return state.DefineWatcher(name, doc, func(ctx context.Context, env *state.Env, args *A, _ bool) (*state.Plan, error) {
		return plan(ctx, env, args)
	})
}

// action declares a function that does what a state does.
func action[A any](name, doc string, planned planner[A]) state.Function {
	doc += " It gives what was old and is new."
	return state.Action(name, doc, func(ctx context.Context, env *state.Env, args *A) (value.Value, error) {
		plan, err := planned(ctx, env, args)
		switch {
		case err != nil:
			return nil, err
		case plan.Apply == nil:
			return value.NewDict(), nil
		case !env.Test:
			err = plan.Apply(ctx)
		}
		return plan.Changes, err
	})
}
