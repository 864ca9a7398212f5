package cp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type copyArgs struct {
	pathArg
	Destination string `arg:"dest,required" doc:"An absolute path on the minion."`
}

// target is the destination, or if that is a folder, the file of this name in it.
func (a *copyArgs) target(name string) string {
	if info, err := os.Stat(a.Destination); strings.HasSuffix(a.Destination, "/") || err == nil && info.IsDir() {
		return filepath.Join(a.Destination, path.Base(name))
	}
	return a.Destination
}

// write changes nothing in test mode.
func write(env *state.Env, target string, data []byte, makeDirs bool) error {
	if err := hostfile.Absolute(target); err != nil || env.Test {
		return err
	}
	if err := hostfile.RequireParent(target, makeDirs); err != nil {
		return err
	}
	return hostfile.Write(hostfile.File{Path: target, Content: data, MakeDirs: makeDirs})
}

type fileArgs struct {
	copyArgs
	environmentArg
	MakeDirs bool `arg:"makedirs" doc:"Create missing parent folders."`
}

func getFile(ctx context.Context, env *state.Env, a *fileArgs) (value.Value, error) {
	name, data, err := a.read(ctx, env)
	if err != nil {
		return nil, err
	}
	target := a.target(name)
	return target, write(env, target, data, a.MakeDirs)
}

type templateArgs struct {
	copyArgs
	Engine string `arg:"template" default:"jinja" doc:"Only jinja."`
	environmentArg
	MakeDirs  bool        `arg:"makedirs" doc:"Create missing parent folders."`
	Variables *value.Dict `arg:",extra" doc:"Variables for the template."`
}

func getTemplate(ctx context.Context, env *state.Env, a *templateArgs) (value.Value, error) {
	if a.Engine != "jinja" {
		return nil, errors.New("template: only jinja is supported")
	}
	// Each render has limits of its own, so nothing else would stop a template that calls this on itself.
	depth, _ := ctx.Value(depthKey{}).(int)
	if depth >= maxTemplateDepth {
		return nil, fmt.Errorf("cp.get_template is nested more than %d deep", maxTemplateDepth)
	}
	name, data, err := a.read(ctx, env)
	if err != nil {
		return nil, err
	}
	rendered, err := env.Renderer(context.WithValue(ctx, depthKey{}, depth+1)).Template(name, data, a.Variables)
	if err != nil {
		return nil, err
	}
	target := a.target(name)
	return target, write(env, target, []byte(rendered), a.MakeDirs)
}

const maxTemplateDepth = 5

type depthKey struct{}

type folderArgs struct {
	copyArgs
	environmentArg
}

func getFolder(ctx context.Context, env *state.Env, a *folderArgs) (value.Value, error) {
	folder, err := source.TreePath(a.Path)
	if err != nil {
		return nil, err
	}
	names, err := walk(ctx, env, folder, false)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("the state tree has no files in %s", folder)
	}
	copies := value.NewList()
	for _, name := range names {
		target := filepath.Join(a.Destination, strings.TrimPrefix(name, path.Dir(folder)+"/"))
		_, data, err := pathArg{"salt://" + name}.read(ctx, env)
		if err == nil {
			err = write(env, target, data, true)
		}
		if err != nil {
			return nil, err
		}
		copies.Items = append(copies.Items, target)
	}
	return copies, nil
}

// cacheFile writes in test mode too: a template may go on to read the copy.
func cacheFile(ctx context.Context, env *state.Env, a *readArgs) (value.Value, error) {
	name, data, err := a.read(ctx, env)
	switch {
	case isMissing(err):
		return false, nil
	case err != nil:
		return nil, err
	case env.DataDir == "":
		return nil, errors.New("the copy is kept in the minion's data folder, and there is none: create it, or give --data-dir")
	}
	target, err := filepath.Abs(filepath.Join(env.DataDir, "files", name))
	if err != nil {
		return nil, err
	}
	return target, hostfile.Write(hostfile.File{Path: target, Content: data, MakeDirs: true})
}
