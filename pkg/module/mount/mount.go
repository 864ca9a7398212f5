// Package mount holds the states that mount file systems.
package mount

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/moby/sys/mountinfo"

	"github.com/hakube/hakube/pkg/module/internal/conffile"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/mounts"
	"github.com/hakube/hakube/pkg/module/internal/proc"
	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

const systemTable = "/etc/fstab"

// kernel is what is mounted, and the programs that change it.
type kernel struct {
	at  func(folder string) (*mountinfo.Info, error)
	run func(ctx context.Context, user, program string, args ...string) error
}

// Module gives the mount states and functions.
func Module() state.Module { return kernel{mounts.At, run}.module() }

func (k kernel) module() state.Module {
	return state.Module{
		States: []state.Definition{
			state.DefineWatcher("mount.mounted", "Keep a file system mounted and in the fstab, and remount it when something watched changes.", k.mounted),
			state.Define("mount.unmounted", "Keep a folder from being a mount point.", k.unmounted),
		},
		Functions: []state.Function{state.Query("mount.is_mounted", "Tell whether a folder is a mount point.", k.isMounted)},
	}
}

func run(ctx context.Context, user, program string, args ...string) error {
	path := tool.Find("/", program)
	if path == "" {
		return fmt.Errorf("this machine has no program %s", program)
	}
	_, err := proc.Output(ctx, proc.Command{Args: append([]string{path}, args...), User: user})
	return err
}

type pointArgs struct {
	Name string `arg:"name,required" doc:"The mount point."`
}

func (k kernel) isMounted(_ context.Context, _ *state.Env, args *pointArgs) (value.Value, error) {
	if err := hostfile.Absolute(args.Name); err != nil {
		return nil, err
	}
	live, err := k.at(args.Name)
	return live != nil, err
}

// placeArgs are common to both states.
type placeArgs struct {
	pointArgs
	Config string `arg:"config" default:"/etc/fstab" doc:"The fstab."`
	User   string `arg:"user" doc:"The account that runs mount and umount."`
}

// Validate checks the paths.
func (a *placeArgs) Validate() error {
	return errors.Join(hostfile.Absolute(a.Name), hostfile.Absolute(a.Config))
}

func (a *placeArgs) point() string { return filepath.Clean(a.Name) }

// save writes a changed fstab.
func (a *placeArgs) save(ctx context.Context, edit conffile.Edit) error {
	if err := edit.Apply(ctx); err != nil || a.Config != systemTable {
		return err
	}
	return mounts.TellSystemd(ctx)
}

// steps is a plan in the making.
type steps struct {
	state.Plan
	list []step
}

type step struct {
	key    string
	change value.Value
	do     func(context.Context) error
}

func (s *steps) add(comment, key string, change value.Value, do func(context.Context) error) {
	if s.list = append(s.list, step{key, change, do}); len(s.list) == 1 {
		s.Changes, s.Comment, s.Apply = value.NewDict(), comment, s.apply
	} else {
		s.Comment += ", and " + comment
	}
	s.Changes.Set(key, change)
}

// apply reports what it did before a failure, such as the first half of a new mount.
func (s *steps) apply(ctx context.Context) error {
	s.Changes = value.NewDict()
	for _, step := range s.list {
		if err := step.do(ctx); err != nil {
			return err
		}
		s.Changes.Set(step.key, step.change)
	}
	return nil
}
