package store

import (
	"io"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"
)

// WriteTo writes the database as it is at one moment, unless Open would refuse the
// copy. A write that must grow the file waits until it has returned, so w should be quick.
func (s *Store) WriteTo(w io.Writer) (n int64, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		if err := checkSum(tx); err != nil {
			return damaged(s.db.Path(), err)
		}
		n, err = tx.WriteTo(w)
		return err
	})
	return n, err
}

// Rewrite gives the writes that store those records of a bucket that edit changes and returns true for.
func Rewrite[T any, P interface {
	*T
	proto.Message
}](s *Store, bucket Bucket, edit func(P) bool) (ops []Op, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte(bucket)).ForEach(func(key, data []byte) error {
			record := P(new(T))
			err := decode(bucket, string(key), data, record)
			if err == nil && edit(record) {
				ops = append(ops, Put(bucket, string(key), record))
			}
			return err
		})
	})
	return ops, err
}
