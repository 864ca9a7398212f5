package file

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
)

// install has build make something under a hidden name, then puts that in the place of whatever is at path.
func install(path string, parents hostfile.Attributes, build func(staged string) error) error {
	if err := hostfile.MakeDirs(filepath.Dir(path), parents); err != nil {
		return err
	}
	staged := filepath.Join(filepath.Dir(path), ".hakube-"+rand.Text())
	err := build(staged)
	if err == nil {
		err = displace(staged, path)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(staged))
	}
	return hostfile.SyncDir(filepath.Dir(path))
}

// displace renames from to to. Where a directory keeps that from being atomic, the old is set aside, and is removed
// only when the new is in place.
func displace(from, to string) error {
	old, err := lstat(to)
	if err != nil {
		return err
	}
	if info, err := os.Lstat(from); err != nil || old == nil || (!old.IsDir() && !info.IsDir()) {
		return os.Rename(from, to)
	}
	aside := filepath.Join(filepath.Dir(to), ".hakube-"+rand.Text())
	if err := os.Rename(to, aside); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return errors.Join(err, os.Rename(aside, to))
	}
	return os.RemoveAll(aside)
}
