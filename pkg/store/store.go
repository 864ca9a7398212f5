// Package store keeps the master's state in one bbolt file, as protobuf
// records under a schema version.
//
//	meta         "schema"            the format's version, in decimal
//	             "sum"               of all other records' checksums; 8 bytes, big-endian
//	             "epoch", "backups"  EpochRecord, BackupRecord
//	authorities  NAME                AuthorityRecord
//	keys         NAME                KeyListRecord
//	             "dex"               DexRecord
//	leaves       NODE/PROFILE        LeafRecord
//	rotations    "authorities"       Rotation, while one is under way
//	minions      ID                  MinionRecord
//	tokens       ID                  TokenRecord
//	hosts        ID                  ListedHost, of the inventory
//	operators    NAME                OperatorRecord
//	runs         RUN                 Run
//	steps        RUN/STEP            Step, without its jobs
//	jobs         RUN/STEP/MINION     StepJob; then /PART, if the minion has several
//	memos        RUN/STEP/NAME       what a step keeps of its progress, such as a Turn
//	             "etcd-restore"      EtcdRestore, of the newest restore; it belongs to no run
//	             "etcd-serials"      Serials, from which etcd's revocation list is made; likewise
//	slots        MINION              Slot
//	reboots      MINION              QueuedReboot
//	inputs       RUN, or "applied"   RunInput; pruned apart from the run
//	blobs        DIGEST              a state tree or cluster map; minions may fetch these
//	pillars      DIGEST              a pillar tree; never leaves the master
package store

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"sync"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"
)

// Bucket is one kind of record.
type Bucket string

// The buckets, as drawn above.
const (
	meta        Bucket = "meta"
	Authorities Bucket = "authorities"
	Keys        Bucket = "keys"
	Leaves      Bucket = "leaves"
	Rotations   Bucket = "rotations"
	Minions     Bucket = "minions"
	Tokens      Bucket = "tokens"
	Hosts       Bucket = "hosts"
	Operators   Bucket = "operators"
	Runs        Bucket = "runs"
	Steps       Bucket = "steps"
	Jobs        Bucket = "jobs"
	Memos       Bucket = "memos"
	Slots       Bucket = "slots"
	Reboots     Bucket = "reboots"
	Inputs      Bucket = "inputs"
	Blobs       Bucket = "blobs"
	Pillars     Bucket = "pillars"
)

var buckets = []Bucket{meta, Authorities, Keys, Leaves, Rotations, Minions, Tokens, Hosts, Operators, Runs, Steps, Jobs, Memos, Slots, Reboots, Inputs, Blobs, Pillars}

// ErrNotFound reports a key with no record.
var ErrNotFound = errors.New("no such record")

// Store is safe for concurrent use.
type Store struct {
	db *bolt.DB

	mu         sync.Mutex
	next       *group
	committing bool
}

// Close waits for the commit in progress. Later writes fail.
func (s *Store) Close() error { return s.db.Close() }

// Bytes reads a raw record.
func (s *Store) Bytes(bucket Bucket, key string) (data []byte, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		if data = bytes.Clone(tx.Bucket([]byte(bucket)).Get([]byte(key))); data == nil {
			return fmt.Errorf("%s/%s: %w", bucket, key, ErrNotFound)
		}
		return nil
	})
	return data, err
}

// Has tells whether there is a record under key.
func (s *Store) Has(bucket Bucket, key string) (found bool) {
	err := s.db.View(func(tx *bolt.Tx) error {
		found = tx.Bucket([]byte(bucket)).Get([]byte(key)) != nil
		return nil
	})
	return found && err == nil
}

// Get reads a record.
func (s *Store) Get(bucket Bucket, key string, into proto.Message) error {
	data, err := s.Bytes(bucket, key)
	if err != nil {
		return err
	}
	return decode(bucket, key, data, into)
}

// List reads the records whose keys start with prefix, in order of key.
func List[T any, P interface {
	*T
	proto.Message
}](s *Store, bucket Bucket, prefix string) (records []P, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		for key, data := range under(tx, bucket, prefix) {
			record := P(new(T))
			if err := decode(bucket, string(key), data, record); err != nil {
				return err
			}
			records = append(records, record)
		}
		return nil
	})
	return records, err
}

// Sizes gives the bytes of each record whose key starts with prefix, by key.
func (s *Store) Sizes(bucket Bucket, prefix string) (map[string]int, error) {
	sizes := map[string]int{}
	return sizes, s.db.View(func(tx *bolt.Tx) error {
		for key, data := range under(tx, bucket, prefix) {
			sizes[string(key)] = len(key) + len(data)
		}
		return nil
	})
}

func under(tx *bolt.Tx, bucket Bucket, prefix string) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, data []byte) bool) {
		cursor := tx.Bucket([]byte(bucket)).Cursor()
		for key, data := cursor.Seek([]byte(prefix)); key != nil && bytes.HasPrefix(key, []byte(prefix)) && yield(key, data); {
			key, data = cursor.Next()
		}
	}
}

func decode(bucket Bucket, key string, data []byte, into proto.Message) error {
	if err := proto.Unmarshal(data, into); err != nil {
		return fmt.Errorf("record %s/%s is damaged: %w", bucket, key, err)
	}
	return nil
}

// GetOrMake reads a record, first storing the one that create makes if there is
// none. An existing record is never replaced.
func GetOrMake[P proto.Message](s *Store, bucket Bucket, key string, into P, create func() (P, error)) error {
	if err := s.Get(bucket, key, into); !errors.Is(err, ErrNotFound) {
		return err
	}
	record, err := create()
	if err != nil {
		return err
	}
	op := Put(bucket, key, record)
	op.keepExisting = true
	if err := s.Write(op); err != nil {
		return err
	}
	return s.Get(bucket, key, into)
}
