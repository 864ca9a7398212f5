package hktest

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Process is a running program, most often hkmaster or hkminion.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	ended          chan struct{}
}

// Start runs one of the two programs, with env added to the environment.
func Start(t testing.TB, env []string, program string, args ...string) *Process {
	t.Helper()
	cmd := exec.Command(filepath.Join(binDir, program), args...)
	cmd.Env = append(append(os.Environ(), "NOTIFY_SOCKET=", "GORACE=atexit_sleep_ms=0"), env...)
	return StartCommand(t, cmd)
}

// StartCommand runs any program.
func StartCommand(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p, args := &Process{t: t, cmd: cmd, ended: make(chan struct{})}, cmd.Args[1:]
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	p.cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL})
	Check(t, p.cmd.Start())
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait() // Wait reads the status from ProcessState
	}()
	t.Cleanup(func() {
		p.Kill()
		log := p.Log()
		if strings.Contains(log, "DATA RACE") || strings.Contains(log, "\ngoroutine ") {
			t.Errorf("%s crashed or raced:\n%s", p, log)
		} else if t.Failed() && len(args) > 0 && args[0] == "serve" {
			t.Logf("%s logged:\n%s", p, log)
		}
	})
	return p
}

func (p *Process) String() string {
	return filepath.Base(p.cmd.Path) + " " + strings.Join(p.cmd.Args[1:], " ")
}

// Log is the standard error so far.
func (p *Process) Log() string { return p.stderr.String() }

// AwaitLog waits until standard error holds each of parts.
func (p *Process) AwaitLog(parts ...string) {
	p.t.Helper()
	Await(p.t, "the log of "+p.String(), func() error {
		ended := !p.Running()
		err := Contains(p.Log(), parts...)
		if err != nil && ended {
			p.t.Helper()
			p.t.Fatalf("%s has ended: %v", p, err)
		}
		return err
	})
}

// Running tells whether the process is still there.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Signal does nothing to a process that has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill is kill -9, and returns once the process is gone.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.ended
}

// Stop asks a daemon to stop, which it must do cleanly.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.Wait().Exits(0)
}

// Wait waits for the process to end by itself.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(Deadline):
		p.t.Fatalf("waited %s for the end of %s; it logged:\n%s", Deadline, p, p.Log())
	}
	return Result{t: p.t, command: p.String(), Status: p.cmd.ProcessState.ExitCode(), Stdout: p.stdout.String(), Stderr: p.Log()}
}

// Result is what a command left behind.
type Result struct {
	t              testing.TB
	command        string
	Status         int
	Stdout, Stderr string
}

// Exits ends the test unless the command exited with status, and printed each
// of parts on either stream.
func (r Result) Exits(status int, parts ...string) Result {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s exited with %d, not %d:\n%s", r.command, r.Status, status, r.Text())
	}
	if err := Contains(r.Text(), parts...); err != nil {
		r.t.Fatalf("%s: %v", r.command, err)
	}
	return r
}

// Text is both streams.
func (r Result) Text() string { return r.Stdout + r.Stderr }

// JSON reads standard output, which must be one document.
func JSON[T any](r Result) (decoded T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), &decoded); err != nil {
		r.t.Fatalf("%s printed no such JSON: %v\n%s", r.command, err, r.Text())
	}
	return decoded
}

// output can be read while a process writes it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
