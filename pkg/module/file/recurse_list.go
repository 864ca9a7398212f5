package file

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/state"
)

// maxSourceDepth ends a walk through a link that loops.
const maxSourceDepth = 32

// sourceEntry is something to copy, named relative to the source folder.
type sourceEntry struct {
	name string
	kind fs.FileMode
}

// list returns the first source folder that exists, and what is to be copied from it.
func (a *recurseArgs) list(env *state.Env) (top string, entries []sourceEntry, err error) {
	for _, url := range a.Source {
		if top, err = source.TreePath(url); err != nil || env.Tree == nil {
			break
		}
		if info, err := fs.Stat(env.Tree, top); errors.Is(err, fs.ErrNotExist) || (err == nil && !info.IsDir()) {
			continue
		}
		entries, err = a.listFolder(env.Tree, top, ".", 0)
		return top, entries, err
	}
	return "", nil, fmt.Errorf("source: the state tree has no such folder: %v", a.Source)
}

func (a *recurseArgs) listFolder(tree fs.FS, top, folder string, depth uint) ([]sourceEntry, error) {
	if depth > maxSourceDepth {
		return nil, fmt.Errorf("source: folders in %s nest more than %d deep; does a link loop?", top, maxSourceDepth)
	}
	found, err := fs.ReadDir(tree, path.Join(top, folder))
	if err != nil {
		return nil, err
	}
	var entries []sourceEntry
	for _, item := range found {
		entry := sourceEntry{path.Join(folder, item.Name()), item.Type()}
		if entry.kind == fs.ModeSymlink && !a.KeepSymlinks {
			info, err := fs.Stat(tree, path.Join(top, entry.name))
			if err != nil {
				return nil, err
			}
			entry.kind = info.Mode().Type()
		}
		if selected, err := a.selects(entry); err != nil {
			return nil, err
		} else if selected {
			entries = append(entries, entry)
		}
		if entry.kind.IsDir() && (a.MaxDepth == nil || depth < *a.MaxDepth) {
			inside, err := a.listFolder(tree, top, entry.name, depth+1)
			if err != nil {
				return nil, err
			}
			entries = append(entries, inside...)
		}
	}
	return entries, nil
}

func (a *recurseArgs) selects(entry sourceEntry) (bool, error) {
	if entry.kind.IsDir() && !a.IncludeEmpty {
		return false, nil
	}
	included, includeErr := anyMatches(a.Include, entry.name)
	excluded, excludeErr := anyMatches(a.Exclude, entry.name)
	return (a.Include == nil || included) && !excluded, cmp.Or(includeErr, excludeErr)
}
