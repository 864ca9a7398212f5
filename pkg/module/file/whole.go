package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/proc"
	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

const checkTimeout = 5 * time.Minute

type owner struct {
	User  string `arg:"user" doc:"The owner, by name or number."`
	Group string `arg:"group" doc:"The group, by name or number."`
}

// wholeFile holds the arguments of the states that write a whole file.
type wholeFile struct {
	Name string `arg:"name,required" doc:"The absolute path. A symbolic link is followed."`
	owner
	Mode           modeOrKeep   `arg:"mode" doc:"Octal, or keep for the source's. If unset, a file keeps its mode and a new one gets 644."`
	MakeDirs       bool         `arg:"makedirs" doc:"Create missing parents."`
	DirMode        *schema.Mode `arg:"dir_mode" doc:"The mode of those parents; by default mode, made searchable."`
	Create         bool         `arg:"create" default:"true" doc:"false leaves a missing file missing."`
	ShowChanges    bool         `arg:"show_changes" default:"true" doc:"false withholds the diff."`
	ShowDiff       bool         `arg:"show_diff" default:"true" doc:"An older name for show_changes."`
	Backup         backupPlace  `arg:"backup" doc:"minion keeps replaced content under file_backup in the minion's folder."`
	Encoding       encoding     `arg:"encoding" doc:"How to write text that does not come from a source; by default UTF-8."`
	EncodingErrors string       `arg:"encoding_errors" default:"strict" doc:"For a character that it lacks: strict, replace or ignore."`
	CheckCmd       []string     `arg:"check_cmd" doc:"A command that gets the new file's path appended, and must accept it."`
	TmpExt         string       `arg:"tmp_ext" doc:"The ending of the name that check_cmd sees."`
	TmpDir         string       `arg:"tmp_dir" doc:"The folder in which check_cmd sees it; by default the file's."`
}

func (a *wholeFile) path() *string { return &a.Name }

// Supported implements the runner's check of the minion.
func (a *wholeFile) Supported(env *state.Env) error { return a.Backup.supported(env) }

func (a *wholeFile) validate() error {
	switch {
	case !slices.Contains([]string{"strict", "replace", "ignore"}, a.EncodingErrors):
		return errors.New("encoding_errors must be strict, replace or ignore")
	case strings.Contains(a.TmpExt, "/") || strings.Contains(a.TmpExt, "*"):
		return errors.New("tmp_ext must be the ending of a file name")
	}
	return nil
}

// modeOrKeep is a mode, or the word keep.
type modeOrKeep struct {
	fixed *schema.Mode
	keep  bool
}

// UnmarshalValue implements schema.Unmarshaler.
func (m *modeOrKeep) UnmarshalValue(v value.Value, at value.Origin) error {
	if text, _ := v.(string); strings.EqualFold(text, "keep") {
		m.keep = true
		return nil
	}
	m.fixed = new(schema.Mode)
	return m.fixed.UnmarshalValue(v, at)
}

func (m modeOrKeep) of(env *state.Env, content source.Content) (*schema.Mode, error) {
	if !m.keep {
		return m.fixed, nil
	}
	mode, err := content.Mode(env)
	return new(schema.Mode(mode)), err
}

// leftMissing returns a plan if the file is not there and is not to be created.
func (a *wholeFile) leftMissing() *state.Plan {
	if !a.Create {
		if info, err := lstat(a.Name); err == nil && info == nil {
			return state.Unchanged("File %s is not present and is not set for creation", a.Name)
		}
	}
	return nil
}

func (a *wholeFile) plan(env *state.Env, f hostfile.File) (*state.Plan, error) {
	f.Path, f.User, f.Group, f.Mode = a.Name, a.User, a.Group, cmp.Or(f.Mode, a.Mode.fixed)
	f.MakeDirs, f.DirMode, f.CheckSuffix, f.CheckDir = a.MakeDirs, a.DirMode, a.TmpExt, a.TmpDir
	f.Secret, f.BackupPath = f.Secret || !a.ShowChanges || !a.ShowDiff, a.Backup.pathFor(env, a.Name)
	var err error
	if f.Content, err = a.Encoding.encode(f.Content, a.EncodingErrors); err != nil {
		return nil, err
	}
	if len(a.CheckCmd) > 0 {
		f.Check = func(ctx context.Context, candidate string) error {
			info, err := os.Stat(candidate)
			if err != nil {
				return err
			}
			return a.check(ctx, candidate, f.Secret || info.Mode()&0o004 == 0)
		}
	}
	return hostfile.Plan(env, f)
}

// check withholds what a checker says of a secret file, since checkers quote what they reject.
func (a *wholeFile) check(ctx context.Context, candidate string, secret bool) error {
	for _, command := range a.CheckCmd {
		result, err := proc.Run(ctx, proc.Command{
			Args: []string{"/bin/sh", "-c", strings.TrimSpace(command) + ` "$1"`, "sh", candidate}, Timeout: checkTimeout,
		})
		if err != nil {
			return fmt.Errorf("check_cmd: %w", err)
		}
		if result.Code != 0 {
			said := result.LastLines()
			if secret && said != "" {
				said = "Its output is withheld, as the file may hold secrets"
			}
			return errors.New(strings.TrimSpace(fmt.Sprintf(
				"check_cmd rejected the new %s with exit status %d\n%s", a.Name, result.Code, said)))
		}
	}
	return nil
}
