package self

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
)

// kept is the verdict on a program that has answered. Any other says why it was undone.
const kept = "kept"

// trial is the latest update. Two releases share its files, so they must stay as they are:
//
//	DATA/update/trial.json   this record, written when all else is ready
//	DATA/update/verdict      written once, by the new program or by the guard
//	DATA/update/lock         held by the guard
//	.PROGRAM.next            the new program, until the guard moves it into place
//	.PROGRAM.previous        the old one, for as long as the trial is open
type trial struct {
	Attempt string        `json:"attempt"`
	Digest  string        `json:"digest"`
	Program string        `json:"program"`
	Unit    string        `json:"unit"`
	Timeout time.Duration `json:"timeout"`
	// Boot is the id of the boot in which it began.
	Boot string `json:"boot"`

	dataDir string
}

func (t trial) path(name string) string { return filepath.Join(t.dataDir, "update", name) }
func (t trial) next() string            { return t.beside("next") }
func (t trial) previous() string        { return t.beside("previous") }

func (t trial) beside(suffix string) string {
	return filepath.Join(filepath.Dir(t.Program), "."+filepath.Base(t.Program)+"."+suffix)
}

// readTrial gives an empty trial if there has been none.
func readTrial(dataDir string) (t trial, _ error) {
	t.dataDir = dataDir
	text, err := os.ReadFile(t.path("trial.json"))
	if errors.Is(err, fs.ErrNotExist) || dataDir == "" {
		return t, nil
	} else if err != nil {
		return t, err
	}
	if err := json.Unmarshal(text, &t); err != nil {
		return t, fmt.Errorf("%s is damaged, and may be deleted: %w", t.path("trial.json"), err)
	}
	return t, nil
}

func (t trial) open() bool {
	_, err := os.Lstat(t.previous())
	return t.Program != "" && err == nil
}

// verdict is empty until there is one.
func (t trial) verdict() string {
	text, _ := os.ReadFile(t.path("verdict"))
	return string(text)
}

// decide gives the verdict, unless there is one already.
func (t trial) decide(verdict string) error {
	draft, err := os.CreateTemp(t.path(""), "draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.WriteString(verdict)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Link(draft.Name(), t.path("verdict"))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolderOf(draft.Name())
}

// lock fails with EWOULDBLOCK while a guard runs.
func (t trial) lock() (*os.File, error) {
	if err := os.MkdirAll(t.path(""), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(t.path("lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// write replaces a file atomically and durably, and only if fill succeeds.
func write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := fill(file); err != nil {
		return err
	}
	if err := file.Chmod(mode); err != nil {
		return err
	}
	return errors.Join(file.CloseAtomicallyReplace(), syncFolderOf(path))
}

func remove(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := syncFolderOf(path); err != nil {
			return err
		}
	}
	return nil
}

func syncFolderOf(path string) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
