// Package pgpkey takes OpenPGP public keyrings apart, so that no gpg is needed. It verifies nothing.
package pgpkey

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	secretKeyTag    = 5
	publicKeyTag    = 6
	secretSubkeyTag = 7
)

var errNoKey = errors.New("it is not an OpenPGP public key")

// Key is a primary key with the packets that follow it.
type Key struct {
	fingerprint, id string
	data            []byte
}

// Is tells whether the key has that fingerprint, or that long or short id, in hexadecimal.
func (k Key) Is(id string) bool {
	id = strings.ToUpper(id)
	return id == k.fingerprint || len(id) >= 8 && strings.HasSuffix(k.id, id)
}

// Ring is a list of keys.
type Ring []Key

// Parse reads binary or armoured keys. There is at least one, unless data is empty.
func Parse(data []byte) (ring Ring, err error) {
	if len(data) > 0 && data[0]&0x80 == 0 || bytes.HasPrefix(data, []byte("\ufeff")) {
		if data, err = dearmour(string(data)); err != nil {
			return nil, err
		}
	}
	for len(data) > 0 {
		tag, start, end := packet(data)
		switch {
		case tag == secretKeyTag || tag == secretSubkeyTag:
			return nil, errors.New("it is a secret key; give the public one")
		case end == 0 || tag != publicKeyTag && len(ring) == 0:
			return nil, errNoKey
		case tag == publicKeyTag:
			ring = append(ring, identify(data[start:end]))
		}
		last := &ring[len(ring)-1]
		last.data, data = append(last.data, data[:end]...), data[end:]
	}
	return ring, nil
}

// packet gives the first packet's kind and the bounds of its body; end is 0 if it is malformed.
func packet(data []byte) (tag byte, start, end int) {
	var head [6]byte
	copy(head[:], data)
	var size uint32
	old := head[0]&0x40 == 0
	if tag = head[0] & 0x3f; old {
		tag >>= 2
	}
	switch width := head[0] & 3; {
	case head[0]&0x80 == 0:
		return 0, 0, 0
	case old && width == 0, !old && head[1] < 192:
		start, size = 2, uint32(head[1])
	case old && width == 1:
		start, size = 3, uint32(binary.BigEndian.Uint16(head[1:]))
	case old && width == 2:
		start, size = 5, binary.BigEndian.Uint32(head[1:])
	case !old && head[1] < 224:
		start, size = 3, uint32(head[1]-192)<<8+uint32(head[2])+192
	case !old && head[1] == 255:
		start, size = 6, binary.BigEndian.Uint32(head[2:])
	default:
		return 0, 0, 0
	}
	if int64(start)+int64(size) > int64(len(data)) {
		return 0, 0, 0
	}
	return tag, start, start + int(size)
}

// identify knows keys of versions 4 and 6. Others are kept, but match no id.
func identify(body []byte) Key {
	switch {
	case bytes.HasPrefix(body, []byte{4}):
		sum := fmt.Sprintf("%X", sha1.Sum(slices.Concat([]byte{0x99, byte(len(body) >> 8), byte(len(body))}, body)))
		return Key{fingerprint: sum, id: sum[len(sum)-16:]}
	case bytes.HasPrefix(body, []byte{6}):
		sum := fmt.Sprintf("%X", sha256.Sum256(append(binary.BigEndian.AppendUint32([]byte{0x9b}, uint32(len(body))), body...)))
		return Key{fingerprint: sum, id: sum[:16]}
	}
	return Key{}
}

// Split parts the keys that have one of the ids from the others.
func (r Ring) Split(ids ...string) (with, without Ring) {
	for _, k := range r {
		if slices.ContainsFunc(ids, k.Is) {
			with = append(with, k)
		} else {
			without = append(without, k)
		}
	}
	return with, without
}

// Holds tells whether r has every key of other, byte for byte.
func (r Ring) Holds(other Ring) bool {
	return !slices.ContainsFunc(other, func(wanted Key) bool {
		return !slices.ContainsFunc(r, func(k Key) bool { return bytes.Equal(k.data, wanted.data) })
	})
}

// Encode gives the content of a keyring, armoured if the file's name ends in .asc.
func (r Ring) Encode(name string) (content []byte) {
	for _, k := range r {
		if strings.HasSuffix(name, ".asc") {
			content = append(content, armour(k.data)...)
		} else {
			content = append(content, k.data...)
		}
	}
	return content
}
