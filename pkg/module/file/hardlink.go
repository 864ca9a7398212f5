package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type hardlinkArgs struct {
	pathArgs
	Target   string       `arg:"target,required" doc:"The absolute path of the file."`
	Force    bool         `arg:"force" doc:"Replace a file that has no other name."`
	MakeDirs bool         `arg:"makedirs" doc:"Create missing parents."`
	User     string       `arg:"user" doc:"The owner of those parents."`
	Group    string       `arg:"group" doc:"Their group."`
	DirMode  *schema.Mode `arg:"dir_mode" doc:"Their mode."`
}

func hardlink(_ context.Context, _ *state.Env, a *hardlinkArgs) (*state.Plan, error) {
	target, targetErr := lstat(a.Target)
	present, presentErr := lstat(a.Name)
	parents, err := hostfile.Resolve(a.DirMode, a.User, a.Group)
	switch err = cmp.Or(targetErr, presentErr, err); {
	case err != nil:
	case target == nil:
		err = state.Missing("the target %s does not exist", a.Target)
	case target.IsDir() || present != nil && present.IsDir():
		err = errors.New("a directory cannot be part of a hard link")
	case present == nil:
		err = hostfile.RequireParent(a.Name, a.MakeDirs)
	case os.SameFile(target, present):
		return state.Unchanged("%s is a hard link to %s", a.Name, a.Target), nil
	case !a.Force && present.Sys().(*syscall.Stat_t).Nlink < 2:
		err = fmt.Errorf("%s exists and is no hard link; set force to replace it", a.Name)
	}
	if err != nil {
		return nil, err
	}
	return &state.Plan{
		Comment: "Linked " + a.Name + " to " + a.Target,
		Changes: value.DictOf("new", a.Name),
		Apply: func(context.Context) error {
			return install(filepath.Clean(a.Name), parents, func(staged string) error { return os.Link(a.Target, staged) })
		},
	}, nil
}
