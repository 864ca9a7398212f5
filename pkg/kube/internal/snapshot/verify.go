package snapshot

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"go.etcd.io/bbolt"

	"github.com/hakube/hakube/pkg/internal/boltpages"
)

// sector divides the size of every database. etcdutl knows by it that a sum follows.
const sector = 512

// Verify reads all of what Find gives, and fails unless it is as it was when it
// was taken and checked.
func (s *Store) Verify(name string) error {
	snapshot, err := s.Find(name)
	if err != nil {
		return err
	}
	_, digest, err := checkSum(s.path(snapshot.Name + dataSuffix))
	if err == nil && digest != snapshot.Digest {
		err = errors.New("it is not the file that was taken")
	}
	if err != nil {
		return fmt.Errorf("the etcd snapshot %s cannot be used: %w; choose another", snapshot.Name, err)
	}
	return nil
}

// checkSum compares a file with the SHA-256 that etcd puts at its end, and gives
// the size and digest of the whole.
func checkSum(path string) (size int64, digest string, _ error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return 0, "", err
	}
	if size = info.Size(); size < sector || size%sector != sha256.Size {
		return 0, "", fmt.Errorf("it is cut short: its %d bytes do not end in a checksum", size)
	}
	hash, trailer := sha256.New(), make([]byte, sha256.Size)
	if _, err := io.CopyN(hash, f, size-sha256.Size); err != nil {
		return 0, "", err
	}
	if _, err := io.ReadFull(f, trailer); err != nil {
		return 0, "", err
	}
	if !bytes.Equal(hash.Sum(nil), trailer) {
		return 0, "", errors.New("it does not match its checksum")
	}
	hash.Write(trailer)
	return size, hex.EncodeToString(hash.Sum(nil)), nil
}

// checkDatabase gives the revision of a sound etcd database.
func checkDatabase(path string) (revision int64, _ error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true})
	if err != nil {
		return 0, fmt.Errorf("it is not a database: %w", err)
	}
	defer func() { _ = db.Close() }()
	err = db.View(func(tx *bbolt.Tx) (err error) {
		if err := boltpages.Check(tx); err != nil {
			return fmt.Errorf("its database is damaged: %w", err)
		}
		revision, err = readRevision(tx)
		return err
	})
	return revision, err
}

// readRevision does as etcd does when it starts. A compaction may have removed
// the latest change, if that was a deletion.
func readRevision(tx *bbolt.Tx) (int64, error) {
	keys, meta := tx.Bucket([]byte("key")), tx.Bucket([]byte("meta"))
	if keys == nil || meta == nil {
		return 0, errors.New("its database is not etcd's")
	}
	last, _ := keys.Cursor().Last()
	revision := int64(1)
	for _, stamp := range [][]byte{last, meta.Get([]byte("finishedCompactRev")), meta.Get([]byte("scheduledCompactRev"))} {
		if len(stamp) >= 8 {
			revision = max(revision, int64(binary.BigEndian.Uint64(stamp)))
		}
	}
	return revision, nil
}
