// Package file holds the file.* states and functions.
package file

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/proc"
	"github.com/hakube/hakube/pkg/state"
)

// Module returns the file states and functions.
func Module() state.Module {
	return state.Module{
		States: []state.Definition{
			define("file.managed", "Give a file its content, mode and owner.", managed),
			define("file.directory", "Make a directory, with its mode and owner.", directory),
			define("file.absent", "Remove a file, link or directory.", absent),
			define("file.symlink", "Make a symbolic link.", symlink),
			define("file.hardlink", "Give a file a further name.", hardlink),
			define("file.recurse", "Copy a folder of the state tree.", recurse),
			define("file.serialize", "Write data as JSON or YAML.", serialize),
			define("file.decode", "Write what base64 text stands for.", decode),
			define("file.touch", "Create a file, or set its times.", touch),
			define("file.copy", "Copy a file or directory that is on the minion.", copyPath),
			define("file.rename", "Move a file or directory, if it is there.", rename),
			define("file.exists", "Fail unless a path exists.", exists),
			define("file.missing", "Fail if a path exists.", missing),
			define("file.blockreplace", "Set the text between two marker lines.", blockReplace),
			define("file.replace", "Replace what a regular expression matches.", replace),
			define("file.append", "Add text to the end of a file, unless it is in the file.", appendText),
			define("file.prepend", "Add text to the start of a file, unless it is in the file.", prependText),
			define("file.line", "Insert, replace or delete lines.", editLine),
			define("file.comment", "Comment out the lines that start with a match.", comment),
			define("file.uncomment", "Take the comment mark off the lines that match after it.", uncomment),
			define("file.keyvalue", "Set the values of keys in a file of KEY=VALUE lines.", keyValue),
			state.Define("file.accumulated", "Collect text for a later file.managed template or file.blockreplace.", accumulated),
		},
		Functions: slices.Concat(pathFunctions(), contentFunctions(), ownerFunctions(), actions()),
	}
}

// define is state.Define for a state whose name is a path, which may start with ~ or ~USER.
func define[A any, P interface {
	*A
	path() *string
}](name, doc string, plan func(context.Context, *state.Env, *A) (*state.Plan, error)) state.Definition {
	return state.Define(name, doc, func(ctx context.Context, env *state.Env, a *A) (_ *state.Plan, err error) {
		if path := *P(a).path(); strings.HasPrefix(path, "~") {
			a = new(*a)
			if *P(a).path(), err = expandHome(path); err != nil {
				return nil, err
			}
		}
		return plan(ctx, env, a)
	})
}

func expandHome(path string) (string, error) {
	first, rest, _ := strings.Cut(path, "/")
	name, ok := strings.CutPrefix(first, "~")
	if !ok {
		return path, nil
	}
	account, err := proc.Account(name)
	if err != nil {
		return path, err
	}
	return filepath.Join(account.HomeDir, rest), nil
}
