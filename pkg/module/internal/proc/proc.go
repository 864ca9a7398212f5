// Package proc runs commands that cannot hang or flood their caller.
package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Command is a program to run. No shell is involved unless Args names one.
type Command struct {
	// Args holds the program, looked for in PATH, and its arguments.
	Args []string
	// Dir is the working folder; by default the caller's.
	Dir string
	// Env holds KEY=VALUE pairs that are added to the caller's environment.
	Env   []string
	Stdin string
	// CleanEnv leaves out the caller's environment.
	CleanEnv bool
	// User is the account to run as; by default the state's runas, or else the caller's.
	User string
	// Group replaces that account's primary group.
	Group string
	// Umask is by default the state's, or else the caller's.
	Umask *schema.Mode
	// Timeout bounds the run; zero leaves that to the context.
	Timeout time.Duration
	// MaxOutput is how many bytes of each stream are kept; by default 1 MiB. Of more, the middle is left out.
	MaxOutput int
	// MergeOutput sends standard error to Stdout too, in the order written.
	MergeOutput bool
}

// Result is what a command left behind.
type Result struct {
	Stdout, Stderr string
	// Code is the exit status, or 128 plus the signal that ended the command.
	Code int
	PID  int
	// Truncated says that output was left out.
	Truncated bool
}

// Run runs a command in a session, and so a process group, of its own. An exit status is no error.
// A timeout or the end of ctx is one: it ends the command with all that it started, and Result holds the output so far.
// What a command leaves in the background when it exits lives on, and is not waited for.
func Run(ctx context.Context, c Command) (Result, error) {
	if len(c.Args) == 0 {
		return Result{}, errors.New("the command is empty")
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, timeoutError(c.Timeout))
		defer cancel()
	}
	mark := newMark()
	cmd, err := c.build(ctx, mark)
	if err != nil {
		return Result{}, err
	}
	streams, err := attach(cmd, c.Stdin, cmp.Or(c.MaxOutput, 1<<20), c.MergeOutput)
	if err != nil {
		return Result{}, err
	}
	err = cmd.Start()
	streams.started()
	if err != nil {
		streams.finish()
		return Result{}, cmp.Or(context.Cause(ctx), err)
	}
	forget := record(ctx, cmd.Process.Pid, mark)
	err = cmd.Wait()
	forget()
	result := streams.finish()
	result.PID = cmd.Process.Pid
	if cmd.ProcessState == nil {
		return result, err
	}
	result.Code = cmd.ProcessState.ExitCode()
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Code = 128 + int(status.Signal())
	}
	if err != nil && ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	return result, nil
}

// Output runs a command that must succeed and returns its standard output.
// The error of one that fails carries the last lines that it wrote.
func Output(ctx context.Context, c Command) (string, error) {
	result, err := Run(ctx, c)
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("exit status %d", result.Code)
	}
	if err == nil || len(c.Args) == 0 {
		return result.Stdout, err
	}
	if said := result.LastLines(); said != "" {
		return result.Stdout, fmt.Errorf("%s: %w: %s", c.Args[0], err, said)
	}
	return result.Stdout, fmt.Errorf("%s: %w", c.Args[0], err)
}

// LastLines returns the end of standard error, or else of standard output, for an error message.
func (r Result) LastLines() string {
	lines := strings.Split(cmp.Or(strings.TrimSpace(r.Stderr), strings.TrimSpace(r.Stdout)), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}

func (c Command) build(ctx context.Context, mark string) (*exec.Cmd, error) {
	if c.Dir != "" {
		// exec would blame the program for a missing folder.
		if _, err := os.Stat(c.Dir); err != nil {
			return nil, fmt.Errorf("working folder: %w", err)
		}
	}
	wanted := state.SurroundingsOf(ctx)
	c.User, c.Umask = cmp.Or(c.User, wanted.RunAs), cmp.Or(c.Umask, wanted.Umask)
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	if c.Umask != nil && cmd.Err == nil {
		// The umask belongs to the whole process, so only a child can set it for one command.
		words := append([]string{"-c", "umask " + c.Umask.String() + `; exec "$@"`, "sh", cmd.Path}, c.Args[1:]...)
		cmd = exec.CommandContext(ctx, "/bin/sh", words...)
	}
	cmd.Dir = c.Dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if !c.CleanEnv {
		cmd.Env = inheritedEnv()
	}
	if c.User != "" || c.Group != "" {
		if err := runAs(cmd, c.User, c.Group); err != nil {
			return nil, err
		}
	}
	cmd.Env = append(append(cmd.Env, c.Env...), mark)
	cmd.Cancel = func() error { return killFamily(cmd.Process.Pid, freezeFamily(cmd.Process.Pid, mark)) }
	return cmd, nil
}

// inheritedEnv leaves out what is meant for the minion alone: its token, and its line to systemd.
func inheritedEnv() []string {
	var env []string
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "HK_TOKEN" && name != "NOTIFY_SOCKET" {
			env = append(env, pair)
		}
	}
	return env
}

type timeoutError time.Duration

func (e timeoutError) Error() string        { return "timed out after " + time.Duration(e).String() }
func (e timeoutError) Is(target error) bool { return target == context.DeadlineExceeded }

// Describe gives the result as Salt's cmd.run_all does.
func (r Result) Describe() *value.Dict {
	return value.DictOf("pid", int64(r.PID), "retcode", int64(r.Code), "stdout", Trim(r.Stdout), "stderr", Trim(r.Stderr))
}

// Trim takes white space off the end of output, and makes it valid UTF-8, which results must be.
func Trim(output string) string {
	return strings.ToValidUTF8(strings.TrimRight(output, " \t\r\n"), "\ufffd")
}
