// Package shelf finds the hkminion that machines are to get, and keeps a copy for as long as it was promised,
// whatever becomes of the original.
//
// Its folder holds a file for each digest, whose modification time is the end of the promise.
package shelf

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/hakube/hakube/pkg/artifact"
	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Shelf is safe for concurrent use.
type Shelf struct {
	Dir       string
	Artifacts *artifact.Store
	// Installed are the paths at which an hkminion may have come with the master, the best first.
	Installed []string
}

// Describe gives what Offer would, and keeps nothing.
func (s Shelf) Describe(version string) (*hakubev1.MinionPrograms, error) {
	return s.each(version, func(file *os.File) (string, error) { return sum(file, io.Discard) })
}

// Offer picks hkminion for each architecture that has one, and keeps those files at least until then.
func (s Shelf) Offer(version string, until time.Time) (*hakubev1.MinionPrograms, error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.Open(s.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return nil, err
	}
	programs, err := s.each(version, func(file *os.File) (string, error) { return s.keep(file, until) })
	if err != nil {
		return nil, err
	}
	return programs, errors.Join(s.prune(dir), dir.Sync())
}

// Open opens a file that was offered. For any other digest it gives fs.ErrNotExist.
func (s Shelf) Open(sum string) (*os.File, error) {
	if !digest.Valid(sum) {
		return nil, fs.ErrNotExist
	}
	return os.Open(filepath.Join(s.Dir, sum))
}

func (s Shelf) keep(file *os.File, until time.Time) (string, error) {
	copied, err := os.CreateTemp(s.Dir, "incoming-")
	if err != nil {
		return "", err
	}
	defer func() { _, _ = copied.Close(), os.Remove(copied.Name()) }()
	digest, err := sum(file, copied)
	if err != nil {
		return "", err
	}
	path := filepath.Join(s.Dir, digest)
	if kept, err := os.Stat(path); err == nil && kept.ModTime().After(until) {
		return digest, nil
	}
	if err := errors.Join(os.Chtimes(copied.Name(), time.Time{}, until), copied.Sync()); err != nil {
		return "", err
	}
	return digest, os.Rename(copied.Name(), path)
}

func (s Shelf) prune(dir *os.File) error {
	files, err := dir.Readdir(0)
	for _, file := range files {
		if file.ModTime().Before(time.Now()) {
			err = errors.Join(err, os.Remove(filepath.Join(s.Dir, file.Name())))
		}
	}
	return err
}

func sum(file *os.File, copied io.Writer) (string, error) {
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(hash, copied), file); err != nil {
		return "", fmt.Errorf("copying %s: %w", file.Name(), err)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
