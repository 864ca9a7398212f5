package file

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type lookArgs struct {
	Path string `arg:"path,required" doc:"The path."`
}

// Validate expands a leading ~; as in Salt, that of an unknown user stays.
func (a *lookArgs) Validate() error {
	a.Path, _ = expandHome(a.Path)
	return nil
}

type joinArgs struct {
	Parts []string `arg:"parts,rest" doc:"The parts; an absolute one starts afresh."`
}

func pathFunctions() []state.Function {
	return []state.Function{
		look("file.file_exists", "Tell whether a path is a regular file, or a link to one.", func(path string) value.Value {
			info, err := os.Stat(path)
			return err == nil && info.Mode().IsRegular()
		}),
		look("file.directory_exists", "Tell whether a path is a directory, or a link to one.", func(path string) value.Value {
			info, err := os.Stat(path)
			return err == nil && info.IsDir()
		}),
		look("file.is_link", "Tell whether a path is a symbolic link.", func(path string) value.Value {
			_, err := os.Readlink(path)
			return err == nil
		}),
		spell("file.dirname", "Return a path without its last part.", dirname),
		spell("file.basename", "Return the last part of a path.", func(path string) value.Value {
			return path[strings.LastIndexByte(path, '/')+1:]
		}),
		state.Query("file.join", "Join the parts of a path.", join),
		spell("file.normpath", "Return a path without needless dots and slashes.", func(path string) value.Value {
			return filepath.Clean(path)
		}),
		look("file.path_exists_glob", "Tell whether a glob matches any path.", func(pattern string) value.Value {
			return len(expandGlob(pattern)) > 0
		}),
		state.Query("file.readdir", "List a directory, with . and .. first.", readDir),
		state.Query("file.readlink", "Return what a symbolic link points to.", readLink),
		state.Query("file.access", "Tell whether a path exists (f), or may be read (r), written (w) or run (x).", access),
		state.Query("file.find", "List the paths in a folder, itself included, that meet every condition.", find),
		state.Query("file.diskusage", "Return the bytes that the files in a folder hold.", diskUsage),
	}
}

func look(name, doc string, answer func(path string) value.Value) state.Function {
	return state.Query(name, doc, func(_ context.Context, _ *state.Env, a *lookArgs) (value.Value, error) {
		return answer(a.Path), nil
	})
}

type spellArgs struct {
	Path string `arg:"path,required" doc:"The path."`
}

// spell declares a function of a path's text alone.
func spell(name, doc string, answer func(path string) value.Value) state.Function {
	return state.Query(name, doc, func(_ context.Context, _ *state.Env, a *spellArgs) (value.Value, error) {
		return answer(a.Path), nil
	})
}

// dirname is Python's, which unlike Go's does not tidy the path.
func dirname(path string) value.Value {
	head := path[:strings.LastIndexByte(path, '/')+1]
	if trimmed := strings.TrimRight(head, "/"); trimmed != "" {
		return trimmed
	}
	return head
}

func join(_ context.Context, _ *state.Env, a *joinArgs) (value.Value, error) {
	path := ""
	for _, part := range a.Parts {
		if path == "" || strings.HasPrefix(part, "/") {
			path = part
		} else {
			path = strings.TrimSuffix(path, "/") + "/" + part
		}
	}
	return path, nil
}

func readDir(_ context.Context, _ *state.Env, a *lookArgs) (value.Value, error) {
	entries, err := os.ReadDir(a.Path)
	names := []string{".", ".."}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return value.Strings(names), err
}

type readLinkArgs struct {
	lookArgs
	Canonicalize bool `arg:"canonicalize" doc:"Follow every link, and return an absolute path."`
}

func readLink(_ context.Context, _ *state.Env, a *readLinkArgs) (value.Value, error) {
	if a.Canonicalize {
		return filepath.EvalSymlinks(a.Path)
	}
	return os.Readlink(a.Path)
}

type accessArgs struct {
	lookArgs
	Mode string `arg:"mode,required" doc:"f, r, w or x."`
}

func access(_ context.Context, _ *state.Env, a *accessArgs) (value.Value, error) {
	bits, ok := map[string]uint32{"f": unix.F_OK, "r": unix.R_OK, "w": unix.W_OK, "x": unix.X_OK}[a.Mode]
	if !ok {
		return nil, errors.New("mode must be f, r, w or x")
	}
	return unix.Access(a.Path, bits) == nil, nil
}

// expandGlob matches as a shell does: a wildcard does not match a leading dot.
func expandGlob(pattern string) []string {
	found, _ := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^"))
	parts := strings.Split(filepath.Clean(pattern), "/")
	return slices.DeleteFunc(found, func(path string) bool {
		for i, part := range strings.Split(filepath.Clean(path), "/") {
			if i < len(parts) && strings.HasPrefix(part, ".") && !strings.HasPrefix(parts[i], ".") {
				return true
			}
		}
		return false
	})
}
