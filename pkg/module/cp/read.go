package cp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type environmentArg struct {
	Saltenv string `arg:"saltenv" default:"base" doc:"Only base exists."`
}

// Validate refuses the environments that we lack.
func (a *environmentArg) Validate() error {
	if a.Saltenv != "base" {
		return errors.New("saltenv: only base exists; use several file roots in place of environments")
	}
	return nil
}

type pathArg struct {
	Path string `arg:"path,required" doc:"A salt:// URL."`
}

// read returns the file's path in the tree, and its content.
func (a pathArg) read(ctx context.Context, env *state.Env) (string, []byte, error) {
	name, err := source.TreePath(a.Path)
	if err != nil {
		return "", nil, err
	}
	data, err := fs.ReadFile(env.Renderer(ctx).Tree, name)
	return name, data, err
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

type readArgs struct {
	pathArg
	environmentArg
}

func text(ctx context.Context, env *state.Env, a *readArgs) (value.Value, error) {
	_, data, err := a.read(ctx, env)
	if isMissing(err) {
		return false, nil
	}
	return string(data), err
}

func hash(ctx context.Context, env *state.Env, a *readArgs) (value.Value, error) {
	_, data, err := a.read(ctx, env)
	if isMissing(err) {
		return "", nil
	}
	return value.DictOf("hash_type", "sha256", "hsum", fmt.Sprintf("%x", sha256.Sum256(data))), err
}

// walk lists, in order, the files or the folders that lie in folder or beneath it. Version control's are left out.
func walk(ctx context.Context, env *state.Env, folder string, folders bool) (names []string, err error) {
	err = fs.WalkDir(env.Renderer(ctx).Tree, folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir() == folders && name != ".":
			names = append(names, name)
		}
		return nil
	})
	if isMissing(err) {
		return nil, nil
	}
	slices.Sort(names)
	return names, err
}

type listArgs struct {
	environmentArg
	Prefix string `arg:"prefix" doc:"List only the paths that start with this."`
}

func (a *listArgs) list(ctx context.Context, env *state.Env, folders bool) (value.Value, error) {
	names, err := walk(ctx, env, ".", folders)
	prefix := strings.Trim(a.Prefix, "/")
	return value.Strings(slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })), err
}

func listFiles(ctx context.Context, env *state.Env, a *listArgs) (value.Value, error) {
	return a.list(ctx, env, false)
}

func listFolders(ctx context.Context, env *state.Env, a *listArgs) (value.Value, error) {
	return a.list(ctx, env, true)
}

func listStates(ctx context.Context, env *state.Env, _ *environmentArg) (value.Value, error) {
	files, err := walk(ctx, env, ".", false)
	var names []string
	for _, file := range files {
		if path.Ext(file) == ".sls" {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(file, ".sls"), "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	return value.Strings(slices.Compact(names)), err
}
