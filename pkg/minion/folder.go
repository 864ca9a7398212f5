package minion

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

// folder is a minion's data folder. The state runner and the modules keep
// files of their own in it too.
//
//	format         the layout's version
//	serve.lock     held by the one process that serves from this folder
//	key.pem        the private key, which never leaves
//	next-key.pem   the key with which an enrolled minion applies again
//	identity.json  the certificate, and the authority that the master must have
//	machine.json   the machine that the key belongs to
//	former/TIME/   the identity with which this machine was cloned
//	update/        the latest update of hkminion, which package self keeps
//	epochs/FLEET   the certificate of the latest restored master that it has met
//	grains.json    grains that grains.setval has set
//	results/JOB    results that the master has not yet acknowledged
//	commands/PID   commands that are running, which the modules record
//	cache/DIGEST   state trees and cluster maps
type folder string

const folderFormat = 1

func (f folder) path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

func (f folder) checkFormat() error {
	text, err := os.ReadFile(f.path("format"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if format, err := strconv.Atoi(strings.TrimSpace(string(text))); err != nil || format > folderFormat {
		return fmt.Errorf("%s has a newer format than the %d that this hkminion reads: upgrade hkminion", f, folderFormat)
	}
	return nil
}

// claim prepares the folder and locks it until the file is closed.
func (f folder) claim() (*os.File, error) {
	if err := f.checkFormat(); err != nil {
		return nil, err
	}
	for _, dir := range []string{"results", "cache"} {
		if err := os.MkdirAll(f.path(dir), 0o700); err != nil {
			return nil, err
		}
	}
	lock, err := os.OpenFile(f.path("serve.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("another hkminion is serving from %s", f)
	} else if _, statErr := os.Stat(f.path("format")); err == nil && statErr != nil {
		err = f.write(fmt.Appendln(nil, folderFormat), "format")
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// write replaces a file atomically and durably.
func (f folder) write(data []byte, names ...string) error {
	path := f.path(names...)
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
