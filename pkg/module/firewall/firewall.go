// Package firewall closes a node to all but the traffic that its roles need,
// with an nftables table of our own or through firewalld.
package firewall

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/hakube/hakube/pkg/internal/opening"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module gives the firewall states.
func Module() state.Module {
	return state.Module{States: []state.Definition{
		state.Define("firewall.configured", "Let in only what is listed, and what any machine needs. Where firewalld runs, open that in firewalld.", configured),
		state.Define("firewall.absent", "Remove all that firewall.configured set up.", absent),
	}}
}

type fileArgs struct {
	Name string `arg:"name,required" doc:"The file that keeps the table, for nft -f at boot."`
}

// Validate checks the path.
func (a *fileArgs) Validate() error { return hostfile.Absolute(a.Name) }

type configuredArgs struct {
	fileArgs
	Open map[string][]opening.Opening `arg:"open" doc:"By purpose, what to let in, each as in \"9100/tcp from nodes\"."`
}

func configured(ctx context.Context, env *state.Env, args *configuredArgs) (*state.Plan, error) {
	saved, err := os.ReadFile(args.Name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r, err := derive(env.Cluster, env.ID, args.Open, masterPorts("/", string(saved)))
	if err != nil {
		return nil, err
	}
	w := work{changes: value.NewDict()}
	delegated, err := firewalldRuns(ctx)
	if err != nil {
		return nil, err
	}
	// The table comes first: its file is what tells that there is anything to undo.
	err = w.loadTable(ctx, env, args.Name, r.script(delegated))
	if err == nil && delegated {
		err = w.tellFirewalld(ctx, env, r)
	} else if err == nil {
		err = w.leaveFirewalld(ctx, false)
	}
	return w.plan("configure the firewall", "the firewall is already configured"), err
}

func absent(ctx context.Context, _ *state.Env, args *fileArgs) (*state.Plan, error) {
	w := work{changes: value.NewDict()}
	running, err := firewalldRuns(ctx)
	if err == nil {
		err = errors.Join(w.leaveFirewalld(ctx, running), w.dropTable(ctx, args.Name))
	}
	return w.plan("remove the firewall", "hakube has no firewall here"), err
}

// work gathers the steps of a plan.
type work struct {
	changes *value.Dict
	steps   []func(context.Context) error
}

func (w *work) add(subject string, change value.Value, step func(context.Context) error) {
	w.changes.Set(subject, change)
	w.steps = append(w.steps, func(ctx context.Context) error {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%s: %w", subject, err)
		}
		return nil
	})
}

func (w *work) remove(path string) {
	if _, err := os.Lstat(path); err == nil {
		w.add(path, "removed", func(context.Context) error { return os.Remove(path) })
	}
}

func (w *work) plan(comment, unchanged string) *state.Plan {
	if len(w.steps) == 0 {
		return state.Unchanged("%s", unchanged)
	}
	return &state.Plan{Comment: comment, Changes: w.changes, Apply: func(ctx context.Context) error {
		for _, step := range w.steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	}}
}
