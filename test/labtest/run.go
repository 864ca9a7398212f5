package labtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Result is how a command ended. Status is -1 if it could not be run or was killed.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Err is nil for status 0, and otherwise quotes the output.
func (r Result) Err() error {
	if r.Status == 0 {
		return nil
	}
	return fmt.Errorf("exit status %d\n%s%s", r.Status, r.Stdout, r.Stderr)
}

// Command prepares hklab with args, for a test that needs it running in the background.
func (l *Lab) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, l.hklab, args...)
	cmd.Env = append(os.Environ(), "HKLAB_DIR="+l.Dir)
	return cmd
}

// Run runs hklab with args.
func (l *Lab) Run(args ...string) Result { return l.RunInput("", args...) }

// RunInput is Run with text on standard input.
func (l *Lab) RunInput(input string, args ...string) Result {
	var stdout, stderr strings.Builder
	cmd := l.Command(context.Background(), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return Result{Stderr: err.Error(), Status: -1}
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}

// Exec runs argv on a host.
func (l *Lab) Exec(host string, argv ...string) Result {
	return l.Run(append([]string{"exec", host, "--"}, argv...)...)
}

// MustRun fails the test unless hklab succeeds. Like Must, Sh and Kubectl, it
// returns standard output without the white space around it.
func (l *Lab) MustRun(t testing.TB, args ...string) string {
	t.Helper()
	result := l.Run(args...)
	if err := result.Err(); err != nil {
		t.Fatalf("hklab %s: %v", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(result.Stdout)
}

// Must runs argv on a host, and fails the test unless it succeeds.
func (l *Lab) Must(t testing.TB, host string, argv ...string) string {
	t.Helper()
	return l.MustRun(t, append([]string{"exec", host, "--"}, argv...)...)
}

// Sh is Must for a shell script, which stops at its first failing command.
func (l *Lab) Sh(t testing.TB, host, script string) string {
	t.Helper()
	return l.Must(t, host, "sh", "-ec", script)
}

// Kubectl runs an administrator's kubectl, and fails the test unless it succeeds.
func (l *Lab) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	return l.MustRun(t, append([]string{"kubectl"}, args...)...)
}

// WriteFile writes a file on a host, and makes the folders above it.
func (l *Lab) WriteFile(t testing.TB, host, path, text string) {
	t.Helper()
	const script = `mkdir -p "$(dirname "$1")" && cat >"$1"`
	if err := l.RunInput(text, "exec", host, "--", "sh", "-c", script, "sh", path).Err(); err != nil {
		t.Fatalf("writing %s on %s: %v", path, host, err)
	}
}

// Path gives the real machine's path to a file or socket of a host, for as long as its present boot lasts.
func (l *Lab) Path(t testing.TB, host, path string) string {
	t.Helper()
	pid, err := os.ReadFile(filepath.Join(l.Dir, "hosts", host, "init.pid"))
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join("/proc", string(pid), "root", path)
}
