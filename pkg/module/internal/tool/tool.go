// Package tool finds and runs the system's administration programs, whatever
// the minion's PATH and locale are.
package tool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/hakube/hakube/pkg/module/internal/proc"
)

const (
	usualFolders = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin"
	maxOutput    = 64 << 20
)

// Find gives the path of a program on PATH or in a usual folder of the file
// system at root, or "".
func Find(root, program string) string {
	for _, folder := range filepath.SplitList(searchPath()) {
		path := filepath.Join(folder, program)
		if info, err := os.Stat(filepath.Join(root, path)); err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

func searchPath() string {
	if path := os.Getenv("PATH"); path != "" {
		return path + ":" + usualFolders
	}
	return usualFolders
}

// Command is a run of a program that must succeed.
type Command struct {
	Program string
	Args    []string
	Env     []string // added KEY=VALUE pairs
	Input   string
	// MergeOutput is for programs that explain their failures on both streams.
	MergeOutput bool
}

// ExitError is the error of a program that ran, and exited with a status other than 0.
type ExitError struct {
	Status int
	text   string
}

func (e ExitError) Error() string { return e.text }

// Status gives the exit status in an error of Run: 0 for none, and -1 if the program did not run to its end.
func Status(err error) int {
	if exit, ok := errors.AsType[ExitError](err); ok {
		return exit.Status
	} else if err != nil {
		return -1
	}
	return 0
}

// Run gives the command's whole standard output, also with an ExitError.
func (c Command) Run(ctx context.Context) (string, error) {
	path := Find("/", c.Program)
	if path == "" {
		return "", fmt.Errorf("%s: %w", c.Program, exec.ErrNotFound)
	}
	result, err := proc.Run(ctx, proc.Command{
		Args:  append([]string{path}, c.Args...),
		Env:   append([]string{"LC_ALL=C.UTF-8", "PATH=" + searchPath()}, c.Env...),
		Stdin: c.Input, MaxOutput: maxOutput, MergeOutput: c.MergeOutput,
	})
	said := result.LastLines()
	if said != "" {
		said = ": " + said
	}
	switch {
	case err != nil:
		err = fmt.Errorf("%s: %w%s", path, err, said)
	case result.Code != 0:
		err = ExitError{result.Code, fmt.Sprintf("%s: exit status %d%s", path, result.Code, said)}
	case result.Truncated:
		err = fmt.Errorf("%s: wrote more than %d MiB", path, maxOutput>>20)
	}
	return result.Stdout, err
}

// Run runs a program that needs only arguments.
func Run(ctx context.Context, program string, args ...string) (string, error) {
	return Command{Program: program, Args: args}.Run(ctx)
}
