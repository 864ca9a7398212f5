package file

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// actions do at once what the states plan.
func actions() []state.Function {
	return []state.Function{
		state.Action("file.write", "Replace a file's content with lines.", writeLines).HeldInTests(),
		state.Action("file.append", "Add lines to the end of a file.", appendLines).HeldInTests(),
		state.Action("file.replace", "Replace what a regular expression matches, and return the diff.", replaceNow),
		state.Action("file.touch", "Create a file, or set its times.", func(ctx context.Context, env *state.Env, a *touchArgs) (value.Value, error) {
			return true, now(ctx, env, touch, a)
		}).HeldInTests(),
		state.Action("file.mkdir", "Make a directory and its parents, unless it exists.", makeDir).HeldInTests(),
		state.Action("file.remove", "Remove a file, link or directory, and tell whether it was there.", remove).HeldInTests(),
		state.Action("file.copy", "Copy a file, or a directory to a new name, with mode and owner.", copyNow).HeldInTests(),
		state.Action("file.rename", "Give a file or directory another name.", renameNow).HeldInTests(),
		state.Action("file.symlink", "Make a symbolic link.", symlinkNow).HeldInTests(),
		state.Action("file.set_mode", "Set the mode of a path, and return it.", setMode).HeldInTests(),
		state.Action("file.chown", "Set the owner and group of a path.", chown).HeldInTests(),
	}
}

func now[A any](ctx context.Context, env *state.Env, plan func(context.Context, *state.Env, *A) (*state.Plan, error), a *A) error {
	planned, err := plan(ctx, env, a)
	return carryOut(ctx, planned, err)
}

func carryOut(ctx context.Context, plan *state.Plan, err error) error {
	if err != nil || plan.Apply == nil {
		return err
	}
	return plan.Apply(ctx)
}

type linesArgs struct {
	lookArgs
	Lines []string `arg:"args,rest" doc:"The lines."`
}

func (a *linesArgs) text() string { return strings.Join(append(a.Lines, ""), "\n") }

func writeLines(ctx context.Context, env *state.Env, a *linesArgs) (value.Value, error) {
	plan, err := hostfile.Plan(env, hostfile.File{Path: a.Path, Content: []byte(a.text())})
	return fmt.Sprintf(`Wrote %d lines to "%s"`, len(a.Lines), a.Path), carryOut(ctx, plan, err)
}

func appendLines(ctx context.Context, env *state.Env, a *linesArgs) (value.Value, error) {
	plan, err := hostfile.Edit(env, hostfile.File{Path: a.Path}, false, func(text string) (string, error) {
		return terminated(text) + a.text(), nil
	})
	return fmt.Sprintf(`Wrote %d lines to "%s"`, len(a.Lines), a.Path), carryOut(ctx, plan, err)
}

type replaceNowArgs struct {
	Path string `arg:"path,required" doc:"The absolute path."`
	substitution
	ShowChanges bool `arg:"show_changes" default:"true" doc:"false returns only whether the file changed."`
	DryRun      bool `arg:"dry_run" doc:"Change nothing."`
}

func replaceNow(ctx context.Context, env *state.Env, a *replaceNowArgs) (value.Value, error) {
	plan, err := replace(ctx, env, &replaceArgs{editArgs{pathArgs{a.Path}, a.ShowChanges}, a.substitution})
	if err == nil && !a.DryRun && !env.Test {
		err = carryOut(ctx, plan, nil)
	}
	if err != nil {
		return nil, err
	}
	diff, changed := plan.Changes.Get("diff")
	if !a.ShowChanges {
		return changed, nil
	}
	return cmp.Or(diff, ""), nil
}

type makeDirArgs struct {
	Path string `arg:"dir_path,required" doc:"The absolute path."`
	owner
	Mode *schema.Mode `arg:"mode" doc:"Octal; by default 755."`
}

func makeDir(ctx context.Context, env *state.Env, a *makeDirArgs) (value.Value, error) {
	return true, now(ctx, env, directory, &directoryArgs{
		Name: a.Path, owner: a.owner, Mode: a.Mode, MakeDirs: true, placement: placement{AllowSymlink: true, ChildrenOnly: true},
	})
}

func remove(ctx context.Context, env *state.Env, a *lookArgs) (value.Value, error) {
	plan, err := absent(ctx, env, &absentArgs{pathArgs: pathArgs{a.Path}})
	return err == nil && plan.Apply != nil, carryOut(ctx, plan, err)
}

type moveArgs struct {
	From string `arg:"src,required" doc:"The absolute path of the original."`
	To   string `arg:"dst,required" doc:"The absolute path of the destination."`
}

// replacing returns the arguments of a state that may replace a file, but never a directory.
func (a *moveArgs) replacing() (*renameArgs, error) {
	if _, err := os.Lstat(a.From); err != nil {
		return nil, err
	}
	if info, err := os.Stat(a.To); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a directory; give the new name in full, or remove it first", a.To)
	}
	return &renameArgs{Name: a.To, Source: a.From, Force: true}, nil
}

type copyNowArgs struct {
	moveArgs
	Recurse bool `arg:"recurse" doc:"Needed to copy a directory."`
}

func copyNow(ctx context.Context, env *state.Env, a *copyNowArgs) (value.Value, error) {
	paths, err := a.replacing()
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(a.From); err == nil && info.IsDir() && !a.Recurse {
		return nil, fmt.Errorf("%s is a directory; set recurse to copy it", a.From)
	}
	return true, now(ctx, env, copyPath, &copyArgs{renameArgs: *paths, Preserve: true})
}

func renameNow(ctx context.Context, env *state.Env, a *moveArgs) (value.Value, error) {
	paths, err := a.replacing()
	if err != nil {
		return nil, err
	}
	return true, now(ctx, env, rename, paths)
}

type symlinkNowArgs struct {
	Target string `arg:"src,required" doc:"What the link points to."`
	Path   string `arg:"path,required" doc:"The absolute path of the link."`
}

func symlinkNow(ctx context.Context, env *state.Env, a *symlinkNowArgs) (value.Value, error) {
	return true, now(ctx, env, symlink, &symlinkArgs{Name: a.Path, Target: a.Target})
}

type setModeArgs struct {
	lookArgs
	Mode schema.Mode `arg:"mode,required" doc:"Octal."`
}

func setMode(_ context.Context, _ *state.Env, a *setModeArgs) (value.Value, error) {
	return a.Mode.String(), os.Chmod(a.Path, a.Mode.FileMode())
}

type chownArgs struct {
	lookArgs
	owner
}

func chown(_ context.Context, _ *state.Env, a *chownArgs) (value.Value, error) {
	wanted, err := hostfile.Resolve(nil, a.User, a.Group)
	if err != nil {
		return nil, err
	}
	uid, gid := wanted.Owner()
	return nil, os.Chown(a.Path, uid, gid)
}
