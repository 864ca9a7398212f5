package file

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type symlinkArgs struct {
	Name   string `arg:"name,required" doc:"The absolute path of the link."`
	Target string `arg:"target,required" doc:"What it points to; this need not exist."`
	owner
	Force    bool         `arg:"force" doc:"Remove a file or directory that is in the way."`
	MakeDirs bool         `arg:"makedirs" doc:"Create missing parents."`
	Mode     *schema.Mode `arg:"mode" doc:"The mode of those parents."`
	Backup   string       `arg:"backupname" doc:"Move what is in the way to this path, or to this name beside it."`
	Inherit  bool         `arg:"inherit_user_and_group" doc:"Without user or group, take the folder's."`
	Atomic   bool         `arg:"atomic" doc:"A link or a file is always replaced atomically."`
}

func (a *symlinkArgs) path() *string { return &a.Name }

func (a *symlinkArgs) attributes(path string) (hostfile.Attributes, error) {
	o := a.owner
	if folder, err := os.Stat(filepath.Dir(path)); a.Inherit && err == nil {
		uid, gid := hostfile.AttributesOf(folder).Owner()
		o = owner{cmp.Or(o.User, strconv.Itoa(uid)), cmp.Or(o.Group, strconv.Itoa(gid))}
	}
	return hostfile.Resolve(hostfile.Searchable(a.Mode), o.User, o.Group)
}

func symlink(_ context.Context, _ *state.Env, a *symlinkArgs) (*state.Plan, error) {
	path := filepath.Clean(a.Name)
	info, err := lstat(path)
	if err != nil {
		return nil, err
	}
	wanted, err := a.attributes(path)
	if err != nil {
		return nil, err
	}
	makeRoom := func(context.Context) error { return nil }
	switch {
	case info == nil:
		err = hostfile.RequireParent(path, a.MakeDirs)
	case info.Mode()&fs.ModeSymlink != 0:
		if target, err := os.Readlink(path); err == nil && target == a.Target {
			var b batch
			b.attributes(path, info, wanted)
			return b.plan("Symlink " + a.Name), nil
		}
	case a.Backup != "":
		makeRoom, err = moveAside(path, a.Backup, a.Force)
	case !a.Force:
		err = fmt.Errorf("%s exists and is not a symbolic link; set backupname to move it, or force to replace it", a.Name)
	}
	if err != nil {
		return nil, err
	}
	return &state.Plan{
		Comment: fmt.Sprintf("Symlink %s points to %s", a.Name, a.Target),
		Changes: value.DictOf("new", a.Name, "target", a.Target),
		Apply: inOrder(makeRoom, func(context.Context) error {
			return install(path, wanted, func(staged string) error {
				if err := os.Symlink(a.Target, staged); err != nil {
					return err
				}
				return wanted.Set(staged)
			})
		}),
	}, nil
}
