package state

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

// step is a state with its function found and its arguments decoded.
type step struct {
	*sls.State
	definition Definition
	args       any
	options    options
	// owed are the durable triggers to store before this step acts.
	owed []trigger
	// result is nil until the step has had its turn.
	result *result
	// running is nil unless the step was started beside others, and is closed once result is set.
	running chan struct{}
}

// prepare decodes every state, and reports all problems at once.
func (r *Registry) prepare(states []*sls.State) (map[*sls.State]*step, error) {
	steps := make(map[*sls.State]*step, len(states))
	var problems schema.Problems
	for _, state := range states {
		s, found := r.decode(state)
		steps[state] = s
		for _, problem := range found {
			// The states of one "names" list share their arguments, and so their problems.
			if !slices.Contains(problems, problem) {
				problems = append(problems, problem)
			}
		}
	}
	if len(problems) > 0 {
		return nil, refusal{problems}
	}
	for _, state := range states {
		link(steps[state], steps)
	}
	return steps, nil
}

func (r *Registry) decode(state *sls.State) (*step, schema.Problems) {
	function := state.Module + "." + state.Function
	definition, ok := r.states[function]
	if !ok {
		known := slices.Sorted(maps.Keys(r.states))
		return nil, locate(state, fmt.Errorf("unknown state function %.80q%s", function, schema.Hint(function, known)))
	}
	s := &step{State: state, definition: definition, args: definition.newArgs()}
	own, common := value.NewDict(), value.NewDict()
	for key, v := range state.Args.All() {
		name, _ := key.(string)
		switch {
		case slices.Contains(optionNames(), name) && !definition.takes(name):
			common.SetAt(key, v, state.Args.Origin(key))
		case name != "name" || definition.takes(name):
			own.SetAt(key, v, state.Args.Origin(key))
		}
	}
	gatherVariables(own, definition)
	problems := locate(state, schema.Decode(own, s.args))
	if calls, ok := s.args.(*moduleArgs); ok && len(problems) == 0 {
		problems = locate(state, calls.resolve(r))
	}
	problems = append(problems, locate(state, findSlots(state.Args))...)
	if common.Len() > 0 {
		problems = append(problems, locate(state, schema.Decode(common, &s.options))...)
		problems = append(problems, locate(state, s.options.checkFunctions(r))...)
	}
	for _, requisite := range state.Requisites {
		if requisite.Kind == "listen" && !definition.reacts {
			problems = append(problems, schema.Problem{
				At: requisite.At, Key: state.ID, Message: function + " has no reaction, so it cannot listen; use onchanges",
			})
		}
	}
	return s, problems
}

// checkMinion finds the states that ask what this minion cannot do.
func checkMinion(env *Env, order []*sls.State, steps map[*sls.State]*step) error {
	var problems schema.Problems
	for _, state := range order {
		if args, ok := steps[state].args.(interface{ Supported(*Env) error }); ok {
			problems = append(problems, locate(state, args.Supported(env))...)
		}
	}
	if len(problems) > 0 {
		return refusal{problems}
	}
	return nil
}

// locate ties the problems in err to a state.
func locate(state *sls.State, err error) schema.Problems {
	if err == nil {
		return nil
	}
	var problems schema.Problems
	if !errors.As(err, &problems) {
		problems = schema.Problems{{Message: err.Error()}}
	}
	for i := range problems {
		problem := &problems[i]
		if problem.At.File == "" {
			problem.At = state.At
		}
		if problem.Key == "" {
			problem.Key = state.ID
		} else {
			problem.Key = state.ID + ":" + problem.Key
		}
	}
	return problems
}

// link tells the targets of a durable step's requisites what they owe it.
func link(s *step, steps map[*sls.State]*step) {
	if !s.definition.durable {
		return
	}
	for _, requisite := range s.Requisites {
		kind := strings.TrimSuffix(requisite.Kind, "_any")
		if kind != "watch" && kind != "onchanges" && kind != "listen" {
			continue
		}
		for _, target := range requisite.Targets {
			steps[target].owed = append(steps[target].owed, s.trigger(kind))
		}
	}
}

// trigger names the reaction that s owes through one kind of requisite.
func (s *step) trigger(kind string) trigger {
	return trigger(kind + ":" + s.Key())
}
