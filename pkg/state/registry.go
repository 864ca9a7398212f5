package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

// Module is a group of states and functions.
type Module struct {
	States    []Definition
	Functions []Function
}

// Registry holds all that a minion can do. It is safe for concurrent use; its state runs take turns.
type Registry struct {
	states    map[string]Definition
	functions map[string]Function
	builtins  func() []schema.Signature
	templates jinja.Cache
	turn      chan struct{}
}

// Return is the outcome of a function that ran.
type Return struct {
	Value value.Value
	// OK is false when a state failed, or a command exited with a status other than 0.
	OK bool
	// Exit is the status of the command that failed, if one did.
	Exit int
}

// NewRegistry joins modules with module.run and the state.* and sys.* functions. It panics if a name is declared twice.
func NewRegistry(modules ...Module) *Registry {
	r := &Registry{
		states:    map[string]Definition{},
		functions: map[string]Function{},
		builtins:  sync.OnceValue(sls.Builtins),
		turn:      make(chan struct{}, 1),
	}
	for _, m := range slices.Concat(modules, []Module{applyModule(), showModule(), moduleModule(), sysModule()}) {
		for _, d := range m.States {
			declare(r.states, d.name, d)
		}
		for _, f := range m.Functions {
			declare(r.functions, f.name, f)
		}
	}
	return r
}

func declare[T any](table map[string]T, name string, entry T) {
	if _, taken := table[name]; taken {
		panic(name + " is declared twice")
	}
	table[name] = entry
}

// Signatures describes every function, those built into the language included, sorted by name.
func (r *Registry) Signatures() []schema.Signature {
	var all []schema.Signature
	for _, f := range r.functions {
		all = append(all, f.signature())
	}
	for _, builtin := range r.builtins() {
		if _, replaced := r.functions[builtin.Name]; !replaced {
			all = append(all, builtin)
		}
	}
	slices.SortFunc(all, func(a, b schema.Signature) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// StateSignatures describes every state function, sorted by name.
func (r *Registry) StateSignatures() []schema.Signature {
	var all []schema.Signature
	for _, name := range slices.Sorted(maps.Keys(r.states)) {
		all = append(all, r.states[name].signature())
	}
	return all
}

// ReadOnly reports whether a function is known to change nothing.
func (r *Registry) ReadOnly(function string) bool {
	signature, ok := r.signature(function)
	return ok && signature.ReadOnly
}

func (r *Registry) signature(function string) (schema.Signature, bool) {
	if f, ok := r.functions[function]; ok {
		return f.signature(), true
	}
	for _, builtin := range r.builtins() {
		if builtin.Name == function {
			return builtin, true
		}
	}
	return schema.Signature{}, false
}

// Call runs a function and leaves env as it is. Errors, and the results of states, come with secrets masked.
// A state run that ctx cuts short is no error: it returns what was done, and fails the states that were left.
func (r *Registry) Call(
	ctx context.Context, env *Env, function string, args []value.Value, kwargs *value.Dict,
) (Return, error) {
	own := *env
	own.Registry, own.memo = r, new(sync.Map)
	own.guardSecrets(own.Pillar)
	result, err := r.dispatch(ctx, &own, function, args, kwargs)
	switch {
	case errors.Is(err, ErrFailed):
		status, _ := errors.AsType[ExitError](err)
		return Return{Value: result, Exit: int(status)}, nil
	case err != nil:
		return Return{}, redactedError{text: own.Redactor().Text(err.Error()), cause: err}
	}
	return Return{Value: result, OK: true}, nil
}

func (r *Registry) dispatch(
	ctx context.Context, env *Env, function string, args []value.Value, kwargs *value.Dict,
) (result value.Value, err error) {
	defer survivePanic(function, &err)
	if f, ok := r.functions[function]; ok {
		return f.run(ctx, env, args, kwargs)
	}
	if _, ok := r.signature(function); !ok {
		return nil, refusal{r.unknownFunction(function)}
	}
	if result, err = env.Renderer(ctx).Builtin(function, args, kwargs); err != nil {
		return nil, refusal{err}
	}
	return result, nil
}

// checkCall finds what is wrong with a call, without making it.
func (r *Registry) checkCall(function string, args []value.Value, kwargs *value.Dict) error {
	if f, ok := r.functions[function]; ok {
		return schema.DecodeCall(args, kwargs, f.newArgs())
	}
	signature, ok := r.signature(function)
	if !ok {
		return r.unknownFunction(function)
	}
	return signature.Check(args, kwargs)
}

func (r *Registry) unknownFunction(name string) error {
	return fmt.Errorf("%w %.80q%s", sls.ErrNoFunction, name, schema.Hint(name, names(r.Signatures())))
}

func names(signatures []schema.Signature) []string {
	all := make([]string, len(signatures))
	for i, signature := range signatures {
		all[i] = signature.Name
	}
	return all
}

// survivePanic, when deferred, turns a module's panic into an error.
func survivePanic(name string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error in %s: %v", name, cause)
	}
}

type redactedError struct {
	text  string
	cause error
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }
