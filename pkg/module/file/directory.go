package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type directoryArgs struct {
	Name string `arg:"name,required" doc:"The absolute path. A link to a directory will do."`
	owner
	Mode     *schema.Mode `arg:"mode" doc:"Octal. If unset, a directory keeps its mode and a new one gets 755."`
	DirMode  *schema.Mode `arg:"dir_mode" doc:"Another name for mode."`
	FileMode *schema.Mode `arg:"file_mode" doc:"The mode of the files inside, with recurse."`
	MakeDirs bool         `arg:"makedirs" doc:"Create missing parents, with the same mode and owner."`
	Recurse  []string     `arg:"recurse" doc:"What to enforce inside: user, group, mode; narrowed by ignore_files or ignore_dirs. silent lists no paths."`
	placement
	Clean          bool      `arg:"clean" doc:"Remove all inside that no required file state manages."`
	Exclude        []pattern `arg:"exclude_pat" doc:"What clean spares: globs, or regular expressions after E@."`
	MaxDepth       *uint     `arg:"max_depth" doc:"How many levels of folders recurse enters; 0 is only this one."`
	FollowSymlinks bool      `arg:"follow_symlinks" doc:"recurse changes what a link points to, not the link."`
}

// placement says what becomes of whatever is at a directory's path.
type placement struct {
	Force        bool   `arg:"force" doc:"Remove a file that is in the way."`
	ChildrenOnly bool   `arg:"children_only" doc:"Leave the mode and owner of the directory itself, if it exists."`
	AllowSymlink bool   `arg:"allow_symlink" default:"true" doc:"false takes a link to a directory for something in the way."`
	Backup       string `arg:"backupname" doc:"Move what is in the way to this path, or to this name beside it."`
}

func (a *directoryArgs) path() *string { return &a.Name }

// Validate implements schema's check of a whole struct.
func (a *directoryArgs) Validate() error {
	for _, word := range a.Recurse {
		if !slices.Contains([]string{"user", "group", "mode", "ignore_files", "ignore_dirs", "silent"}, word) {
			return errors.New("recurse takes user, group, mode, ignore_files, ignore_dirs and silent")
		}
	}
	if a.Clean && a.MaxDepth != nil {
		return errors.New("max_depth cannot be used with clean")
	}
	return nil
}

func directory(_ context.Context, env *state.Env, a *directoryArgs) (*state.Plan, error) {
	wanted, err := hostfile.Resolve(cmp.Or(a.DirMode, a.Mode), a.User, a.Group)
	if err != nil {
		return nil, err
	}
	var b batch
	resolved, err := b.directory(filepath.Clean(a.Name), wanted.Under(env.Umask), a.placement)
	if err != nil {
		return nil, err
	}
	if resolved == "" {
		return b.plan("Directory " + a.Name), hostfile.RequireParent(a.Name, a.MakeDirs)
	}
	if a.Clean {
		if err := b.clean(a.Name, requiredPaths(env), nil, a.Exclude); err != nil {
			return nil, err
		}
	}
	if len(a.Recurse) > 0 {
		err = a.enforceInside(&b)
	}
	plan := b.plan("Directory " + a.Name)
	if plan.Apply != nil && slices.Contains(a.Recurse, "silent") {
		plan.Changes = value.DictOf("recursion", "Changes silenced")
	}
	return plan, err
}

// directory makes path a directory. It returns the path with links followed, or "" if it is yet to be made.
func (b *batch) directory(path string, wanted hostfile.Attributes, p placement) (string, error) {
	info, err := lstat(path)
	if err != nil {
		return "", err
	}
	resolved := path
	if info != nil && info.Mode()&fs.ModeSymlink != 0 && p.AllowSymlink {
		if behind, err := os.Stat(path); err == nil && behind.IsDir() {
			info = behind
			if resolved, err = filepath.EvalSymlinks(path); err != nil {
				return "", err
			}
		}
	}
	switch {
	case info != nil && info.IsDir():
		if !p.ChildrenOnly {
			b.attributes(resolved, info, wanted)
		}
		return resolved, nil
	case info != nil && p.Backup != "":
		move, err := moveAside(path, p.Backup, p.Force)
		if err != nil {
			return "", err
		}
		b.add(p.Backup, value.DictOf("moved from", path), move)
	case info != nil && !p.Force:
		return "", fmt.Errorf("%s exists and is not a directory", path)
	case info != nil:
		b.remove(path)
	}
	b.makeDir(path, wanted)
	return "", nil
}

func (a *directoryArgs) enforceInside(b *batch) error {
	var inside owner
	if slices.Contains(a.Recurse, "user") {
		inside.User = a.User
	}
	if slices.Contains(a.Recurse, "group") {
		inside.Group = a.Group
	}
	files, err := hostfile.Resolve(nil, inside.User, inside.Group)
	if err != nil {
		return err
	}
	dirs := files
	if slices.Contains(a.Recurse, "mode") {
		files.Mode, dirs.Mode = a.FileMode, cmp.Or(a.DirMode, a.Mode)
	}
	removed := setOf(b.paths)
	return walkInside(a.Name, func(path, relative string, entry fs.DirEntry) error {
		if removed[path] || a.MaxDepth != nil && entry.IsDir() && uint(strings.Count(relative, "/")) >= *a.MaxDepth {
			return skip(entry)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if a.FollowSymlinks && entry.Type() == fs.ModeSymlink {
			// A link that leads nowhere stands for itself.
			if target, err := filepath.EvalSymlinks(path); err == nil {
				if info, err = os.Stat(target); err != nil {
					return err
				}
				path = target
			}
		}
		wanted, ignore := files, "ignore_files"
		if info.IsDir() {
			wanted, ignore = dirs, "ignore_dirs"
		}
		if !slices.Contains(a.Recurse, ignore) {
			b.attributes(path, info, wanted)
		}
		return nil
	})
}
