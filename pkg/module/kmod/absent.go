package kmod

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/conffile"
	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type absentArgs struct {
	modArgs
	Comment bool `arg:"comment" default:"true" doc:"With persist, turn the module's line into a comment; false removes it."`
}

// unlist edits a list of the modules that are loaded at boot.
func (a *absentArgs) unlist(lines []string, changes *value.Dict) (kept []string, changed bool) {
	for _, line := range lines {
		i := slices.IndexFunc(a.names(), func(name string) bool { return same(line, name) })
		if i < 0 {
			kept = append(kept, line)
			continue
		}
		changes.Set(a.names()[i], "removed")
		if changed = true; a.Comment {
			kept = append(kept, "#"+line)
		}
	}
	return kept, changed
}

func (m machine) absent(_ context.Context, env *state.Env, args *absentArgs) (*state.Plan, error) {
	changes := value.NewDict()
	var unload []string
	for _, name := range args.names() {
		switch find(os.DirFS(string(m)), name) {
		case builtIn:
			return nil, fmt.Errorf("%s is built into the kernel and cannot be unloaded", name)
		case loaded:
			unload = append(unload, name)
			changes.Set(name, "removed")
		case missing:
		}
	}
	var edits []conffile.Edit
	if args.Persist {
		for _, list := range []string{bootList, saltList} {
			edit, err := conffile.Plan(env, filepath.Join(string(m), list), func(lines []string) ([]string, bool) { return args.unlist(lines, changes) })
			if err != nil {
				return nil, err
			}
			edits = append(edits, edit)
		}
	}
	if changes.Len() == 0 {
		return &state.Plan{Comment: "already absent: " + strings.Join(args.names(), ", ")}, nil
	}
	return &state.Plan{Comment: "unload " + strings.Join(args.names(), ", "), Changes: changes, Apply: func(ctx context.Context) error {
		if len(unload) > 0 {
			if _, err := tool.Run(ctx, "modprobe", append([]string{"--remove", "--"}, unload...)...); err != nil {
				return err
			}
		}
		for _, edit := range edits {
			if err := edit.Apply(ctx); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}
