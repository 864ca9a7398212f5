package pkg

import (
	"bytes"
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

// repoChange is a set of files that change together, or not at all.
type repoChange struct {
	root    machine
	changes *value.Dict
	edits   []edit
	// verify, if set, tries the repository once the files are written.
	verify func(context.Context) error
}

// edit is a file's content before and after; nil is no file.
type edit struct {
	path          string
	before, after []byte
	// private is for a new file that holds a password.
	private bool
}

// read gives nil for a file that does not exist.
func (c *repoChange) read(path string) ([]byte, error) {
	content, err := os.ReadFile(filepath.Join(string(c.root), path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// find lists the files that match the patterns, after first if that is given.
func (c *repoChange) find(first string, patterns ...string) (paths []string) {
	if first != "" {
		paths = append(paths, filepath.Clean(first))
	}
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(string(c.root)), strings.TrimPrefix(pattern, "/")) // fails only on a malformed pattern
		for _, path := range found {
			if !slices.Contains(paths, "/"+path) {
				paths = append(paths, "/"+path)
			}
		}
	}
	return paths
}

// write reports whether the content is new.
func (c *repoChange) write(path string, content []byte, private bool) (bool, error) {
	before, err := c.read(path)
	if err != nil || bytes.Equal(before, content) {
		return false, err
	}
	c.edits = append(c.edits, edit{filepath.Join(string(c.root), path), before, content, private})
	return true, nil
}

func (e edit) put(content []byte) error {
	if content == nil {
		return os.Remove(e.path)
	}
	file := hostfile.File{Path: e.path, Content: content, MakeDirs: true, DirMode: new(schema.Mode(0o755))}
	if e.private && e.before == nil {
		file.Mode = new(schema.Mode(0o600))
	}
	return hostfile.Write(file)
}

func (c *repoChange) plan(doing, done string) *state.Plan {
	if len(c.edits) == 0 {
		return state.Unchanged("%s", done)
	}
	return &state.Plan{Comment: doing, Changes: c.changes, Apply: func(ctx context.Context) error {
		for i, e := range c.edits {
			if err := e.put(e.after); err != nil {
				return undo(c.edits[:i], err)
			}
		}
		if c.verify != nil {
			if err := c.verify(ctx); err != nil {
				return undo(c.edits, err)
			}
		}
		return nil
	}}
}

// undo keeps a bad repository from breaking every later use of the package manager.
func undo(edits []edit, cause error) error {
	for _, e := range slices.Backward(edits) {
		if err := e.put(e.before); err != nil {
			return errors.Join(cause, fmt.Errorf("and putting %s back failed: %w", e.path, err))
		}
	}
	return fmt.Errorf("the repository is left as it was: %w", cause)
}

func (c *repoChange) touches(path string) bool {
	return slices.ContainsFunc(c.edits, func(e edit) bool { return e.path == filepath.Join(string(c.root), path) })
}
