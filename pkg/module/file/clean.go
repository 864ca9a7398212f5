package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hakube/hakube/pkg/internal/glob"
	"github.com/hakube/hakube/pkg/internal/pyregexp"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// pattern selects relative paths: a glob, or a regular expression after "E@".
type pattern struct {
	glob string
	re   *pyregexp.Regexp
}

// UnmarshalValue implements schema.Unmarshaler.
func (p *pattern) UnmarshalValue(v value.Value, at value.Origin) error {
	text, ok := value.AsTyped(v, at)
	if !ok {
		return errors.New("must be a glob, or a regular expression after E@")
	}
	expression, ok := strings.CutPrefix(text, "E@")
	if !ok {
		p.glob = text
		return nil
	}
	var err error
	p.re, err = pyregexp.Compile(expression, 0)
	return err
}

func anyMatches(patterns []pattern, path string) (bool, error) {
	for _, p := range patterns {
		if p.re == nil {
			if glob.Match(p.glob, path) {
				return true, nil
			}
		} else if found, err := p.re.Contains(path); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// requiredStates returns the file states that the current one requires or watches.
func requiredStates(env *state.Env) []*sls.State {
	if env.State == nil {
		return nil
	}
	var states []*sls.State
	for _, requisite := range env.State.Requisites {
		for _, target := range requisite.Targets {
			if target.Module == "file" && (requisite.Kind == "require" || requisite.Kind == "watch") {
				states = append(states, target)
			}
		}
	}
	return states
}

func requiredPaths(env *state.Env) []string {
	var paths []string
	for _, required := range requiredStates(env) {
		// A user who does not exist has no files to keep.
		path, _ := expandHome(required.Name)
		paths = append(paths, filepath.Clean(path))
	}
	return paths
}

// clean removes what lies in root, but for the kept paths with all beneath them, the folders that lead to them, and
// the folders that are named, which are cleaned in turn.
func (b *batch) clean(root string, keep, folders []string, spared []pattern) error {
	if isFileSystemRoot(root) {
		return errors.New("refusing to clean /")
	}
	kept := setOf(keep)
	if kept[filepath.Clean(root)] {
		return nil
	}
	var strays []string
	err := walkInside(root, func(path, relative string, entry fs.DirEntry) error {
		isSpared, err := anyMatches(spared, relative)
		if err != nil {
			return err
		}
		if kept[path] || isSpared {
			kept[path] = true
			return skip(entry)
		}
		strays = append(strays, path)
		return nil
	})
	leading := map[string]bool{}
	for path := range kept {
		folders = append(folders, filepath.Dir(path))
	}
	for _, folder := range folders {
		for dir := folder; !leading[dir]; dir = filepath.Dir(dir) {
			leading[dir] = true
		}
	}
	for _, path := range strays {
		if dir := filepath.Dir(path); !leading[path] && (leading[dir] || dir == filepath.Clean(root)) {
			b.remove(path)
		}
	}
	return err
}

func isFileSystemRoot(path string) bool {
	info, err := os.Stat(path)
	root, rootErr := os.Stat("/")
	return err == nil && rootErr == nil && os.SameFile(info, root)
}

// walkInside visits all beneath root. It follows root if that is a link, and no other link.
func walkInside(root string, visit func(path, relative string, entry fs.DirEntry) error) error {
	root = filepath.Clean(root)
	start := strings.TrimSuffix(root, "/") + "/"
	return filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == start {
			return err
		}
		return visit(path, strings.TrimPrefix(path, start), entry)
	})
}

// skip keeps a walk out of entry, if that is a directory.
func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}
