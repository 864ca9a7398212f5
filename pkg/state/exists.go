package state

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

func showStates(ctx context.Context, env *Env, a *showArgs) (value.Value, error) {
	states, err := a.compile(ctx, env)
	var files []string
	for _, state := range states {
		if !slices.Contains(files, state.SLS) {
			files = append(files, state.SLS)
		}
	}
	return value.Strings(files), err
}

type slsExistsArgs struct {
	Mods []string `arg:"mods,required" doc:"SLS names, as a list or with commas."`
}

// slsExists renders nothing, so templates may ask it.
func slsExists(ctx context.Context, env *Env, a *slsExistsArgs) (value.Value, error) {
	for _, name := range splitCommas(a.Mods) {
		if _, err := env.Renderer(ctx).Find(name); errors.Is(err, sls.ErrNoSLS) {
			return false, nil
		} else if err != nil {
			return nil, refusal{err}
		}
	}
	return true, nil
}

type idExistsArgs struct {
	IDs []string `arg:"ids,required" doc:"IDs, as a list or with commas."`
	showArgs
}

func idExists(ctx context.Context, env *Env, a *idExistsArgs) (value.Value, error) {
	states, err := a.compile(ctx, env)
	return !slices.ContainsFunc(splitCommas(a.IDs), func(id string) bool {
		return !slices.ContainsFunc(states, func(s *sls.State) bool { return s.ID == id })
	}), err
}

func splitCommas(lists []string) []string {
	var all []string
	for _, list := range lists {
		for item := range strings.SplitSeq(list, ",") {
			all = append(all, strings.TrimSpace(item))
		}
	}
	return all
}
