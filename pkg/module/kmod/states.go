// Package kmod loads and unloads kernel modules.
package kmod

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/conffile"
	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

const (
	bootList = "etc/modules-load.d/hakube.conf"
	// saltList is where Salt has put the modules that it was to load at boot.
	saltList = "etc/modules-load.d/salt_managed.conf"
)

// Module gives the kmod states and functions.
func Module() state.Module {
	m := machine("/")
	return state.Module{States: []state.Definition{
		state.Define("kmod.present", "Load kernel modules, unless they are built in.", m.present),
		state.Define("kmod.absent", "Unload kernel modules.", m.absent),
	}, Functions: []state.Function{
		state.Query("kmod.is_loaded", "Tell whether a kernel module is loaded or built in.", m.isLoaded),
	}}
}

// machine is the root folder.
type machine string

type modArgs struct {
	Name    string   `arg:"name,required" doc:"The module, unless mods is given."`
	Mods    []string `arg:"mods" doc:"Several modules."`
	Persist bool     `arg:"persist" doc:"Also change what is loaded at boot."`
}

var moduleName = regexp.MustCompile(`^\w[\w-]*$`)

func (a *modArgs) names() []string {
	if a.Mods != nil {
		return a.Mods
	}
	return []string{a.Name}
}

// Validate checks the modules' names.
func (a *modArgs) Validate() error {
	for _, name := range a.names() {
		if !moduleName.MatchString(name) {
			return fmt.Errorf("%q is not the name of a kernel module", name)
		}
	}
	return nil
}

func (m machine) present(_ context.Context, env *state.Env, args *modArgs) (*state.Plan, error) {
	changes := value.NewDict()
	var edit conffile.Edit
	if args.Persist {
		bySalt, err := os.ReadFile(filepath.Join(string(m), saltList))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		edit, err = conffile.Plan(env, filepath.Join(string(m), bootList), func(lines []string) ([]string, bool) {
			for _, name := range args.names() {
				if !slices.ContainsFunc(slices.Concat(lines, conffile.Lines(string(bySalt))), func(line string) bool { return same(line, name) }) {
					lines = append(lines, name)
					changes.Set(name, "persisted")
				}
			}
			return lines, changes.Len() > 0
		})
		if err != nil {
			return nil, err
		}
	}
	var load []string
	for _, name := range args.names() {
		if find(os.DirFS(string(m)), name) == missing {
			load = append(load, name)
			changes.Set(name, "loaded")
		}
	}
	if changes.Len() == 0 {
		return &state.Plan{Comment: "already present: " + strings.Join(args.names(), ", ")}, nil
	}
	return &state.Plan{Comment: "load " + strings.Join(args.names(), ", "), Changes: changes, Apply: func(ctx context.Context) error {
		if err := m.load(ctx, load); err != nil {
			return err
		}
		return edit.Apply(ctx)
	}}, nil
}

func (m machine) load(ctx context.Context, names []string) error {
	for _, name := range names {
		if _, err := tool.Run(ctx, "modprobe", "--", name); err != nil {
			return err
		}
		if find(os.DirFS(string(m)), name) == missing {
			return fmt.Errorf("modprobe succeeded, but no module %s is loaded; if that is an alias, give the module's own name", name)
		}
	}
	return nil
}

type loadedArgs struct {
	Name string `arg:"mod,required" doc:"The module."`
}

func (m machine) isLoaded(_ context.Context, _ *state.Env, args *loadedArgs) (value.Value, error) {
	return moduleName.MatchString(args.Name) && find(os.DirFS(string(m)), args.Name) != missing, nil
}
