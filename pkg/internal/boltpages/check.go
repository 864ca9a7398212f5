// Package boltpages checks the structure of a bbolt file, as bbolt's Tx.Check would.
// That cannot be used on a damaged file: it may recurse without end, or crash in a
// goroutine of its own, and so would end hkmaster.
package boltpages

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"os"

	"go.etcd.io/bbolt"
)

// Where a meta page has these, after its header.
const (
	metaFreelist = 32
	metaTxID     = 48
	metaChecksum = 56
)

// Check reads every page of a database that is open read-only.
func Check(tx *bbolt.Tx) error {
	f, err := os.Open(tx.DB().Path())
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if _, err := f.ReadAt(make([]byte, 1), tx.Size()-1); err != nil {
		return fmt.Errorf("its last page cannot be read: %w", err)
	}
	size := int64(tx.DB().Info().PageSize)
	p := pages{file: f, size: uint64(size), used: make([]bool, tx.Size()/size)}
	freelist := uint64(math.MaxUint64)
	for id := range uint64(metaPages) {
		meta, err := p.readMeta(id)
		if err != nil {
			return fmt.Errorf("page %d %w", id, err)
		} else if native.Uint64(meta[metaTxID:]) == uint64(tx.ID()) {
			freelist = native.Uint64(meta[metaFreelist:])
		}
	}
	if err := p.check(uint64(tx.Cursor().Bucket().RootPage()), span{}, 0); err != nil || freelist == math.MaxUint64 {
		return err
	}
	if err := p.checkFreelist(freelist); err != nil {
		return fmt.Errorf("page %d %w", freelist, err)
	}
	return nil
}

// readMeta refuses what bbolt would pass over, going back silently to the commit before.
func (p *pages) readMeta(id uint64) ([]byte, error) {
	page, err := p.read(id)
	if err != nil {
		return nil, err
	} else if native.Uint16(page[8:]) != metaPage {
		return nil, errors.New("is not a meta page")
	}
	meta, sum := page[headerSize:], fnv.New64a()
	if _, _ = sum.Write(meta[:metaChecksum]); sum.Sum64() != native.Uint64(meta[metaChecksum:]) {
		return nil, errors.New("does not match its checksum")
	}
	return meta, nil
}

// checkFreelist follows the tree's check, since a page in use that is listed would be overwritten.
func (p *pages) checkFreelist(id uint64) error {
	page, err := p.read(id)
	if err != nil {
		return err
	} else if native.Uint16(page[8:]) != freelistPage {
		return errors.New("is not the list of free pages")
	}
	count, list := uint64(native.Uint16(page[10:])), page[headerSize:]
	if count == math.MaxUint16 { // the true count comes first
		count, list = native.Uint64(list), list[8:]
	}
	if count > uint64(len(list))/8 {
		return errors.New("lists more free pages than fit in it")
	}
	for i := range count {
		free := native.Uint64(list[8*i:])
		if free >= uint64(len(p.used)) || p.used[free] {
			return fmt.Errorf("lists page %d as free, which is not", free)
		}
		p.used[free] = true
	}
	return nil
}
