package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type renameArgs struct {
	Name     string `arg:"name,required" doc:"The absolute path of the destination."`
	Source   string `arg:"source,required" doc:"The absolute path of the original."`
	Force    bool   `arg:"force" doc:"Replace a destination that exists."`
	MakeDirs bool   `arg:"makedirs" doc:"Create missing parents."`
}

func (a *renameArgs) path() *string { return &a.Name }

type copyArgs struct {
	renameArgs
	owner
	Mode     *schema.Mode `arg:"mode" doc:"The mode of copied files; by default the original's."`
	DirMode  *schema.Mode `arg:"dir_mode" doc:"The mode of missing parents; by default mode, made searchable."`
	Subdir   bool         `arg:"subdir" doc:"If name is a directory, copy into it."`
	Preserve bool         `arg:"preserve" doc:"Keep the original's owner and mode, whatever user, group and mode say."`
}

// occupied reports whether the destination exists, having checked that it can be written.
func (a *renameArgs) occupied() (bool, error) {
	if overlap(a.Source, a.Name) {
		return false, errors.New("source and name must not lie within one another")
	}
	info, err := lstat(a.Name)
	if err == nil && info == nil {
		err = hostfile.RequireParent(a.Name, a.MakeDirs)
	}
	return info != nil, err
}

func rename(ctx context.Context, _ *state.Env, a *renameArgs) (*state.Plan, error) {
	if info, err := lstat(a.Source); err != nil || info == nil {
		return state.Unchanged("%s has already been moved", a.Source), err
	}
	if occupied, err := a.occupied(); err != nil || (occupied && !a.Force) {
		return state.Unchanged("%s exists and will not be replaced", a.Name), err
	}
	from, to := filepath.Clean(a.Source), filepath.Clean(a.Name)
	move := func(context.Context) error {
		if err := hostfile.MakeDirs(filepath.Dir(to), hostfile.Attributes{}); err != nil {
			return err
		}
		if err := displace(from, to); !errors.Is(err, syscall.EXDEV) {
			return err
		}
		err := install(to, hostfile.Attributes{}, func(staged string) error {
			return copyTree(ctx, from, staged, hostfile.AttributesOf)
		})
		if err != nil {
			return err
		}
		return os.RemoveAll(from)
	}
	return &state.Plan{Comment: "Moved " + a.Source + " to " + a.Name, Changes: value.DictOf(a.Name, a.Source), Apply: move}, nil
}

func copyPath(_ context.Context, _ *state.Env, a *copyArgs) (*state.Plan, error) {
	if err := hostfile.Absolute(a.Source); err != nil {
		return nil, err
	}
	if info, err := os.Stat(a.Name); a.Subdir && err == nil && info.IsDir() {
		a = new(*a)
		a.Name = filepath.Join(a.Name, filepath.Base(a.Source))
	}
	from, err := filepath.EvalSymlinks(a.Source)
	if err != nil {
		return nil, fmt.Errorf("source: %w", err)
	}
	if occupied, err := a.occupied(); err != nil || (occupied && !a.Force) {
		return state.Unchanged("%s exists and will not be replaced", a.Name), err
	}
	if sameTree(from, a.Name) {
		return state.Unchanged("%s is the same as %s", a.Name, a.Source), nil
	}
	parents, err := hostfile.Resolve(hostfile.Searchable(a.Mode), a.User, a.Group)
	if err != nil {
		return nil, err
	}
	attributes := func(original fs.FileInfo) hostfile.Attributes {
		if a.Preserve {
			return hostfile.AttributesOf(original)
		}
		wanted := parents
		if !original.IsDir() {
			wanted.Mode = a.Mode
		}
		// Setuid is not carried over to a copy that has another owner.
		wanted.Mode = cmp.Or(wanted.Mode, new(*hostfile.ModeOf(original)&0o777))
		return wanted
	}
	return &state.Plan{
		Comment: "Copied " + a.Source + " to " + a.Name,
		Changes: value.DictOf(a.Name, a.Source),
		Apply: func(ctx context.Context) error {
			above := parents
			above.Mode = cmp.Or(a.DirMode, parents.Mode)
			return install(filepath.Clean(a.Name), above, func(staged string) error {
				return copyTree(ctx, from, staged, attributes)
			})
		},
	}, nil
}

func copyTree(ctx context.Context, from, to string, attributes func(fs.FileInfo) hostfile.Attributes) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil || ctx.Err() != nil:
		return cmp.Or(err, context.Cause(ctx))
	case info.IsDir():
		var entries []fs.DirEntry
		if entries, err = os.ReadDir(from); err == nil {
			err = os.Mkdir(to, 0o700)
		}
		for i := 0; err == nil && i < len(entries); i++ {
			err = copyTree(ctx, filepath.Join(from, entries[i].Name()), filepath.Join(to, entries[i].Name()), attributes)
		}
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		if target, err = os.Readlink(from); err == nil {
			err = os.Symlink(target, to)
		}
	case info.Mode().IsRegular():
		err = copyFile(from, to)
	default:
		err = fmt.Errorf("%s is not a file, directory or link", from)
	}
	if err != nil {
		return err
	}
	return attributes(info).Set(to)
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return errors.Join(err, in.Close())
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Sync(), out.Close(), in.Close())
}

// sameTree reports whether two paths have the same names, content and link targets throughout.
func sameTree(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	switch {
	case errA != nil || errB != nil || infoA.Mode().Type() != infoB.Mode().Type():
		return false
	case infoA.IsDir():
		entriesA, errA := os.ReadDir(a)
		entriesB, errB := os.ReadDir(b)
		same := errA == nil && errB == nil && len(entriesA) == len(entriesB)
		for i := 0; same && i < len(entriesA); i++ {
			same = sameTree(filepath.Join(a, entriesA[i].Name()), filepath.Join(b, entriesA[i].Name()))
		}
		return same
	case infoA.Mode()&fs.ModeSymlink != 0:
		targetA, errA := os.Readlink(a)
		targetB, errB := os.Readlink(b)
		return errA == nil && errB == nil && targetA == targetB
	case !infoA.Mode().IsRegular() || infoA.Size() != infoB.Size():
		return false
	}
	contentA, errA := os.ReadFile(a)
	contentB, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(contentA, contentB)
}
