package boltpages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// The layout of a bbolt page: a header, a table of elements, their keys and values.
const (
	headerSize   = 16 // id 8, kind 2, count 2, overflow 4
	elementSize  = 16 // branch: offset 4, key size 4, child 8; leaf: flags 4, offset 4, key size 4, value size 4
	bucketSize   = 16 // root page 8, sequence 8; with root 0, its one page follows
	branchPage   = 1
	leafPage     = 2
	metaPage     = 4
	freelistPage = 16
	bucketFlag   = 1
	metaPages    = 2
	deepestLevel = 64
)

var native = binary.NativeEndian

// pages reads a database from its file, and not through a memory map.
type pages struct {
	file io.ReaderAt
	size uint64
	// used has an entry for every page of the database.
	used []bool
}

// span is the keys that a page may hold: from low up to, but not, high. Nil is no limit.
type span struct{ low, high []byte }

func (p *pages) check(id uint64, within span, level int) error {
	page, err := p.read(id)
	if err != nil {
		return fmt.Errorf("page %d %w", id, err)
	}
	return p.checkContent(id, page, within, level)
}

func (p *pages) read(id uint64) ([]byte, error) {
	if id >= uint64(len(p.used)) {
		return nil, errors.New("is outside the file")
	}
	var header [headerSize]byte
	if _, err := p.file.ReadAt(header[:], int64(id*p.size)); err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	if own := native.Uint64(header[:]); own != id {
		return nil, fmt.Errorf("calls itself page %d", own)
	}
	end := id + 1 + uint64(native.Uint32(header[12:]))
	if end > uint64(len(p.used)) {
		return nil, errors.New("runs past the end of the file")
	}
	for i := id; i < end; i++ {
		if p.used[i] {
			return nil, errors.New("is used twice")
		}
		p.used[i] = true
	}
	page := make([]byte, (end-id)*p.size)
	if _, err := p.file.ReadAt(page, int64(id*p.size)); err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	return page, nil
}

func (p *pages) checkContent(id uint64, page []byte, within span, level int) error {
	elements, err := parsePage(page, within)
	if err != nil {
		return fmt.Errorf("page %d %w", id, err)
	} else if level > deepestLevel {
		return fmt.Errorf("page %d lies too deep", id)
	}
	for i, e := range elements {
		switch {
		case e.branch && i+1 < len(elements):
			err = p.check(e.child, span{e.key, elements[i+1].key}, level+1)
		case e.branch:
			err = p.check(e.child, span{e.key, within.high}, level+1)
		case e.bucket:
			err = p.checkBucket(id, e.value, level+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pages) checkBucket(id uint64, value []byte, level int) error {
	if len(value) >= bucketSize && native.Uint64(value) != 0 {
		return p.check(native.Uint64(value), span{}, level)
	}
	if len(value) < bucketSize+headerSize || native.Uint16(value[bucketSize+8:]) != leafPage {
		return fmt.Errorf("page %d holds a broken bucket", id)
	}
	return p.checkContent(id, value[bucketSize:], span{}, level)
}

type element struct {
	key, value     []byte
	branch, bucket bool
	child          uint64
}

func parsePage(page []byte, within span) ([]element, error) {
	kind, count := native.Uint16(page[8:]), int(native.Uint16(page[10:]))
	if kind != leafPage && (kind != branchPage || count == 0) {
		return nil, errors.New("is neither a branch nor a leaf")
	}
	elements := make([]element, count)
	for i := range elements {
		e, fits := parseElement(page[min(headerSize+i*elementSize, len(page)):], kind == branchPage)
		if !fits {
			return nil, errors.New("has an entry that does not fit in it")
		}
		if bytes.Compare(e.key, within.low) < 0 || within.high != nil && bytes.Compare(e.key, within.high) >= 0 || i > 0 && bytes.Compare(e.key, elements[i-1].key) <= 0 {
			return nil, errors.New("has keys out of order")
		}
		elements[i] = e
	}
	return elements, nil
}

// parseElement takes a page from an element on, since offsets count from there.
func parseElement(rest []byte, branch bool) (e element, fits bool) {
	if len(rest) < elementSize {
		return e, false
	}
	word := func(i int) uint64 { return uint64(native.Uint32(rest[4*i:])) }
	offset, keySize, valueSize := word(1), word(2), word(3)
	if e.branch = branch; branch {
		offset, keySize, valueSize, e.child = word(0), word(1), 0, native.Uint64(rest[8:])
	} else {
		e.bucket = word(0)&bucketFlag != 0
	}
	if offset+keySize+valueSize > uint64(len(rest)) {
		return e, false
	}
	e.key, e.value = rest[offset:][:keySize], rest[offset+keySize:][:valueSize]
	return e, true
}
