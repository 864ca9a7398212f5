package state

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// Plan is the difference between the machine and what a state wants.
type Plan struct {
	// Comment says what is, or what Apply does. Test mode shows it after "Would change: ".
	Comment string
	// Changes is what Apply changes. A state has changed, and triggers others, if it is not empty afterwards.
	Changes *value.Dict
	// Apply is nil when all is already right. It may amend the other fields. If it fails without amending Changes,
	// they are taken not to have happened.
	Apply func(context.Context) error
	// KeepTrigger leaves a durable trigger pending although the state succeeds: the reaction was put off.
	KeepTrigger bool
}

// Unchanged is the plan of a state that is already right.
func Unchanged(format string, args ...any) *Plan {
	return &Plan{Comment: fmt.Sprintf(format, args...)}
}

// Dict builds a dict from alternating keys and values, as for Plan.Changes. An int becomes an int64.
func Dict(pairs ...value.Value) *value.Dict {
	d := value.NewDict()
	for pair := range slices.Chunk(pairs, 2) {
		if n, ok := pair[1].(int); ok {
			d.Set(pair[0], int64(n))
		} else {
			d.Set(pair[0], pair[1])
		}
	}
	return d
}

// Missing is the error of a plan that lacks something which an earlier state may create: a folder, a user, a unit.
// In test mode, where earlier states have not acted, such a state "would run" and does not fail.
// Any error that matches fs.ErrNotExist or exec.ErrNotFound counts alike.
func Missing(format string, args ...any) error {
	return missingError(fmt.Sprintf(format, args...))
}

type missingError string

func (e missingError) Error() string        { return string(e) }
func (e missingError) Is(target error) bool { return target == fs.ErrNotExist }

// Definition is one state function, such as file.managed.
type Definition struct {
	signature func() schema.Signature
	name      string
	newArgs   func() any
	plan      func(ctx context.Context, env *Env, args any, triggered bool) (*Plan, error)
	reacts    bool
	durable   bool
}

// Define declares a state function whose arguments are the fields of A, tagged as package schema describes.
// plan must change nothing, args included: it may be called several times.
// If A has a method "Supported(*Env) error", an error from it refuses the run before any state.
func Define[A any](name, doc string, plan func(ctx context.Context, env *Env, args *A) (*Plan, error)) Definition {
	d := DefineWatcher(name, doc, func(ctx context.Context, env *Env, args *A, _ bool) (*Plan, error) {
		return plan(ctx, env, args)
	})
	d.reacts = false
	return d
}

// DefineWatcher declares a state function that reacts to watch and listen.
// triggered tells it that something it watches has changed.
func DefineWatcher[A any](
	name, doc string, plan func(ctx context.Context, env *Env, args *A, triggered bool) (*Plan, error),
) Definition {
	return Definition{
		name:      name,
		signature: describe[A](name, doc, false),
		newArgs:   func() any { return new(A) },
		plan: func(ctx context.Context, env *Env, args any, triggered bool) (*Plan, error) {
			return plan(ctx, env, args.(*A), triggered)
		},
		reacts: true,
	}
}

// Durable makes a trigger outlive the run. It is written under Env.DataDir before a state that this one names in
// watch, listen or onchanges acts, and cleared only when this state has succeeded.
func (d Definition) Durable() Definition {
	d.durable = true
	return d
}

func (d Definition) takes(argument string) bool {
	return slices.ContainsFunc(d.signature().Args, func(a schema.Arg) bool { return a.Name == argument })
}
