package store

import (
	"bytes"
	"errors"
	"fmt"
	"syscall"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"
)

// Op is one change to the store.
type Op struct {
	bucket       Bucket
	key          string
	data         []byte
	remove       bool
	keepExisting bool
	err          error
}

// Put stores record as it is now.
func Put(bucket Bucket, key string, record proto.Message) Op {
	data, err := proto.Marshal(record)
	return Op{bucket: bucket, key: key, data: data, err: err}
}

// PutBytes stores data, which the caller must leave alone.
func PutBytes(bucket Bucket, key string, data []byte) Op {
	return Op{bucket: bucket, key: key, data: data}
}

// Delete removes a record if there is one.
func Delete(bucket Bucket, key string) Op { return Op{bucket: bucket, key: key, remove: true} }

// group is the changes that arrive while the previous commit is syncing. They
// share one transaction, so a lone writer never waits and many share a sync.
type group struct {
	ops  []Op
	done chan struct{}
	err  error
}

// Write makes ops durable, all or none.
func (s *Store) Write(ops ...Op) error { return s.Submit(ops...)() }

// Submit queues ops behind all that were submitted before, without blocking.
// A caller can so fix the order under its own lock, and wait outside it.
func (s *Store) Submit(ops ...Op) (wait func() error) {
	for _, op := range ops {
		// Refused here, since in the transaction it would fail the whole group.
		if op.key == "" || len(op.key) > bolt.MaxKeySize {
			op.err = errors.New("the key is empty or too long")
		}
		if op.err != nil {
			return func() error { return fmt.Errorf("cannot encode %s/%.300s: %w", op.bucket, op.key, op.err) }
		}
	}
	if len(ops) == 0 {
		return func() error { return nil }
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = &group{done: make(chan struct{})}
	}
	g := s.next
	g.ops = append(g.ops, ops...)
	if !s.committing {
		s.committing = true
		go s.commitGroups()
	}
	return func() error {
		<-g.done
		return g.err
	}
}

func (s *Store) commitGroups() {
	for {
		s.mu.Lock()
		g := s.next
		s.next, s.committing = nil, g != nil
		s.mu.Unlock()
		if g == nil {
			return
		}
		if err := s.db.Update(g.apply); err != nil {
			g.err = writeError(err)
		}
		close(g.done)
	}
}

func writeError(cause error) error {
	if errors.Is(cause, syscall.ENOSPC) || errors.Is(cause, syscall.EDQUOT) || errors.Is(cause, syscall.EFBIG) {
		return fmt.Errorf("cannot write the database: %w; make room on the master's disk, then try again", cause)
	}
	return fmt.Errorf("cannot write the database: %w", cause)
}

func (g *group) apply(tx *bolt.Tx) error {
	total := storedSum(tx)
	for _, op := range g.ops {
		if err := op.apply(tx.Bucket([]byte(op.bucket)), &total); err != nil {
			return err
		}
	}
	return putSum(tx, total)
}

func (op Op) apply(bucket *bolt.Bucket, total *uint64) error {
	key := []byte(op.key)
	if found, old := bucket.Cursor().Seek(key); bytes.Equal(found, key) {
		if op.keepExisting {
			return nil
		}
		*total -= checksum([]byte(op.bucket), key, old)
	}
	if op.remove {
		return bucket.Delete(key)
	}
	*total += checksum([]byte(op.bucket), key, op.data)
	return bucket.Put(key, op.data)
}
