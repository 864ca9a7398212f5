// Package ssh manages the files authorized_keys and known_hosts.
package ssh

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/accounts"
	"github.com/hakube/hakube/pkg/module/ssh/internal/homefile"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module gives the ssh_auth and ssh_known_hosts states.
func Module() state.Module { return machine{os.DirFS("/")}.module() }

// machine holds the files of accounts.
type machine struct{ root fs.FS }

func (m machine) module() state.Module {
	return state.Module{States: []state.Definition{
		state.Define("ssh_auth.present", "Let keys log in as a user.", m.authPresent),
		state.Define("ssh_auth.absent", "Keep keys from logging in as a user, whatever their options and comments.", m.authAbsent),
		state.Define("ssh_auth.manage", "Let exactly these keys log in as a user.", m.authManage),
		state.Define("ssh_known_hosts.present", "Keep a host's key. Without key, ssh-keyscan asks the host if the file lacks it.", m.hostPresent),
		state.Define("ssh_known_hosts.absent", "Forget a host's keys.", m.hostAbsent),
	}}
}

var configSyntax = regexp.MustCompile(`^([^%\x00]|%[%hu])*$`)

func checkConfig(config string) error {
	if !configSyntax.MatchString(config) {
		return errors.New("config may have only %h, %u and %% after a percent sign")
	}
	return nil
}

// file finds config, which is relative to the user's home. With no user it is the system's.
func (m machine) file(ctx context.Context, name, config string) (homefile.File, error) {
	if name == "" {
		return homefile.File{Path: config, UID: os.Geteuid(), GID: os.Getegid(), Mode: 0o644}, nil
	}
	db, err := accounts.Read(m.root)
	if err != nil {
		return homefile.File{}, err
	}
	user, err := db.FindUser(ctx, name)
	if err != nil {
		return homefile.File{}, err
	} else if user == nil {
		return homefile.File{}, state.Missing("there is no user %s", name)
	}
	path := strings.NewReplacer("%%", "%", "%h", user.Home, "%u", user.Name).Replace(config)
	if !filepath.IsAbs(path) {
		path = filepath.Join(user.Home, path)
	}
	return homefile.File{Path: path, Home: user.Home, UID: accounts.Number(user.UID), GID: accounts.Number(user.GID), Mode: 0o600}, nil
}

// readLines keeps carriage returns, so that what is not edited stays as it is.
func readLines(file homefile.File) ([]string, error) {
	text, err := file.Read()
	if text == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n"), err
}

func writeLines(file homefile.File, lines []string) error {
	return file.Write(strings.Join(append(lines, ""), "\n"))
}

func planLines(file homefile.File, lines []string, changes *value.Dict) *state.Plan {
	if changes.Len() == 0 {
		return state.Unchanged("%s is already right", file.Path)
	}
	return &state.Plan{Comment: "update " + file.Path, Changes: changes, Apply: func(context.Context) error { return writeLines(file, lines) }}
}

// unlessMissing makes a state that removes something succeed if the user, or the home folder, does not exist.
func unlessMissing(err error) (*state.Plan, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return state.Unchanged("it is already absent: %v", err), nil
	}
	return nil, err
}
