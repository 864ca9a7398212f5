// Package sshrun runs shell scripts on listed hosts through the system's ssh, so that the user's agent,
// configuration, jump hosts and host-key checks apply. It never prompts, so many can run at once.
package sshrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Client says how to run ssh. Its zero value is ready for use.
type Client struct {
	// ConfigFile replaces the user's configuration, as ssh -F does.
	ConfigFile string
	// AcceptNewKeys trusts and records the key of a host that is not yet known. A changed key is still refused.
	AcceptNewKeys bool
	// As is the local user who runs ssh. Empty means [Invoker].
	As string
}

// Script is work for a host's sh.
type Script struct {
	// Text travels on standard input, so it shows in no process list.
	Text string
	// Input, if set, is the script's standard input.
	Input io.Reader
	// AsRoot has a user other than root go through sudo. SSH_CONNECTION stays set.
	AsRoot bool
	// Limit is the deadline, connecting included. Zero means a minute.
	Limit time.Duration
}

const (
	// interpreter runs one line of its input and leaves the rest unread. Any login shell can start it.
	interpreter = `sh -c 'IFS= read -r line && eval "$(printf %b "$line")"'`
	// These lines tell how far a session came, and set the script's output apart from what a login prints.
	loggedIn = "hakube: logged in"
	started  = "hakube: started"
)

// Run gives the script's standard output. Its error leaves the host for the caller to name.
func (c Client) Run(ctx context.Context, host *hakubev1.ListedHost, script Script) (string, error) {
	args, err := c.arguments(host)
	if err != nil {
		return "", err
	}
	limit := cmp.Or(script.Limit, time.Minute)
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	var stdout, stderr capture
	cmd := exec.CommandContext(bounded, "ssh", append(args, interpreter)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = script.stream(), &stdout, &stderr
	// With no terminal, neither can the ssh of a jump host prompt.
	cmd.SysProcAttr, cmd.Env = &syscall.SysProcAttr{Setsid: true}, append(os.Environ(), "SSH_ASKPASS_REQUIRE=never")
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A shared connection that persists keeps the pipes open.
	cmd.WaitDelay = time.Second
	if err := runAs(cmd, cmp.Or(c.As, Invoker())); err != nil {
		return "", err
	}
	err = cmd.Run()
	_, output, ran := strings.Cut(string(stdout), started+"\n")
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ran && (err == nil || errors.Is(err, exec.ErrWaitDelay)):
		return output, nil
	case ctx.Err() != nil:
		return output, context.Cause(ctx)
	case bounded.Err() != nil:
		return output, fmt.Errorf("waited %s for ssh; last seen: %s", limit, cmp.Or(stderr.lastLines(), "nothing"))
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("ssh is not installed here: install the OpenSSH client")
	case err != nil && !exited:
		return "", fmt.Errorf("running ssh: %w", err)
	case ran:
		return output, errors.New(cmp.Or(stderr.lastLines(), exit.Error()))
	case strings.Contains(string(stdout), loggedIn+"\n"):
		return "", sudoFailure(stderr)
	case exited && exit.ExitCode() == sshFailed:
		return "", loginFailure(stderr)
	}
	return "", fmt.Errorf("the login ran no command: %s", cmp.Or(stderr.lastLines(), stdout.lastLines(), "it printed nothing"))
}

var oneLine = strings.NewReplacer(`\`, `\\`, "\n", `\n`)

func (s Script) stream() io.Reader {
	text := oneLine.Replace("echo "+started+"\n"+s.Text) + "\n"
	if s.AsRoot {
		text = oneLine.Replace("echo "+loggedIn+`; [ "$(id -u)" = 0 ] && exec `+interpreter+
			`; LC_ALL=C exec sudo -n env SSH_CONNECTION="$SSH_CONNECTION" `+interpreter) + "\n" + text
	}
	if s.Input == nil {
		return strings.NewReader(text)
	}
	return io.MultiReader(strings.NewReader(text), s.Input)
}

// Quote makes text one word for sh.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
