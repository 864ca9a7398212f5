// Package sysctl sets kernel parameters, now and at boot.
package sysctl

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/conffile"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

const (
	ownConfig = "/etc/sysctl.d/99-hakube.conf"
	// saltConfig is read later at boot, and so would win.
	saltConfig = "/etc/sysctl.d/99-salt.conf"
)

// Module gives the state sysctl.present and the sysctl functions.
func Module() state.Module {
	k := kernel("/proc/sys")
	return state.Module{
		States: []state.Definition{state.Define("sysctl.present", "Set a kernel parameter, now and at boot.", k.present)},
		Functions: []state.Function{
			state.Query("sysctl.get", "Give a kernel parameter's value.", k.get),
			state.Action("sysctl.assign", "Set a kernel parameter until the next boot.", k.assign),
			state.Action("sysctl.persist", "Set a kernel parameter, now and at boot.", k.persist),
		},
	}
}

// kernel is the folder of the live parameters.
type kernel string

type presentArgs struct {
	Name   string `arg:"name,required" doc:"The parameter, as in net.ipv4.ip_forward."`
	Value  string `arg:"value,required" doc:"Its value; runs of white space count as one space."`
	Config string `arg:"config" doc:"The file that sets it at boot; by default /etc/sysctl.d/99-hakube.conf, or 99-salt.conf there if that already does."`
}

// Validate keeps the name within /proc/sys and the setting on one line.
func (a *presentArgs) Validate() error {
	if a.Config != "" && !filepath.IsAbs(a.Config) {
		return errors.New("config must be an absolute path")
	}
	return checkName(a.Name)
}

func checkName(name string) error {
	if path := keyPath(name); !fs.ValidPath(path) || !strings.Contains(path, "/") || strings.ContainsAny(path, "=*?[#; \t\r\n\x00") || path[0] == '-' {
		return fmt.Errorf("%q is not the name of a kernel parameter", name)
	}
	return nil
}

func (a *presentArgs) config() string {
	if a.Config != "" {
		return a.Config
	}
	text, _ := os.ReadFile(saltConfig) // most machines have none
	lines := conffile.Lines(string(text))
	if edited, _ := assign(lines, a.Name, ""); len(edited) == len(lines) {
		return saltConfig
	}
	return ownConfig
}

func (k kernel) present(_ context.Context, env *state.Env, args *presentArgs) (*state.Plan, error) {
	want := squeeze(args.Value)
	path := filepath.Join(string(k), keyPath(args.Name))
	// A missing parameter may yet come with a module that this run loads.
	live, err := read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	set := err != nil || live != want
	edit, err := conffile.Plan(env, args.config(), func(lines []string) ([]string, bool) {
		return assign(lines, args.Name, want)
	})
	if err != nil {
		return nil, err
	}
	if !set && !edit.Needed() {
		return &state.Plan{Comment: args.Name + " is already set"}, nil
	}
	return &state.Plan{
		Comment: "set " + args.Name,
		Changes: value.DictOf(args.Name, want),
		Apply: func(ctx context.Context) error {
			if set {
				if err := change(path, want); err != nil {
					return fmt.Errorf("set %s: %w", args.Name, err)
				}
			}
			return edit.Apply(ctx)
		},
	}, nil
}

func change(path, want string) error {
	old, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("the kernel has no such parameter; its module may not be loaded")
	}
	if err != nil {
		return err
	}
	if err := write(path, want); err != nil {
		return err
	}
	got, err := read(path)
	if err == nil && got != want {
		err = errors.Join(errors.New("the kernel stores that value differently; give it as sysctl prints it"), write(path, old))
	}
	return err
}

func read(path string) (string, error) {
	text, err := os.ReadFile(path)
	return squeeze(string(text)), err
}

func write(path, text string) error { return os.WriteFile(path, []byte(text+"\n"), 0o600) }
