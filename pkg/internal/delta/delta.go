// Package delta describes one encoded cluster map by its difference from another.
package delta

import (
	"errors"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// maxSize bounds what Apply makes, since pieces may repeat the base at will.
const maxSize = 64 << 20

// Between gives the pieces that make next from base. It is right for any bytes, and short where
// both are protobuf messages that share most of their fields.
func Between(base, next []byte) []*hakubev1.MapPiece {
	offsets, end := map[string]uint64{}, uint64(0)
	for field := range fields(base) {
		offsets[string(field)] = end
		end += uint64(len(field))
	}
	last := new(hakubev1.MapPiece)
	pieces := []*hakubev1.MapPiece{last}
	for field := range fields(next) {
		switch offset, shared := offsets[string(field)]; {
		case !shared:
			last.Added = append(last.Added, field...)
		case len(last.GetAdded()) == 0 && offset == last.GetOffset()+last.GetLength():
			last.Length += uint64(len(field))
		default:
			last = &hakubev1.MapPiece{Offset: offset, Length: uint64(len(field))}
			pieces = append(pieces, last)
		}
	}
	return pieces
}

// fields cuts a message into its top-level fields. What is malformed is one last field.
func fields(message []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(message) > 0 {
			_, _, n := protowire.ConsumeField(message)
			if n < 0 {
				n = len(message)
			}
			if !yield(message[:n]) {
				return
			}
			message = message[n:]
		}
	}
}

// Apply undoes Between. The caller checks the result against its digest.
func Apply(base []byte, pieces []*hakubev1.MapPiece) ([]byte, error) {
	next, size := make([]byte, 0, len(base)), uint64(len(base))
	for _, piece := range pieces {
		offset, length := piece.GetOffset(), piece.GetLength()
		if offset > size || length > size-offset || len(next) > maxSize {
			return nil, errors.New("the changes do not fit the map")
		}
		next = append(append(next, base[offset:offset+length]...), piece.GetAdded()...)
	}
	return next, nil
}
