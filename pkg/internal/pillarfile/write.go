package pillarfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"
)

// Write is a file's new text, with what it replaces.
type Write struct {
	Path, Text, Old string
	existed         bool
}

// NewWrite reads what is at path now.
func NewWrite(path, text string) (Write, error) {
	old, err := os.ReadFile(path)
	w := Write{Path: path, Text: text, Old: string(old), existed: err == nil}
	if errors.Is(err, fs.ErrNotExist) {
		return w, nil
	}
	return w, err
}

// Needless tells whether the file is already as it is to be.
func (w Write) Needless() bool { return w.existed && w.Old == w.Text }

// Apply writes the files, and then calls commit. If anything fails, the files are put back as they were.
func Apply(writes []Write, commit func() error) (err error) {
	var undo []func() error
	defer func() {
		if err != nil {
			for _, step := range slices.Backward(undo) {
				err = errors.Join(err, step())
			}
		}
	}()
	for _, w := range writes {
		if now, err := NewWrite(w.Path, w.Text); err != nil {
			return err
		} else if now != w {
			return fmt.Errorf("%s has changed meanwhile, so nothing was written: try again", w.Path)
		}
		if dir := filepath.Dir(w.Path); !exists(dir) {
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return err
			}
			undo = append(undo, func() error { return os.Remove(dir) })
		}
		if err := replace(w.Path, w.Text); err != nil {
			return fmt.Errorf("cannot write %s, so nothing was changed: %w", w.Path, err)
		}
		undo = append(undo, w.takeBack)
	}
	return commit()
}

func (w Write) takeBack() error {
	if w.existed {
		return replace(w.Path, w.Old)
	}
	return os.Remove(w.Path)
}

// replace keeps a file's mode, its owner if it may, and a link to it.
func replace(path, text string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if info, err := os.Stat(path); err == nil {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok {
			_ = file.Chown(int(owner.Uid), int(owner.Gid)) // only root can give a file away
		}
	}
	if _, err := file.WriteString(text); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
