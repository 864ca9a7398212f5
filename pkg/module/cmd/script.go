package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/proc"
	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type scriptArgs struct {
	runArgs
	source.Args
	source.Template
	Arguments command `arg:"args" doc:"The script's arguments, as the shell reads them; by default the words of name after the first."`
}

// Validate takes the source from name, if none is given.
func (a *scriptArgs) Validate() error {
	if a.Background {
		return schema.Problems{{Key: "bg", Message: "is not supported for a script"}}
	}
	if first, _, _ := strings.Cut(strings.TrimSpace(a.Name), " "); a.Source == nil {
		if err := a.Source.UnmarshalValue(first, value.Origin{}); err != nil {
			return fmt.Errorf("without source, name is the source: %w", err)
		}
	}
	return a.runArgs.Validate()
}

func script(ctx context.Context, env *state.Env, a *scriptArgs, _ bool) (*state.Plan, error) {
	text, err := fetchScript(ctx, env, a.Args, a.Template)
	if err != nil {
		return nil, err
	}
	return a.plan(ctx, env, func(ctx context.Context, name string) (proc.Result, error) {
		_, rest, _ := strings.Cut(strings.TrimSpace(name), " ")
		if name != a.Name {
			// With the real arguments, a test would act.
			return a.executeScript(ctx, text, rest)
		}
		return a.executeScript(ctx, text, cmp.Or(string(a.Arguments), rest))
	})
}

func fetchScript(ctx context.Context, env *state.Env, from source.Args, template source.Template) ([]byte, error) {
	content, err := from.Read(ctx, env)
	if err != nil {
		return nil, err
	}
	return template.Render(ctx, env, content)
}

func (a *shellArgs) executeScript(ctx context.Context, text []byte, arguments string) (proc.Result, error) {
	if a.Background {
		return proc.Result{}, errors.New("bg is not supported for a script")
	}
	if !a.expands() {
		words, err := splitWords(arguments)
		if err != nil {
			return proc.Result{}, err
		}
		arguments = quoteAll(words)
	}
	dir, err := os.MkdirTemp("", "hakube-script-")
	if err != nil {
		return proc.Result{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// Others may pass through the folder, but only the user may read the script.
	if err := os.Chmod(dir, 0o711); err != nil {
		return proc.Result{}, err
	}
	path := filepath.Join(dir, "script")
	if err := hostfile.Write(hostfile.File{Path: path, Content: text, Mode: new(schema.Mode(0o700)), User: a.user(ctx)}); err != nil {
		return proc.Result{}, err
	}
	return a.execute(ctx, interpreter(text)+` "$1" `+arguments, false, path)
}

// interpreter returns shell words for what the "#!" line names, or else for the shell. Starting it by hand works
// also where temporary files may not be executed.
func interpreter(script []byte) string {
	first, _, _ := strings.Cut(string(script), "\n")
	line, ok := strings.CutPrefix(first, "#!")
	if !ok {
		return `"$0"`
	}
	program, argument, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(line, "\t", " ")), " ")
	if argument = strings.TrimSpace(argument); argument == "" {
		return quote(program)
	}
	return quote(program) + " " + quote(argument)
}
