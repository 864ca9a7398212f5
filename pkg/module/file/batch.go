package file

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// batch is the plan of a state that touches many paths.
type batch struct {
	paths   []string
	changes []*value.Dict
	actions []func(context.Context) error
}

func (b *batch) add(path string, changes *value.Dict, action func(context.Context) error) {
	b.paths, b.changes, b.actions = append(b.paths, path), append(b.changes, changes), append(b.actions, action)
}

func (b *batch) remove(path string) {
	b.add(path, value.DictOf("removed", true), func(context.Context) error { return os.RemoveAll(path) })
}

// attributes corrects the mode and owner of something that exists.
func (b *batch) attributes(path string, info fs.FileInfo, wanted hostfile.Attributes) {
	changes := value.NewDict()
	if wanted.Describe(info, changes); changes.Len() > 0 {
		b.add(path, changes, func(context.Context) error { return wanted.Set(path) })
	}
}

func (b *batch) makeDir(path string, wanted hostfile.Attributes) {
	changes := value.DictOf("directory", "new")
	wanted.Describe(nil, changes)
	b.add(path, changes, func(context.Context) error { return hostfile.MakeDirs(path, wanted) })
}

// plan runs the actions in order. After a failure its changes are those that were made.
func (b *batch) plan(subject string) *state.Plan {
	if len(b.actions) == 0 {
		return state.Unchanged("%s is in the correct state", subject)
	}
	plan := &state.Plan{Comment: subject + " updated", Changes: b.first(len(b.actions))}
	plan.Apply = func(ctx context.Context) error {
		for i, action := range b.actions {
			err := context.Cause(ctx)
			if err == nil {
				err = action(ctx)
			}
			if err != nil {
				plan.Changes = b.first(i)
				return err
			}
		}
		return nil
	}
	return plan
}

// first describes the first n actions, or as many of them as a result can carry.
func (b *batch) first(n int) *value.Dict {
	const maxListed = 200
	all := value.NewDict()
	for i := range min(n, maxListed) {
		all.Set(b.paths[i], b.changes[i])
	}
	if n > maxListed {
		all.Set("further paths", int64(n-maxListed))
	}
	return all
}

// lstat describes an absolute path, or returns nil if nothing is there.
func lstat(path string) (fs.FileInfo, error) {
	if err := hostfile.Absolute(path); err != nil {
		return nil, err
	}
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, err
}

// inOrder joins two actions; the second runs only if the first succeeded.
func inOrder(first, second func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := first(ctx); err != nil {
			return err
		}
		return second(ctx)
	}
}
