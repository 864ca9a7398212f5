package file

import (
	"cmp"
	"context"
	"slices"

	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type accumulatedArgs struct {
	Name     string        `arg:"name,required" doc:"The key under which a template finds the list in its accumulator variable."`
	Filename string        `arg:"filename,required" doc:"The file that the text is for. Its state must come later: use require_in."`
	Text     []value.Value `arg:"text,required" doc:"An item or a list of them; each is collected once."`
}

// accumulated does nothing itself: the state of the file looks back at those that ran.
func accumulated(_ context.Context, _ *state.Env, a *accumulatedArgs) (*state.Plan, error) {
	return state.Unchanged("Accumulator %s for file %s was charged", a.Name, a.Filename), nil
}

// accumulatedFor returns a list for each accumulator's name, or nil if there is none.
func accumulatedFor(env *state.Env, path string) *value.Dict {
	return collect(env.Finished("file.accumulated"), path)
}

// accumulatedForBlock narrows that to the accumulators that the present state waits for, if it waits for any.
func accumulatedForBlock(env *state.Env, path string) *value.Dict {
	all, required := env.Finished("file.accumulated"), requiredStates(env)
	own := slices.DeleteFunc(slices.Clone(all), func(s *sls.State) bool {
		return !slices.ContainsFunc(required, func(r *sls.State) bool { return r.Function == s.Function && r.Name == s.Name })
	})
	return cmp.Or(collect(own, path), collect(all, path))
}

func collect(states []*sls.State, path string) (collected *value.Dict) {
	for _, s := range states {
		if filename, _ := s.Args.Get("filename"); filename != path {
			continue
		}
		collected = cmp.Or(collected, value.NewDict())
		held, _ := collected.Get(s.Name)
		list, ok := held.(*value.List)
		if !ok {
			list = value.NewList()
			collected.Set(s.Name, list)
		}
		text, _ := s.Args.Get("text")
		items := []value.Value{text}
		if several, ok := text.(*value.List); ok {
			items = several.Items
		}
		for _, item := range items {
			if !slices.ContainsFunc(list.Items, func(other value.Value) bool { return value.Equal(item, other) }) {
				list.Items = append(list.Items, value.Clone(item))
			}
		}
	}
	return collected
}
