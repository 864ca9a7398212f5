package state

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// ErrFailed is returned by a function together with its value, and delivers that value with Return.OK false.
var ErrFailed = errors.New("the function reported a failure")

// ExitError is ErrFailed with the exit status of the command that failed.
type ExitError int

func (e ExitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }
func (ExitError) Unwrap() error   { return ErrFailed }

// Function is one execution function, such as cmd.run.
type Function struct {
	signature func() schema.Signature
	name      string
	newArgs   func() any
	run       func(ctx context.Context, env *Env, args []value.Value, kwargs *value.Dict) (value.Value, error)
}

// Query declares a function that changes nothing. Its arguments are the fields of A.
func Query[A any](name, doc string, run func(ctx context.Context, env *Env, args *A) (value.Value, error)) Function {
	f := Action(name, doc, run)
	f.signature = describe[A](name, doc, true)
	return f
}

// Action declares a function that may change the machine. Its arguments are the fields of A.
func Action[A any](name, doc string, run func(ctx context.Context, env *Env, args *A) (value.Value, error)) Function {
	return Function{
		name:      name,
		signature: describe[A](name, doc, false),
		newArgs:   func() any { return new(A) },
		run: func(ctx context.Context, env *Env, args []value.Value, kwargs *value.Dict) (value.Value, error) {
			decoded := new(A)
			if err := schema.DecodeCall(args, kwargs, decoded); err != nil {
				return nil, refusal{fmt.Errorf("%s: %w", name, err)}
			}
			return run(ctx, env, decoded)
		},
	}
}

// HeldInTests makes a function do nothing, and return null, when a template calls it in a test run.
func (f Function) HeldInTests() Function {
	run := f.run
	f.run = func(ctx context.Context, env *Env, args []value.Value, kwargs *value.Dict) (value.Value, error) {
		if !env.Test {
			return run(ctx, env, args, kwargs)
		} else if err := schema.DecodeCall(args, kwargs, f.newArgs()); err != nil {
			return nil, refusal{fmt.Errorf("%s: %w", f.name, err)}
		}
		return nil, nil
	}
	return f
}

// describe puts off the reflection, so that starting a command does not pay for every module.
func describe[A any](name, doc string, readOnly bool) func() schema.Signature {
	return sync.OnceValue(func() schema.Signature {
		signature := schema.Describe(name, doc, new(A))
		signature.ReadOnly = readOnly
		return signature
	})
}

// Refused reports whether an error of Registry.Call is bad input, such as an unknown function, a wrong argument or
// a broken SLS file, for which nothing was done.
func Refused(err error) bool {
	return errors.As(err, new(refusal))
}

type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }
