package hkminion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/grains"
	"github.com/hakube/hakube/pkg/internal/cliflags"
	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/report"
	"github.com/hakube/hakube/pkg/minion"
	"github.com/hakube/hakube/pkg/module"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/tree"
	"github.com/hakube/hakube/pkg/value"
)

const heapFloor = 16 << 20

type callFlags struct {
	configFlags
	local       bool
	passthrough bool
	fileRoots   []string
	pillarRoots []string
}

func newCall(global *cliflags.Global) *cobra.Command {
	f := callFlags{configFlags: configFlags{Global: global}}
	cmd := &cobra.Command{
		Use:   "call [flags] FUNCTION [ARG]... [KEY=VALUE]...",
		Short: "Run one function on this machine",
		Example: "  hkminion call --local --file-root ./states state.apply web test=True\n" +
			"  hkminion call --local sys.doc cmd.run",
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.local, "local", false, "use no master")
	flags.StringArrayVar(&f.fileRoots, "file-root", nil, "a `folder` of states; of several, the first that has a file wins")
	flags.StringArrayVar(&f.pillarRoots, "pillar-root", nil, "a `folder` of pillar files; may be repeated")
	flags.BoolVar(&f.passthrough, "retcode-passthrough", false, "exit as Salt does: with a failed command's status, 2 if a state failed, 1 for bad input")
	f.register(flags)
	return cmd
}

func (f *callFlags) run(cmd *cobra.Command, words []string) error {
	// Untouched, this takes no memory. It puts off the first collection of garbage until a small run is over.
	defer runtime.KeepAlive(make([]byte, heapFloor))
	args, kwargs, err := sls.ParseArgs(words[1:])
	if err != nil {
		return exit.Usage(err)
	}
	env, release, err := f.env(cmd.Context(), words[0])
	if err != nil {
		return err
	}
	defer release()
	env.Queued = func() { cmd.PrintErrln("waiting for another state run on this machine to finish") }
	var afterwards []func(context.Context) error
	env.Unrecorded, env.AfterJob = true, func(work func(context.Context) error) { afterwards = append(afterwards, work) }
	result, err := module.All().Call(cmd.Context(), env, words[0], args, kwargs)
	if state.Refused(err) && !f.passthrough {
		return exit.Usage(err)
	} else if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	err = f.Print(out, value.DictOf("local", result.Value), func() { report.Return(out, "local", result.Value) })
	for _, work := range afterwards {
		err = errors.Join(err, work(cmd.Context()))
	}
	if err != nil || result.OK {
		return err
	}
	if f.passthrough {
		const statesFailed = 2
		if strings.HasPrefix(words[0], "state.") {
			return exit.Status(statesFailed, nil)
		}
		return exit.Status(cmp.Or(result.Exit, exit.Failed), nil)
	}
	return exit.Status(exit.Failed, nil)
}

func (f *callFlags) env(ctx context.Context, function string) (env *state.Env, release func(), err error) {
	config, err := f.load()
	if err != nil {
		return nil, nil, err
	}
	if f.local {
		env, err = f.localEnv(config)
		return env, func() {}, exit.Usage(err)
	}
	if len(f.fileRoots)+len(f.pillarRoots) > 0 || f.given.ID != "" {
		return nil, nil, exit.Usage(errors.New("--file-root, --pillar-root and --id need --local"))
	}
	if env, release, err = minion.Attach(ctx, config, function); refusal.IsBadInput(err) {
		err = exit.Usage(err)
	}
	return env, release, err
}

func (f *callFlags) localEnv(config minion.Config) (*state.Env, error) {
	env := &state.Env{ID: config.ID}
	var err error
	if env.ID == "" {
		if env.ID, err = os.Hostname(); err != nil {
			return nil, err
		}
	}
	// A call without a master leaves no folder behind, but does queue behind a minion that has one.
	if info, err := os.Stat(f.DataDir); err == nil && info.IsDir() {
		env.DataDir = f.DataDir
	}
	env.Host = grains.NewHost(env.DataDir, config.Grains)
	env.Grains = env.Host.Collect(env.ID)
	if env.Tree, err = tree.Roots(f.fileRoots); err != nil {
		return nil, fmt.Errorf("--file-root: %w", err)
	}
	var source pillar.Source
	if source.Tree, err = tree.Roots(f.pillarRoots); err != nil {
		return nil, fmt.Errorf("--pillar-root: %w", err)
	}
	if env.Pillar, err = source.Render(env.ID, env.Grains); err != nil {
		return nil, fmt.Errorf("pillar: %w", err)
	}
	return env, nil
}
