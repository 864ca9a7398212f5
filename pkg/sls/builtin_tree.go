package sls

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/hakube/hakube/pkg/value"
)

const (
	maxRenderDepth   = 20
	maxNestedRenders = 1000
)

// treePath cleans a path in the tree, which may be a salt:// URL.
func treePath(name string) (string, error) {
	if name = path.Clean(strings.TrimLeft(strings.TrimPrefix(name, "salt://"), "/")); !fs.ValidPath(name) {
		return "", errors.New("the path leaves the tree")
	}
	return name, nil
}

// lookAt returns nil for a path at which the tree has nothing.
func (r *Renderer) lookAt(name string) (fs.FileInfo, error) {
	name, err := treePath(name)
	if err != nil {
		return nil, err
	}
	info, err := r.stat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, err
}

type treePathArgs struct {
	Path string `arg:"path,required" doc:"a path in the state tree"`
	environmentArg
}

func existsInTree(files, folders bool) func(*Renderer, *treePathArgs) (value.Value, error) {
	return func(r *Renderer, a *treePathArgs) (value.Value, error) {
		info, err := r.lookAt(a.Path)
		return info != nil && (files && !info.IsDir() || folders && info.IsDir()), err
	}
}

type findUpArgs struct {
	Start string   `arg:"startpath" doc:"a folder of the state tree"`
	Names []string `arg:"filenames,required" doc:"what to look for there, and in each folder above"`
	environmentArg
}

func findUp(r *Renderer, a *findUpArgs) (value.Value, error) {
	folder, err := treePath(a.Start)
	if err != nil {
		return nil, err
	}
	for ; ; folder = path.Dir(folder) {
		for _, name := range a.Names {
			if info, err := r.lookAt(path.Join(folder, name)); info != nil || err != nil {
				return path.Join(folder, name), err
			}
		}
		if folder == "." {
			return nil, errors.New("no such file is in that folder or any above it")
		}
	}
}

// defaultsGet reads NAME/defaults.yaml or NAME/defaults.json, without Jinja.
func defaultsGet(r *Renderer, a *keyArgs) (value.Value, error) {
	folder, key, hasKey := strings.Cut(a.Key, ":")
	for _, format := range []string{"yaml", "json"} {
		name, err := treePath(folder + "/defaults." + format)
		if err != nil {
			return nil, err
		}
		text, err := r.read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		data, err := r.run(pipeline{json: format == "json"}, File{Path: name}, text, nil, 0)
		if err != nil || !hasKey {
			return data, err
		}
		if found, ok := value.Lookup(data, key, ":"); ok {
			return found, nil
		}
		break
	}
	return a.Default, nil
}

type rendererArgs struct {
	Path     string `arg:"path" doc:"a salt:// URL"`
	Text     string `arg:"string" doc:"text to render in place of a file"`
	Pipeline string `arg:"default_renderer" default:"\"jinja|yaml\"" doc:"jinja|yaml, yaml, jinja|json, json or jinja, unless a #! line names another"`
	environmentArg
	Context *value.Dict `arg:",extra" doc:"variables for the template"`
}

func (a *rendererArgs) source(r *Renderer) (name, text string, err error) {
	switch {
	case a.Path == "" && a.Text != "":
		return "string", a.Text, nil
	case !strings.HasPrefix(a.Path, "salt://"):
		return "", "", errors.New("give a string, or a path that starts with salt://")
	}
	if name, err = treePath(a.Path); err == nil {
		text, err = r.read(name)
	}
	return name, text, err
}

// nesting counts the renders that one template has started, directly or not. Each has limits of its own.
type nesting struct{ depth, total int }

func renderNested(r *Renderer, a *rendererArgs) (value.Value, error) {
	r = r.counting()
	r.nested.depth++
	defer func() { r.nested.depth-- }()
	if r.nested.total++; r.nested.depth > maxRenderDepth || r.nested.total > maxNestedRenders {
		return nil, fmt.Errorf("a template may start %d renders, nested at most %d deep", maxNestedRenders, maxRenderDepth)
	}
	name, text, err := a.source(r)
	if err != nil {
		return nil, err
	}
	asked, ok := rendererLine(text)
	if !ok {
		asked = a.Pipeline
	}
	if strings.TrimSpace(asked) == "jinja" {
		return r.Template(name, []byte(text), a.Context)
	}
	steps, err := parsePipeline(name, asked)
	if err != nil {
		return nil, err
	}
	return r.run(steps, File{Path: name}, text, a.Context, 0)
}

// counting returns r, or outside any render a copy that counts nested renders.
func (r *Renderer) counting() *Renderer {
	if r.nested != nil {
		return r
	}
	own := *r
	own.nested = &nesting{}
	return &own
}
