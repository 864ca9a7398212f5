package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/hakube/hakube/pkg/internal/boltpages"
)

const (
	schemaVersion = 1
	schemaKey     = "schema"
)

// Open opens or makes the database. One that is in use, damaged or of a newer
// format is refused untouched. A current one is not written to, so it opens on a full disk.
func Open(path string) (*Store, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = create(path); err != nil {
			err = fmt.Errorf("cannot make %s: %w", path, err)
		}
	} else if err == nil && info.Size() == 0 {
		err = damaged(path, errors.New("it is empty"))
	}
	if err != nil {
		return nil, err
	}
	current, err := inspect(path)
	if err != nil {
		return nil, err
	}
	db, err := open(path, false)
	if err != nil {
		return nil, err
	}
	if !current {
		if err := db.Update(prepare); err != nil {
			return nil, errors.Join(writeError(err), db.Close())
		}
	}
	return &Store{db: db}, nil
}

func damaged(path string, how error) error {
	return fmt.Errorf(`%s is damaged, and was left as it is: %w; put a backup in its place with "hkmaster restore --replace"`, path, how)
}

func open(path string, readOnly bool) (*bolt.DB, error) {
	// The array gives out the lowest free pages. The map splits any span, so that no state tree fits and the file keeps growing.
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second, FreelistType: bolt.FreelistArrayType, ReadOnly: readOnly})
	switch {
	case err == nil:
		return db, nil
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%s is in use by another hkmaster: stop that first", path)
	case readOnly && !errors.As(err, new(syscall.Errno)):
		return nil, damaged(path, fmt.Errorf("cannot open it: %w", err))
	}
	return nil, fmt.Errorf("cannot open %s: %w", path, err)
}

// create lets the file appear whole, so that no crash leaves one that looks damaged.
func create(path string) error {
	draft := path + ".new"
	_ = os.Remove(draft) // a crash may have left it
	defer func() { _ = os.Remove(draft) }()
	db, err := open(draft, false)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(prepare), db.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// inspect reads everything, so that damage shows now and not in the midst of a run.
// It tells whether the file has no need of prepare.
func inspect(path string) (current bool, err error) {
	// bbolt reports some kinds of damage by panicking, and others by reading
	// past the end of its memory map.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(path, fmt.Errorf("%v", cause))
		}
	}()
	db, err := open(path, true)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	err = db.View(func(tx *bolt.Tx) error {
		if err := boltpages.Check(tx); err != nil {
			return damaged(path, err)
		}
		found, about := 0, tx.Bucket([]byte(meta))
		if about != nil {
			found, _ = strconv.Atoi(string(about.Get([]byte(schemaKey))))
		}
		switch {
		case found <= 0:
			return damaged(path, errors.New("it is not a hakube database"))
		case found > schemaVersion:
			return fmt.Errorf("%s: format %d is newer than the %d that this hkmaster reads: upgrade hkmaster", path, found, schemaVersion)
		case about.Get([]byte(sumKey)) == nil:
			return nil // it was written before there was a sum, and prepare gives it one
		}
		if err := checkSum(tx); err != nil {
			return damaged(path, err)
		}
		current = !slices.ContainsFunc(buckets, func(name Bucket) bool { return tx.Bucket([]byte(name)) == nil })
		return nil
	})
	return current, err
}

func prepare(tx *bolt.Tx) error {
	for _, name := range buckets {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	if err := tx.Bucket([]byte(meta)).Put([]byte(schemaKey), []byte(strconv.Itoa(schemaVersion))); err != nil {
		return err
	}
	total, err := sumOfRecords(tx)
	return errors.Join(err, putSum(tx, total))
}
