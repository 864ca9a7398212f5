package pkg

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/module/pkg/internal/version"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type namesArgs struct {
	Names []string `arg:"names,rest" doc:"The packages."`
	providerArgs
}

// each gives the answer for a lone name, and otherwise a dict of them.
func (a *namesArgs) each(answer func(name string) string) value.Value {
	if len(a.Names) == 1 {
		return answer(a.Names[0])
	}
	all := value.NewDict()
	for _, name := range a.Names {
		all.Set(name, answer(name))
	}
	return all
}

func (root machine) version(ctx context.Context, env *state.Env, args *namesArgs) (value.Value, error) {
	s, err := root.open(ctx, env, args)
	if err != nil {
		return nil, err
	}
	return args.each(s.have.Version), nil
}

type latestVersionArgs struct {
	namesArgs
	listArgs
}

func (root machine) latestVersion(ctx context.Context, env *state.Env, args *latestVersionArgs) (value.Value, error) {
	requests, err := named(args.Names)
	if err != nil || len(requests) == 0 {
		return "", err
	}
	s, err := root.open(ctx, env, args)
	if err != nil {
		return nil, err
	}
	if requests, err = s.listed(requests); err != nil {
		return nil, err
	}
	if err := args.freshen(ctx, s); err != nil {
		return nil, err
	}
	newer, err := s.newer(ctx, names(requests), args.options())
	return args.each(func(name string) string { return newer[s.have.Name(name)] }), err
}

type availableArgs struct {
	Name string `arg:"name,required" doc:"The package."`
	listArgs
	providerArgs
}

func (root machine) upgradeAvailable(ctx context.Context, env *state.Env, args *availableArgs) (value.Value, error) {
	newer, err := root.latestVersion(ctx, env, &latestVersionArgs{namesArgs{[]string{args.Name}, args.providerArgs}, args.listArgs})
	return newer != "", err
}

type listPkgsArgs struct {
	AsList bool `arg:"versions_as_list" doc:"Give each package's versions as a list."`
	providerArgs
}

func (root machine) listPkgs(ctx context.Context, env *state.Env, args *listPkgsArgs) (value.Value, error) {
	s, err := root.open(ctx, env, args)
	if err != nil {
		return nil, err
	}
	all := value.NewDict()
	for _, name := range slices.Sorted(maps.Keys(s.have.Packages)) {
		switch installed := s.have.Version(name); {
		case installed == "":
		case args.AsList:
			all.Set(name, value.Strings(s.have.Versions(name)))
		default:
			all.Set(name, installed)
		}
	}
	return all, nil
}

func (root machine) listHolds(ctx context.Context, env *state.Env, args *providerArgs) (value.Value, error) {
	s, err := root.open(ctx, env, args)
	if err != nil {
		return nil, err
	}
	return value.Strings(slices.Sorted(maps.Keys(s.have.Held))), nil
}

type compareArgs struct {
	First       string `arg:"pkg1,required" doc:"A version."`
	Second      string `arg:"pkg2,required" doc:"Another."`
	IgnoreEpoch bool   `arg:"ignore_epoch" doc:"Compare them without their epochs."`
	providerArgs
}

func (root machine) versionCmp(_ context.Context, env *state.Env, args *compareArgs) (value.Value, error) {
	kind, err := args.choose(env, string(root))
	scheme, a, b := version.RPM, args.First, args.Second
	if kind == manager.Apt {
		scheme = version.Deb
	}
	if args.IgnoreEpoch {
		a, b = version.WithoutEpoch(a), version.WithoutEpoch(b)
	}
	return int64(scheme.Compare(a, b)), err
}

type refreshArgs struct {
	CacheValidTime time.Duration `arg:"cache_valid_time" doc:"Do not fetch lists that are younger than this, and than the sources."`
	providerArgs
}

func (root machine) refreshDB(ctx context.Context, env *state.Env, args *refreshArgs) (value.Value, error) {
	m, err := root.manager(env, args)
	if err == nil && !m.ListsAreYounger(ctx, args.CacheValidTime) {
		err = m.Refresh(ctx, true, manager.Options{})
	}
	return err == nil, err
}

// install, unlike the state, also upgrades a package that is given with no version, and fetches lists only if told to.
func (root machine) install(ctx context.Context, env *state.Env, args *installedArgs) (*state.Plan, error) {
	own := *args
	if own.Refresh == nil {
		own.Refresh = new(false)
	}
	if own.Sources == nil {
		requests := slices.Clone(own.requests())
		for i, r := range requests {
			requests[i].version.latest = r.version.Any()
		}
		own.Pkgs = &requests
	}
	return root.installed(ctx, env, &own)
}
