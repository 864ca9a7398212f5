package file

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/glob"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type findArgs struct {
	lookArgs
	Name     string `arg:"name" doc:"A glob for the last part of the path."`
	AnyCase  string `arg:"iname" doc:"The same, in any letter case."`
	Type     string `arg:"type" doc:"Any of f (file), d (directory) and l (link)."`
	MinDepth int    `arg:"mindepth" doc:"The least depth; the folder itself has 0."`
	MaxDepth *int   `arg:"maxdepth" doc:"The greatest depth."`
	Print    string `arg:"print" default:"path" doc:"path, or name for its last part."`
}

// Validate implements schema's check of a whole struct.
func (a *findArgs) Validate() error {
	if strings.Trim(a.Type, "fdl, ") != "" || a.Print != "path" && a.Print != "name" {
		return errors.New("type takes f, d and l; print takes path or name")
	}
	return a.lookArgs.Validate()
}

func find(ctx context.Context, _ *state.Env, a *findArgs) (value.Value, error) {
	var found []string
	consider := func(path string, kind fs.FileMode, depth int) {
		if name := filepath.Base(path); depth >= a.MinDepth && a.selects(name, kind) {
			if a.Print == "name" {
				path = name
			}
			found = append(found, path)
		}
	}
	for _, top := range expandGlob(a.Path) {
		info, err := os.Stat(top)
		if err != nil {
			continue
		}
		if consider(top, info.Mode().Type(), 0); !info.IsDir() {
			continue
		}
		err = walkInside(top, func(path, relative string, entry fs.DirEntry) error {
			depth := 1 + strings.Count(relative, "/")
			if a.MaxDepth != nil && depth > *a.MaxDepth {
				return skip(entry)
			}
			consider(path, entry.Type(), depth)
			return context.Cause(ctx)
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(found)
	return value.Strings(found), nil
}

func (a *findArgs) selects(name string, kind fs.FileMode) bool {
	letter := map[fs.FileMode]string{0: "f", fs.ModeDir: "d", fs.ModeSymlink: "l"}[kind]
	return (a.Type == "" || letter != "" && strings.Contains(a.Type, letter)) &&
		(a.Name == "" || glob.Match(a.Name, name)) &&
		(a.AnyCase == "" || glob.Match(strings.ToLower(a.AnyCase), strings.ToLower(name)))
}

func diskUsage(ctx context.Context, _ *state.Env, a *lookArgs) (value.Value, error) {
	info, err := os.Stat(a.Path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return info.Size(), nil
	}
	var total int64
	err = walkInside(a.Path, func(_, _ string, entry fs.DirEntry) error {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			total += info.Size()
		}
		return context.Cause(ctx)
	})
	return total, err
}
