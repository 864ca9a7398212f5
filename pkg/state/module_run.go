package state

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

func moduleModule() Module {
	wait := func(ctx context.Context, env *Env, a *moduleArgs, triggered bool) (*Plan, error) {
		if !triggered {
			return Unchanged("Nothing that the state watches has changed"), nil
		}
		return runModule(ctx, env, a, triggered)
	}
	return Module{States: []Definition{
		DefineWatcher("module.run", "Call functions: each is a key with a list of arguments, or else name is the one function.", runModule),
		DefineWatcher("module.wait", "Do as module.run does when something watched has changed.", wait).Durable(),
		DefineWatcher("module.watch", "Another name for module.wait.", wait).Durable(),
	}}
}

type moduleArgs struct {
	Name string      `arg:"name,required" doc:"The function, if no key is one. The other keys are then its arguments, with m_name for name."`
	Rest *value.Dict `arg:",extra" doc:"A function, with its arguments as a list; or an argument of name."`

	calls []moduleCall
}

type moduleCall struct {
	functionCall
	// key is where the result goes in the state's changes.
	key string
}

// resolve finds the calls in either of Salt's two syntaxes, and checks them.
func (a *moduleArgs) resolve(r *Registry) error {
	var problems schema.Problems
	for key, v := range a.Rest.All() {
		if name := value.Str(key); strings.Contains(name, ".") {
			call, err := listedCall(name, v)
			if err == nil {
				err = call.check(r)
			}
			if a.calls = append(a.calls, call); err != nil {
				problems = append(problems, schema.Problem{At: a.Rest.Origin(key), Key: name, Message: err.Error()})
			}
		}
	}
	if len(a.calls) == 0 {
		a.calls = []moduleCall{namedCall(a.Name, a.Rest)}
		return a.calls[0].check(r)
	}
	for _, key := range a.Rest.Keys() {
		if name := value.Str(key); !strings.Contains(name, ".") {
			problems = append(problems, schema.Problem{
				At: a.Rest.Origin(key), Key: name, Message: "is not a function; list arguments beneath their function",
			})
		}
	}
	return problems.Err()
}

// listedCall reads "function: [ARG, {KEY: VALUE}]". A suffix after ":" lets a function be named twice.
func listedCall(key string, arguments value.Value) (moduleCall, error) {
	call := moduleCall{key: key}
	call.Function, _, _ = strings.Cut(key, ":")
	call.Kwargs = value.NewDict()
	switch arguments := arguments.(type) {
	case nil:
	case *value.Dict:
		call.Kwargs = arguments
	case *value.List:
		for _, item := range arguments.Items {
			if named, ok := item.(*value.Dict); ok {
				value.Merge(call.Kwargs, named)
			} else {
				call.Args = append(call.Args, item)
			}
		}
	default:
		return call, errors.New("must be a list of arguments")
	}
	return call, nil
}

func namedCall(function string, arguments *value.Dict) moduleCall {
	call := moduleCall{functionCall{Function: function, Kwargs: value.NewDict()}, "ret"}
	for key, v := range arguments.All() {
		switch more, isDict := v.(*value.Dict); {
		case key == "kwargs" && isDict:
			value.Merge(call.Kwargs, more)
		case key == "m_name" || key == "m_names" || key == "m_fun" || key == "m_state" || key == "m_saltenv":
			call.Kwargs.SetAt(strings.TrimPrefix(value.Str(key), "m_"), v, arguments.Origin(key))
		default:
			call.Kwargs.SetAt(key, v, arguments.Origin(key))
		}
	}
	return call
}

func (c *moduleCall) check(r *Registry) error {
	if strings.HasPrefix(c.Function, "state.") {
		return errors.New("state functions cannot be called from within a state run; use include")
	}
	return r.checkCall(c.Function, c.Args, c.Kwargs)
}

func runModule(_ context.Context, env *Env, a *moduleArgs, _ bool) (*Plan, error) {
	var called []string
	for _, call := range a.calls {
		called = append(called, call.Function)
	}
	plan := &Plan{Comment: "Function " + strings.Join(called, ", ") + " executed"}
	plan.Apply = func(ctx context.Context) error {
		plan.Changes = value.NewDict()
		var failures []error
		for _, call := range a.calls {
			inner := *env
			inner.acting = true
			result, err := env.Registry.dispatch(ctx, &inner, call.Function, call.Args, call.Kwargs)
			// As in Salt, a command that returns only its output is not judged by its exit status.
			if _, exited := errors.AsType[ExitError](err); err == nil || exited {
				plan.Changes.Set(call.key, result)
				if err = nil; reportsFailure(result) {
					err = ErrFailed
				}
			}
			if err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", call.Function, err))
			}
		}
		return errors.Join(failures...)
	}
	return plan, nil
}

func reportsFailure(result value.Value) bool {
	fields, _ := result.(*value.Dict)
	code, _ := fields.Get("retcode")
	verdict, _ := fields.Get("result")
	return result == false || verdict == false || value.Truthy(code)
}
