package manager

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/tool"
)

const (
	lockTimeout  = 10 * time.Minute
	lockInterval = 500 * time.Millisecond
	// changeTimeout bounds a run that cancelling the job does not end.
	changeTimeout = time.Hour
)

// manner is how a command answers to the end of its context.
type manner func(context.Context, tool.Command) (string, error)

func interruptible(ctx context.Context, command tool.Command) (string, error) {
	return command.Run(ctx)
}

// toTheEnd lets a command that has started finish: dpkg and rpm, killed midway, leave packages broken.
func toTheEnd(ctx context.Context, command tool.Command) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), changeTimeout, fmt.Errorf("timed out after %s", changeTimeout))
	defer cancel()
	return command.Run(ctx)
}

// run repeats a command for as long as its error says that another package manager holds the lock.
func (m Machine) run(ctx context.Context, how manner, command tool.Command, locked func(error) bool) (string, error) {
	command.Env = slices.Concat(m.Env, command.Env)
	deadline := time.Now().Add(lockTimeout)
	for {
		output, err := how(ctx, command)
		if err == nil || !locked(err) {
			return output, err
		}
		if time.Now().After(deadline) {
			return "", fmt.Errorf("waited %s for another package manager: %w", lockTimeout, err)
		}
		select {
		case <-ctx.Done():
			return "", fmt.Errorf("%w while waiting for another package manager: %w", ctx.Err(), err)
		case <-time.After(lockInterval):
		}
	}
}

var systemBundles = []string{"etc/ssl/certs/ca-certificates.crt", "etc/pki/tls/certs/ca-bundle.crt"}

// trusting calls use with args, and if there is a CA also with an option that names a bundle of it and the system's
// authorities: the managers trust only the one file that they are given.
func (m Machine) trusting(option string, args []string, use func([]string) (string, error)) (string, error) {
	if m.CA == "" {
		return use(args)
	}
	var system []byte
	for _, path := range systemBundles {
		if system == nil {
			system, _ = fs.ReadFile(m.Root, path) // a minimal system has none
		}
	}
	// apt reads it as the user _apt.
	path, err := temporary("hakube-ca-*.crt", fmt.Sprintf("%s\n%s\n", system, m.CA), 0o644)
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(path) }()
	return use(append(slices.Clone(args), option+path))
}

func temporary(pattern, text string, mode fs.FileMode) (path string, err error) {
	file, err := os.CreateTemp("", pattern)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Chmod(mode), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// when gives the words if the condition holds.
func when(condition bool, words ...string) []string {
	if condition {
		return words
	}
	return nil
}

// operands gives the targets as arguments. spell is for those that have a version.
func operands(targets []Target, spell func(Target) string) []string {
	words := make([]string, len(targets))
	for i, t := range targets {
		switch {
		case t.File != "":
			words[i] = t.File
		case t.Version == "":
			words[i] = t.Name
		default:
			words[i] = spell(t)
		}
	}
	return words
}

func withEquals(t Target) string { return t.Name + "=" + t.Version }

func anyExact(targets []Target) bool {
	return slices.ContainsFunc(targets, func(t Target) bool { return t.Version != "" || t.File != "" })
}
