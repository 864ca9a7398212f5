// Package alternatives chooses among programs that do the same job.
package alternatives

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module gives the alternatives states and functions.
func Module() state.Module {
	return state.Module{
		States: []state.Definition{
			state.Define("alternatives.install", "Register an alternative.", install),
			state.Define("alternatives.remove", "Take an alternative off the list.", remove),
			state.Define("alternatives.set", "Choose an alternative.", set),
			state.Define("alternatives.auto", "Let the highest priority choose.", auto),
		},
		Functions: []state.Function{
			state.Query("alternatives.show_current", "Give the path that is chosen, or false.", showCurrent),
			state.Query("alternatives.check_exists", "Tell whether a path is registered.", check(func(g group, path string) bool { return g.priorities[path] != "" })),
			state.Query("alternatives.check_installed", "Tell whether a path is chosen.", check(func(g group, path string) bool { return g.current == path })),
		},
	}
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The generic name, such as editor."`
}

var nameSyntax = regexp.MustCompile(`^\w[\w.+@:-]*$`)

// Validate checks the name.
func (a *nameArgs) Validate() error {
	if !nameSyntax.MatchString(a.Name) {
		return fmt.Errorf("%q is not the name of a group of alternatives", a.Name)
	}
	return nil
}

type pathArgs struct {
	nameArgs
	Path string `arg:"path,required" doc:"The alternative."`
}

func checkPath(key, path string) error {
	if !filepath.IsAbs(path) || strings.ContainsAny(path, "\x00\r\n") {
		return errors.New(key + " must be an absolute path")
	}
	return nil
}

// Validate checks the name and the path.
func (a *pathArgs) Validate() error {
	return errors.Join(a.nameArgs.Validate(), checkPath("path", a.Path))
}

type installArgs struct {
	pathArgs
	Link     string `arg:"link,required" doc:"The link that leads to the chosen one, such as /usr/bin/editor."`
	Priority int32  `arg:"priority,required" doc:"The highest wins, unless one is set."`
}

// Validate checks the name and the paths.
func (a *installArgs) Validate() error {
	return errors.Join(a.pathArgs.Validate(), checkPath("link", a.Link))
}

func planRun(comment string, changes *value.Dict, args ...string) *state.Plan {
	return &state.Plan{Comment: comment, Changes: changes, Apply: func(ctx context.Context) error {
		_, err := tool.Run(ctx, program, args...)
		return err
	}}
}

func install(ctx context.Context, _ *state.Env, args *installArgs) (*state.Plan, error) {
	g, err := look(ctx, args.Name)
	priority := strconv.Itoa(int(args.Priority))
	if err != nil || g.priorities[args.Path] == priority && (g.link == "" || g.link == args.Link) {
		return state.Unchanged("%s is already registered for %s", args.Path, args.Name), err
	}
	changes := value.DictOf("name", args.Name, "link", args.Link, "path", args.Path, "priority", int64(args.Priority))
	return planRun("register "+args.Path+" for "+args.Name, changes, "--install", args.Link, args.Name, args.Path, priority), nil
}

func remove(ctx context.Context, _ *state.Env, args *pathArgs) (*state.Plan, error) {
	g, err := look(ctx, args.Name)
	if err != nil || g.priorities[args.Path] == "" && g.current != args.Path {
		return state.Unchanged("%s is not registered for %s", args.Path, args.Name), err
	}
	return planRun("remove "+args.Path+" from "+args.Name, value.DictOf("removed", args.Path), "--remove", args.Name, args.Path), nil
}

func set(ctx context.Context, _ *state.Env, args *pathArgs) (*state.Plan, error) {
	switch g, err := look(ctx, args.Name); {
	case err != nil || g.current == args.Path:
		return state.Unchanged("%s is already %s", args.Name, args.Path), err
	case g.priorities[args.Path] == "":
		return nil, state.Missing("%s is not registered for %s; use alternatives.install first", args.Path, args.Name)
	}
	return planRun("set "+args.Name+" to "+args.Path, value.DictOf("path", args.Path), "--set", args.Name, args.Path), nil
}

func auto(ctx context.Context, _ *state.Env, args *nameArgs) (*state.Plan, error) {
	switch g, err := look(ctx, args.Name); {
	case err != nil || g.auto:
		return state.Unchanged("%s is already in auto mode", args.Name), err
	case len(g.priorities) == 0:
		return nil, state.Missing("there are no alternatives for %s", args.Name)
	}
	return planRun("put "+args.Name+" in auto mode", value.DictOf("result", "auto"), "--auto", args.Name), nil
}

func showCurrent(ctx context.Context, _ *state.Env, args *nameArgs) (value.Value, error) {
	g, err := look(ctx, args.Name)
	if g.current == "" {
		return false, err
	}
	return g.current, err
}

func check(holds func(g group, path string) bool) func(context.Context, *state.Env, *pathArgs) (value.Value, error) {
	return func(ctx context.Context, _ *state.Env, args *pathArgs) (value.Value, error) {
		g, err := look(ctx, args.Name)
		return holds(g, args.Path), err
	}
}
