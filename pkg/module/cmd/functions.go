package cmd

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/proc"
	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type callArgs struct {
	Command command `arg:"cmd,required" doc:"The shell command."`
	shellArgs
	IgnoreRetcode  bool `arg:"ignore_retcode" doc:"Succeed whatever the exit status."`
	Rstrip         bool `arg:"rstrip" default:"true" doc:"Take white space off the end of the output."`
	RedirectStderr bool `arg:"redirect_stderr" doc:"Send standard error to standard output."`
}

// function declares a function that returns that field of cmd.run_all's result, or for "" all of it.
func function(name, doc string, merge bool, field string) state.Function {
	return state.Action(name, doc, func(ctx context.Context, env *state.Env, a *callArgs) (value.Value, error) {
		// Salt's templates put text into these commands, and count on there being no shell.
		if a.PythonShell == nil && env.Nested() && name != "cmd.run" && name != "cmd.shell" {
			a.PythonShell = new(false)
		}
		result, err := a.run(ctx, string(a.Command), merge || a.RedirectStderr)
		result = a.shown(result)
		all := result.Describe()
		if !a.Rstrip {
			all.Set("stdout", strings.ToValidUTF8(result.Stdout, "\ufffd"))
			all.Set("stderr", strings.ToValidUTF8(result.Stderr, "\ufffd"))
		}
		return answer(all, field, result, err, a.IgnoreRetcode)
	})
}

func answer(all *value.Dict, field string, result proc.Result, err error, ignoreRetcode bool) (value.Value, error) {
	var picked value.Value = all
	if field != "" {
		picked, _ = all.Get(field)
	}
	switch {
	case err != nil && result.LastLines() != "":
		return nil, fmt.Errorf("%w; the last output was:\n%s", err, proc.Trim(result.LastLines()))
	case err != nil:
		return nil, err
	case result.Code != 0 && !ignoreRetcode:
		return picked, state.ExitError(result.Code)
	}
	return picked, nil
}

type scriptCallArgs struct {
	Source    source.Sources `arg:"source,required" doc:"A salt:// URL or an absolute path."`
	Arguments command        `arg:"args" doc:"The script's arguments, as the shell reads them."`
	shellArgs
	source.Template
}

func scriptFunction(name, doc, field string) state.Function {
	return state.Action(name, doc, func(ctx context.Context, env *state.Env, a *scriptCallArgs) (value.Value, error) {
		text, err := fetchScript(ctx, env, source.Args{Source: a.Source}, a.Template)
		if err != nil {
			return nil, err
		}
		result, err := a.executeScript(ctx, text, string(a.Arguments))
		result = a.shown(result)
		return answer(result.Describe(), field, result, err, false)
	})
}

type programArgs struct {
	Program string `arg:"cmd,required" doc:"The program's name."`
}

func which(ctx context.Context, env *state.Env, a *programArgs) (value.Value, error) {
	return whichBin(ctx, env, &programsArgs{[]string{a.Program}})
}

func hasExec(ctx context.Context, env *state.Env, a *programArgs) (value.Value, error) {
	path, err := which(ctx, env, a)
	return path != nil, err
}

type programsArgs struct {
	Programs []string `arg:"cmds,required" doc:"The programs' names."`
}

func whichBin(_ context.Context, _ *state.Env, a *programsArgs) (value.Value, error) {
	for _, program := range a.Programs {
		if path, err := exec.LookPath(program); err == nil {
			return path, nil
		}
	}
	return nil, nil
}
