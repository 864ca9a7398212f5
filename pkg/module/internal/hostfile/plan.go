// Package hostfile compares files on the minion with what is wanted, and replaces them safely.
package hostfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// File is a regular file as it should be. A symbolic link at Path is followed.
type File struct {
	Path    string
	Content []byte
	// Mode, User and Group are kept from the present file when unset. A new file has mode 0644.
	Mode        *schema.Mode
	User, Group string
	// MakeDirs creates missing parents, with DirMode or else the file's mode made searchable.
	MakeDirs bool
	DirMode  *schema.Mode
	// Secret withholds the diff.
	Secret bool
	// KeepContent uses Content only if the file does not exist.
	KeepContent bool
	// Backup is a suffix under which replaced content is kept.
	Backup string
	// BackupPath is where it is kept otherwise, if anywhere. Missing folders are made private.
	BackupPath string
	// ReplaceLink puts a file in the place of a symbolic link at Path.
	ReplaceLink bool
	// Check is given the path of the new content before that is installed, and may reject it.
	Check func(ctx context.Context, candidate string) error
	// CheckSuffix ends the name of that candidate.
	CheckSuffix string
	// CheckDir is where that candidate lies; by default beside the file.
	CheckDir string
}

// comparison is a File held against the disk.
type comparison struct {
	File
	// target is Path with links followed.
	target string
	// old is nil when there is no file.
	old    fs.FileInfo
	wanted Attributes
}

// Plan compares f with the disk. Its changes hold a diff, unless that might show a secret.
func Plan(env *state.Env, f File) (*state.Plan, error) {
	c, err := compare(f)
	if err != nil {
		return nil, err
	}
	c.wanted = c.wanted.Under(env.Umask)
	if c.old == nil {
		changes := state.Dict("diff", "New file")
		c.wanted.Describe(nil, changes)
		return &state.Plan{Comment: "File " + f.Path + " created", Changes: changes, Apply: c.replaceNoting(env)}, nil
	}
	changes, apply := value.NewDict(), c.replaceNoting(env)
	if diff, err := c.diff(env); err != nil {
		return nil, err
	} else if diff != "" {
		changes.Set("diff", diff)
	} else {
		apply = func(context.Context) error { return c.wanted.Set(c.target) }
	}
	c.wanted.Describe(c.old, changes)
	if changes.Len() == 0 {
		return &state.Plan{Comment: "File " + f.Path + " is in the correct state"}, nil
	}
	return &state.Plan{Comment: "File " + f.Path + " updated", Changes: changes, Apply: apply}, nil
}

func compare(f File) (*comparison, error) {
	if err := Absolute(f.Path); err != nil {
		return nil, err
	}
	c := &comparison{File: f}
	var err error
	if c.wanted, err = Resolve(f.Mode, f.User, f.Group); err != nil {
		return nil, err
	}
	if f.ReplaceLink {
		if _, notLink := os.Readlink(f.Path); notLink == nil {
			c.target = f.Path
			return c, nil
		}
	}
	if c.target, c.old, err = follow(f.Path); err != nil {
		return nil, err
	}
	switch {
	case c.old == nil:
		err = RequireParent(c.target, f.MakeDirs)
	case c.old.IsDir():
		err = fmt.Errorf("%s is a directory", f.Path)
	case !c.old.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file", f.Path)
	}
	return c, err
}

// diff returns "" if the content is right.
func (c *comparison) diff(env *state.Env) (string, error) {
	if c.KeepContent {
		return "", nil
	}
	if c.old.Size() > maxDiffInput && c.old.Size() != int64(len(c.Content)) {
		return tooLarge, nil
	}
	before, err := os.ReadFile(c.target)
	if err != nil || bytes.Equal(before, c.Content) {
		return "", err
	}
	const worldReadable = 0o004
	if c.Secret || heldSecret(env, c.target) || c.old.Mode()&worldReadable == 0 || (c.Mode != nil && *c.Mode&worldReadable == 0) {
		return withheld, nil
	}
	return describeDiff(env.Redactor(), before, c.Content), nil
}

// Absolute refuses a path that depends on the working folder.
func Absolute(path string) error {
	if !filepath.IsAbs(path) {
		return fmt.Errorf("%s is not an absolute path", path)
	}
	return nil
}

// follow resolves links at the end of path, also one that dangles. info is nil if nothing is there.
func follow(path string) (target string, info fs.FileInfo, err error) {
	const maxLinks = 40
	target = path
	for range maxLinks {
		info, err = os.Lstat(target)
		if errors.Is(err, fs.ErrNotExist) {
			return target, nil, nil
		}
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return target, info, err
		}
		next, err := os.Readlink(target)
		if err != nil {
			return "", nil, err
		}
		if !filepath.IsAbs(next) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(target))
			if err != nil {
				return "", nil, err
			}
			next = filepath.Join(dir, next)
		}
		target = next
	}
	return "", nil, fmt.Errorf("%s: too many levels of symbolic links", path)
}
