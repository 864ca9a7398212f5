package pkg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/state"
)

func (in *installation) apply(ctx context.Context, plan *state.Plan) error {
	folder, err := os.MkdirTemp("", "hakube-packages-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	targets, err := in.targets(ctx, folder)
	if err != nil {
		return err
	}
	err = holdChange{release: slices.Concat(in.holds.release, in.lifted)}.apply(ctx, in.session)
	if err == nil {
		err = in.install(ctx, targets)
	}
	// What was held is held again, whatever has happened.
	again := holdChange{hold: in.lifted}
	if err == nil {
		again.hold = slices.Concat(in.lifted, in.holds.hold)
	}
	err = errors.Join(err, again.apply(context.WithoutCancel(ctx), in.session))
	return in.conclude(ctx, plan, err, func(after *manager.Inventory) []string {
		unmet := in.holds.unmet(after)
		for _, r := range in.todo {
			stale := in.newest[r.name] != "" && after.Version(r.name) == in.have.Version(r.name)
			if stale || !in.right(after, r) && (!r.version.Any() || !after.Provided[r.name]) {
				unmet = append(unmet, r.name)
			} else if _, shown := plan.Changes.Get(r.name); in.args.Reinstall && err == nil && !shown {
				plan.Changes.Set(r.name, change(in.have.Version(r.name), after.Version(r.name)))
			}
		}
		return unmet
	})
}

// install keeps reinstalling apart, since dnf has a command of its own for it.
func (in *installation) install(ctx context.Context, targets []manager.Target) error {
	batches := map[bool][]manager.Target{}
	for i, r := range in.todo {
		again := in.args.Reinstall && in.right(in.have, r) && in.newest[r.name] == ""
		batches[again] = append(batches[again], targets[i])
	}
	o := in.args.options()
	for _, o.Reinstall = range []bool{false, true} {
		if batch := batches[o.Reinstall]; len(batch) > 0 {
			if err := in.Install(ctx, batch, o); err != nil {
				return err
			}
		}
	}
	return nil
}

// targets settles on a version or a file for each request, before anything is changed.
func (in *installation) targets(ctx context.Context, folder string) ([]manager.Target, error) {
	if len(in.todo) > 0 && in.newest == nil {
		if err := in.args.freshen(ctx, in.session); err != nil {
			return nil, err
		}
	}
	var offers map[string]manager.Offer
	var err error
	if versioned := slices.DeleteFunc(slices.Clone(in.todo), func(r request) bool { return r.version.Any() }); len(versioned) > 0 {
		if offers, err = in.Offers(ctx, names(versioned), in.args.options()); err != nil {
			return nil, err
		}
	}
	targets := make([]manager.Target, len(in.todo))
	for i, r := range in.todo {
		t := manager.Target{Name: r.name}
		switch installed := in.have.Versions(r.name); {
		case r.source != "":
			t.File, err = in.fetchPackage(ctx, r, folder)
		case r.version.latest && len(installed) > 0 && in.newest[r.name] != "":
			t.Version = in.newest[r.name]
		case in.right(in.have, r):
			t.Version = installed[len(installed)-1]
		case !r.version.Any():
			t.Version, err = in.pick(r, offers[r.name])
		}
		if err != nil {
			return nil, err
		}
		targets[i] = t
	}
	return targets, nil
}

// pick takes the manager's own choice if that will do, so that a range does not override pinning.
func (in *installation) pick(r request, offer manager.Offer) (string, error) {
	if offer.Candidate != "" && in.rule.Admits(r.version.Constraint, offer.Candidate) {
		return offer.Candidate, nil
	}
	if newest := in.rule.Newest(r.version.Constraint, offer.Versions); newest != "" {
		return newest, nil
	}
	if len(offer.Versions) == 0 {
		return "", fmt.Errorf("no repository has a package %s", r.name)
	}
	const shown = 20
	slices.SortFunc(offer.Versions, func(a, b string) int { return in.rule.Scheme.Compare(b, a) })
	return "", fmt.Errorf("no repository has %s %s; the newest on offer are %s",
		r.name, r.version, strings.Join(offer.Versions[:min(shown, len(offer.Versions))], ", "))
}
