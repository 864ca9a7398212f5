package cmd

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/proc"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
)

// shellArgs are the surroundings of a command.
type shellArgs struct {
	Cwd           string            `arg:"cwd" doc:"The working folder; by default the user's home."`
	Stdin         string            `arg:"stdin" doc:"Text for standard input."`
	RunAs         string            `arg:"runas" doc:"The user to run as."`
	Group         string            `arg:"group" doc:"The group to run as."`
	Shell         string            `arg:"shell" default:"/bin/sh" doc:"The shell."`
	PythonShell   *bool             `arg:"python_shell" doc:"false splits the command into words, and expands nothing. In a template that is the default, except for cmd.run and cmd.shell."`
	Env           map[string]string `arg:"env" doc:"Further environment variables."`
	CleanEnv      bool              `arg:"clean_env" doc:"Inherit none from the minion."`
	ResetLocale   bool              `arg:"reset_system_locale" default:"true" doc:"Set LANGUAGE and each category of the locale to C, unless env sets it."`
	PrependPath   string            `arg:"prepend_path" doc:"Folders to put before PATH."`
	Umask         *schema.Mode      `arg:"umask" doc:"The umask, in octal."`
	Timeout       time.Duration     `arg:"timeout" doc:"When to end the command and all that it started."`
	Background    bool              `arg:"bg" doc:"Start the command, and neither wait for it nor read its output."`
	Success       []int             `arg:"success_retcodes" doc:"Exit statuses that count as 0."`
	SuccessStdout []string          `arg:"success_stdout" doc:"Texts in standard output that make any exit status count as 0."`
	SuccessStderr []string          `arg:"success_stderr" doc:"Likewise for standard error."`
	HideOutput    bool              `arg:"hide_output" doc:"Leave stdout and stderr out of the result."`
	LogLevel      string            `arg:"output_loglevel" doc:"Output is logged at no level, so any will do."`
	Terminal      bool              `arg:"use_vt" doc:"Only false."`
}

// Validate implements schema's check of a whole struct.
func (a *shellArgs) Validate() error {
	var problems schema.Problems
	if a.Terminal {
		problems = append(problems, schema.Problem{Key: "use_vt", Message: "is not supported: commands get no terminal"})
	}
	if a.Background && (a.Timeout > 0 || a.Stdin != "") {
		problems = append(problems, schema.Problem{Key: "bg", Message: "cannot be used with timeout or stdin"})
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(a.Env)), func(name string) bool { return name == "" || strings.Contains(name, "=") }) {
		problems = append(problems, schema.Problem{Key: "env", Message: "a name is empty or holds ="})
	}
	return problems.Err()
}

func (a *shellArgs) expands() bool { return a.PythonShell == nil || *a.PythonShell }

// run runs what the user typed.
func (a *shellArgs) run(ctx context.Context, command string, merge bool) (proc.Result, error) {
	if a.expands() {
		return a.execute(ctx, command, merge)
	}
	words, err := splitWords(command)
	if err != nil {
		return proc.Result{}, err
	}
	return a.execute(ctx, `exec "$@"`, merge, words...)
}

// execute runs a shell command, with "$0" set to the shell and "$@" to words.
func (a *shellArgs) execute(ctx context.Context, command string, merge bool, words ...string) (proc.Result, error) {
	if a.Background {
		command = "(\n" + command + "\n) >/dev/null 2>&1 &"
	}
	result, err := proc.Run(ctx, proc.Command{
		Args: append([]string{a.Shell, "-c", command, a.Shell}, words...),
		Dir:  cmp.Or(a.Cwd, home(a.user(ctx))), User: a.RunAs, Group: a.Group, Umask: a.Umask,
		Env: a.environment(), CleanEnv: a.CleanEnv, Stdin: a.Stdin, Timeout: a.Timeout, MergeOutput: merge,
	})
	if err == nil && (slices.Contains(a.Success, result.Code) || holdsAny(result.Stdout, a.SuccessStdout) || holdsAny(result.Stderr, a.SuccessStderr)) {
		result.Code = 0
	}
	return result, err
}

func (a *shellArgs) user(ctx context.Context) string {
	return cmp.Or(a.RunAs, state.SurroundingsOf(ctx).RunAs)
}

func holdsAny(output string, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(output, text) })
}

func (a *shellArgs) shown(result proc.Result) proc.Result {
	if a.HideOutput {
		result.Stdout, result.Stderr = "", ""
	}
	return result
}

// environment lists variables so that a later one wins.
func (a *shellArgs) environment() []string {
	var env []string
	if a.ResetLocale {
		for category := range strings.FieldsSeq("CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION") {
			env = append(env, "LC_"+category+"=C")
		}
		env = append(env, "LANGUAGE=C")
	}
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		env = append(env, name+"="+a.Env[name])
	}
	if a.PrependPath != "" {
		env = append(env, "PATH="+a.PrependPath+":"+cmp.Or(a.Env["PATH"], os.Getenv("PATH")))
	}
	return env
}

// home returns the home of a user, or of the caller for "", or "/" if that does not exist.
func home(name string) string {
	if account, err := proc.Account(name); err == nil {
		if info, err := os.Stat(account.HomeDir); err == nil && info.IsDir() {
			return account.HomeDir
		}
	}
	return "/"
}
