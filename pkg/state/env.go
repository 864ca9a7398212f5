// Package state runs compiled SLS states on a minion, and defines what a module is.
//
// A state only plans: it compares the machine with what is wanted and returns the difference with an action.
// The runner alone decides whether to act, so test mode and a real run share one comparison.
package state

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"github.com/hakube/hakube/pkg/grains"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/uplink"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Env is what a state or function knows of the minion that it runs on. Modules only read it.
type Env struct {
	ID     string
	Grains *value.Dict
	Pillar *value.Dict
	// Host is where Grains came from, and is always current.
	Host *grains.Host
	// Tree holds the SLS files and what salt:// names; nil when there is none.
	Tree fs.FS
	// Test forces test mode on every state run.
	Test bool
	// DataDir is the minion's own folder; "" when there is none.
	DataDir string
	// Master is nil under --local.
	Master uplink.Master
	// Cluster is nil until a cluster is planned.
	Cluster *hakubev1.ClusterMap
	// AfterJob defers work, such as a restart of the minion itself, until the job's result is stored.
	AfterJob func(func(context.Context) error)
	// Unrecorded marks a call whose result is only printed, to a caller that may itself be part of a job.
	Unrecorded bool
	// Queued, if set, is called when a state run has to wait for that of another process.
	Queued func()
	// Registry is set by Registry.Call.
	Registry *Registry
	// State is the state being planned; nil outside a state run.
	State *sls.State
	// Umask is that state's umask argument, if it has one.
	Umask *schema.Mode

	memo     *sync.Map
	finished *finished
	redactor func() *pillar.Redactor
	// nested marks calls made by a template or a guard, which must not start a state run of their own.
	nested bool
	// acting marks the calls of module.run, which are nested but are never made in test mode.
	acting bool
}

// Nested tells whether the caller is a template, a guard or a state's plan, which also run in test mode.
func (e *Env) Nested() bool { return e.nested && !e.acting }

// Memo holds what modules remember for the length of one call, such as a state run.
func (e *Env) Memo() *sync.Map {
	if e.memo == nil {
		return new(sync.Map)
	}
	return e.memo
}

// Redactor masks the secrets of this minion's pillar.
func (e *Env) Redactor() *pillar.Redactor {
	if e.redactor != nil {
		return e.redactor()
	}
	return pillar.NewRedactor(e.Pillar)
}

// Renderer renders templates with this minion's grains and pillar. Their salt[...] calls run under ctx.
func (e *Env) Renderer(ctx context.Context) *sls.Renderer {
	renderer := &sls.Renderer{Tree: e.Tree, ID: e.ID, Grains: e.Grains, Pillar: e.Pillar, Test: e.Test}
	if e.Tree == nil {
		renderer.Tree = noFiles{}
	}
	if e.Registry != nil {
		renderer.Cache = &e.Registry.templates
		renderer.Has = func(name string) bool {
			_, ok := e.Registry.functions[name]
			return ok
		}
		renderer.Call = func(name string, args []value.Value, kwargs *value.Dict) (value.Value, error) {
			if _, ok := e.Registry.functions[name]; !ok {
				return nil, e.Registry.unknownFunction(name)
			}
			result, err := e.callNested(ctx, name, args, kwargs)
			return result.Value, err
		}
	}
	return renderer
}

func (e *Env) callNested(ctx context.Context, name string, args []value.Value, kwargs *value.Dict) (Return, error) {
	inner := *e
	inner.nested, inner.acting = true, false
	result, err := e.Registry.dispatch(ctx, &inner, name, args, kwargs)
	if errors.Is(err, ErrFailed) {
		return Return{Value: result}, nil
	}
	return Return{Value: result, OK: err == nil}, err
}

// guardSecrets makes Redactor know the secrets of these pillars. It is built on first use: most calls need none.
func (e *Env) guardSecrets(pillars ...*value.Dict) {
	e.redactor = sync.OnceValue(func() *pillar.Redactor { return pillar.NewRedactor(pillars...) })
}

type noFiles struct{}

func (noFiles) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// withFreshGrains looks at the machine again. Roles stay, since they are the master's.
func (e *Env) withFreshGrains() *Env {
	if e.Host == nil {
		return e
	}
	fresh := *e
	fresh.Grains = e.Host.Collect(e.ID)
	if roles, ok := e.Grains.Get("roles"); ok && e.Master != nil {
		fresh.Grains.Set("roles", roles)
	}
	return &fresh
}
