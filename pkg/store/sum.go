package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"
)

// bbolt keeps no checksum of data, so each commit keeps the sum of the records'
// checksums current. That shows a changed bit, and also a record that has gone.
const sumKey = "sum"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(bucket, key, data []byte) uint64 {
	sum := uint32(len(key))
	for _, part := range [][]byte{bucket, key, data} {
		sum = crc32.Update(sum, castagnoli, part)
	}
	return uint64(sum)
}

func sumOfRecords(tx *bolt.Tx) (total uint64, err error) {
	err = tx.ForEach(func(name []byte, bucket *bolt.Bucket) error {
		if bucket == nil {
			return errors.New("it has a record outside any bucket")
		}
		return bucket.ForEach(func(key, data []byte) error {
			if Bucket(name) != meta || string(key) != sumKey {
				total += checksum(name, key, data)
			}
			return nil
		})
	})
	return total, err
}

func storedSum(tx *bolt.Tx) uint64 {
	if data := tx.Bucket([]byte(meta)).Get([]byte(sumKey)); len(data) == 8 {
		return binary.BigEndian.Uint64(data)
	}
	return 0
}

func putSum(tx *bolt.Tx, total uint64) error {
	return tx.Bucket([]byte(meta)).Put([]byte(sumKey), binary.BigEndian.AppendUint64(nil, total))
}

func checkSum(tx *bolt.Tx) error {
	total, err := sumOfRecords(tx)
	if err == nil && total != storedSum(tx) {
		err = errors.New("its records do not match their checksum")
	}
	return err
}
