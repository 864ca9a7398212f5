package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/module/pkg/internal/version"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// installArgs are what pkg.installed and pkg.latest share.
type installArgs struct {
	selection
	transferArgs
	Hold         *bool `arg:"hold" doc:"Whether the packages are held at their versions; left alone if unset."`
	UpdateHolds  bool  `arg:"update_holds" doc:"Change held packages too, and hold them again."`
	OnlyUpgrade  bool  `arg:"only_upgrade" doc:"Leave out the packages that are not installed."`
	Capabilities bool  `arg:"resolve_capabilities" doc:"A package that provides the name will do, even if a real package has that name."`
}

// Supported refuses another manager's arguments.
func (a *installArgs) Supported(env *state.Env) error { return supported(env, a) }

type installedArgs struct {
	installArgs
	Sources      *[]packageFile `arg:"sources" doc:"Package files, each as name: URL or path. One is fetched only if no package of its name is installed."`
	AllowUpdates bool           `arg:"allow_updates" doc:"A version that is newer than the one asked for will do."`
	IgnoreEpoch  *bool          `arg:"ignore_epoch" doc:"Compare versions without their epochs. If unset: only for equality with a version that names none."`
	Reinstall    bool           `arg:"reinstall" doc:"Install the packages again, in every run."`
}

// Validate checks that the packages are named in one way.
func (a *installedArgs) Validate() error {
	if a.Sources == nil {
		return a.selection.Validate()
	}
	if a.Pkgs != nil || a.Version.given() {
		return errors.New("sources cannot be combined with pkgs or version")
	}
	return nil
}

func (a *installedArgs) requests() []request {
	if a.Sources == nil {
		return a.selection.requests()
	}
	var requests []request
	for _, file := range *a.Sources {
		requests = append(requests, request(file))
	}
	return requests
}

type latestArgs struct{ installArgs }

// Validate refuses versions.
func (a *latestArgs) Validate() error {
	if slices.ContainsFunc(a.requests(), func(r request) bool { return !r.version.Any() }) {
		return errors.New("pkg.latest takes no versions; use pkg.installed")
	}
	return a.selection.Validate()
}

func (root machine) latest(ctx context.Context, env *state.Env, args *latestArgs) (*state.Plan, error) {
	requests := slices.Clone(args.requests())
	for i := range requests {
		requests[i].version.latest = true
	}
	installed := &installedArgs{installArgs: args.installArgs}
	installed.Pkgs = &requests
	return root.installed(ctx, env, installed)
}

func (root machine) installed(ctx context.Context, env *state.Env, args *installedArgs) (*state.Plan, error) {
	s, err := root.open(ctx, env, args)
	if err != nil {
		return nil, err
	}
	in := &installation{session: s, args: args, rule: version.Rule{Scheme: s.have.Scheme, IgnoreEpoch: args.IgnoreEpoch}}
	requests, err := s.listed(args.requests())
	if err != nil {
		return nil, err
	}
	if args.OnlyUpgrade {
		requests = slices.DeleteFunc(requests, func(r request) bool { return s.have.Version(r.name) == "" })
	}
	if err := in.compare(ctx, requests); err != nil {
		return nil, err
	}
	if err := in.compareHolds(requests); err != nil {
		return nil, err
	}
	if len(in.todo) == 0 && in.holds.none() {
		return state.Unchanged("all packages are already installed"), nil
	}
	plan := &state.Plan{Changes: value.NewDict()}
	in.holds.describe(plan)
	for _, r := range in.todo {
		plan.Changes.Set(r.name, change(s.have.Version(r.name), cmp.Or(in.newest[r.name], r.version.String(), "installed")))
	}
	if len(in.todo) > 0 {
		plan.Comment = strings.TrimSuffix("install "+strings.Join(names(in.todo), ", ")+"; "+plan.Comment, "; ")
	}
	plan.Apply = func(ctx context.Context) error { return in.apply(ctx, plan) }
	return plan, nil
}

// installation is the work of one pkg.installed.
type installation struct {
	*session
	args *installedArgs
	rule version.Rule
	todo []request
	// newest holds the versions for "latest"; it is nil unless the plan has fetched the lists.
	newest map[string]string
	// lifted are the holds that are put back afterwards.
	lifted []string
	holds  holdChange
}

// right tells whether a real package of that name is installed as asked.
func (in *installation) right(have *manager.Inventory, r request) bool {
	wanted := r.version.Constraint
	if in.args.AllowUpdates {
		wanted = wanted.OrNewer()
	}
	return in.rule.Newest(wanted, have.Versions(r.name)) != ""
}

// compare starts no program unless a request is for the latest version, or is met only by a virtual package.
func (in *installation) compare(ctx context.Context, requests []request) (err error) {
	virtual := func(r request) bool {
		return in.have.Version(r.name) == "" && in.have.Provided[r.name] && r.version.Any() && r.source == ""
	}
	if latest := slices.DeleteFunc(slices.Clone(requests), func(r request) bool { return !r.version.latest }); len(latest) > 0 {
		if err := in.args.freshen(ctx, in.session); err != nil {
			return err
		}
		if in.newest, err = in.newer(ctx, names(latest), in.args.options()); err != nil {
			return err
		}
	}
	var offered map[string]manager.Offer
	if doubtful := slices.DeleteFunc(slices.Clone(requests), func(r request) bool { return !virtual(r) }); len(doubtful) > 0 && !in.args.Capabilities {
		if offered, err = in.Offers(ctx, names(doubtful), in.args.options()); err != nil {
			return err
		}
	}
	for _, r := range requests {
		switch {
		case virtual(r) && offered[r.name].Versions == nil:
		case !in.right(in.have, r), in.args.Reinstall, in.newest[r.name] != "":
			in.todo = append(in.todo, r)
		}
	}
	return nil
}

func (in *installation) compareHolds(requests []request) error {
	release := in.args.Hold != nil && !*in.args.Hold
	if in.args.Hold != nil {
		in.holds = holdsFor(in.have, names(requests), *in.args.Hold)
	}
	for _, r := range in.todo {
		switch {
		case !in.have.Held[r.name] || release:
		case in.args.UpdateHolds:
			in.lifted = append(in.lifted, r.name)
		default:
			return fmt.Errorf("%s is held at %s; set update_holds to change it", r.name, cmp.Or(in.have.Version(r.name), "no version"))
		}
	}
	return nil
}
