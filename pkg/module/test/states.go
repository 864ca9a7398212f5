package test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

func states() []state.Definition {
	return []state.Definition{
		state.DefineWatcher("test.nop", "Do nothing, whatever the arguments.",
			func(_ context.Context, _ *state.Env, _ *nopArgs, triggered bool) (*state.Plan, error) {
				return pretend(true, false, triggered, "")
			}),
		fixed("test.succeed_without_changes", "Succeed.", true, false),
		fixed("test.succeed_with_changes", "Succeed, and pretend to change something.", true, true),
		fixed("test.fail_without_changes", "Fail.", false, false),
		fixed("test.fail_with_changes", "Fail, and pretend to change something.", false, true),
		state.DefineWatcher("test.configurable_test_state", "Give the result that the arguments ask for.",
			func(_ context.Context, _ *state.Env, a *configurableArgs, triggered bool) (*state.Plan, error) {
				return pretend(a.Result, a.Changes, triggered, a.Comment)
			}),
		state.Define("test.show_notification", "Show a text as the comment.",
			func(_ context.Context, _ *state.Env, a *echoArgs) (*state.Plan, error) {
				return &state.Plan{Comment: a.Text}, nil
			}),
		state.Define("test.check_pillar", "Fail unless pillar keys are present, with values of the right kinds.", checkPillar),
	}
}

type nopArgs struct {
	Any *value.Dict `arg:",extra"`
}

type commentArgs struct {
	Comment string `arg:"comment" doc:"The comment."`
}

type configurableArgs struct {
	Changes bool `arg:"changes" default:"true" doc:"Whether to pretend to change something."`
	Result  bool `arg:"result" default:"true" doc:"Whether to succeed."`
	commentArgs
}

func fixed(name, doc string, succeed, change bool) state.Definition {
	return state.DefineWatcher(name, doc, func(_ context.Context, _ *state.Env, a *commentArgs, triggered bool) (*state.Plan, error) {
		return pretend(succeed, change, triggered, a.Comment)
	})
}

func pretend(succeed, change, triggered bool, comment string) (*state.Plan, error) {
	failure := errors.New(cmp.Or(comment, "Failure!"))
	plan := &state.Plan{Comment: cmp.Or(comment, "Success!")}
	switch {
	case !succeed && !change:
		return nil, failure
	case !succeed:
		plan.Comment = failure.Error()
		plan.Apply = func(context.Context) error {
			plan.Changes = value.DictOf("testing", "Something pretended to change")
			return failure
		}
		return plan, nil
	case change:
		plan.Changes = value.DictOf("testing", "Something pretended to change")
	case triggered:
		plan.Changes = value.DictOf("watch", "Something watched has changed")
	default:
		return plan, nil
	}
	plan.Apply = func(context.Context) error { return nil }
	return plan, nil
}

type pillarArgs struct {
	Present  []string `arg:"present" doc:"Keys, as a:b, that may hold anything."`
	Booleans []string `arg:"boolean" doc:"Keys that must hold true or false."`
	Integers []string `arg:"integer" doc:"Keys that must hold a whole number."`
	Strings  []string `arg:"string" doc:"Keys that must hold text."`
	Lists    []string `arg:"listing" doc:"Keys that must hold a list."`
	Mappings []string `arg:"dictionary" doc:"Keys that must hold a mapping."`
	Verbose  bool     `arg:"verbose" doc:"Name the keys that pass."`
}

func (a *pillarArgs) keys() []string {
	return slices.Concat(a.Present, a.Booleans, a.Integers, a.Strings, a.Lists, a.Mappings)
}

// Validate implements schema's check of a whole struct.
func (a *pillarArgs) Validate() error {
	if len(a.keys()) == 0 {
		return errors.New("give present, boolean, integer, string, listing or dictionary")
	}
	return nil
}

func checkPillar(_ context.Context, env *state.Env, a *pillarArgs) (*state.Plan, error) {
	missing := slices.DeleteFunc(a.keys(), func(key string) bool {
		_, found := value.Lookup(env.Pillar, key, ":")
		return found
	})
	var problems []error
	if len(missing) > 0 {
		problems = append(problems, fmt.Errorf("missing pillar keys: %s", strings.Join(missing, ", ")))
	}
	problems = append(problems,
		mistyped(env, a.Booleans, false), mistyped(env, a.Integers, int64(0)), mistyped(env, a.Strings, ""),
		mistyped(env, a.Lists, value.NewList()), mistyped(env, a.Mappings, value.NewDict()))
	if a.Verbose {
		return state.Unchanged("The pillar keys are present: %s", strings.Join(a.keys(), ", ")), errors.Join(problems...)
	}
	return state.Unchanged("The pillar keys are present"), errors.Join(problems...)
}

func mistyped[T any](env *state.Env, keys []string, sample T) (err error) {
	for _, key := range keys {
		v, found := value.Lookup(env.Pillar, key, ":")
		if _, fits := v.(T); found && !fits {
			err = errors.Join(err, fmt.Errorf("pillar key %s must be %s, not %s", key, value.Kind(sample), value.Kind(v)))
		}
	}
	return err
}
