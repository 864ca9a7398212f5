package hostfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
)

// RequireParent checks that the folder of path exists, or may be made.
func RequireParent(path string, makeDirs bool) error {
	parent := filepath.Dir(filepath.Clean(path))
	info, err := os.Stat(parent)
	switch {
	case errors.Is(err, fs.ErrNotExist) && makeDirs:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return state.Missing("the directory %s does not exist; create it first, or set makedirs", parent)
	case err == nil && !info.IsDir():
		return fmt.Errorf("%s is not a directory", parent)
	}
	return err
}

// MakeDirs creates a folder and its missing parents, each with the attributes; the mode is 0755 if they have none.
// Folders that exist are left as they are.
func MakeDirs(path string, a Attributes) error {
	path = filepath.Clean(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := MakeDirs(filepath.Dir(path), a); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		return err
	}
	if err := a.forNew(0o777).Set(path); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return SyncDir(filepath.Dir(path))
}

// Searchable turns a file's mode into that of its folder: whoever has any right may also enter. nil stays nil.
func Searchable(mode *schema.Mode) *schema.Mode {
	if mode == nil {
		return nil
	}
	dir := *mode&0o777 | 0o700
	for _, class := range []schema.Mode{0o070, 0o007} {
		if dir&class != 0 {
			dir |= class & 0o111
		}
	}
	return &dir
}

// SyncDir makes the names in a folder survive a power cut.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
