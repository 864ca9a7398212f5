package file

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/hakube/hakube/pkg/value"
)

// encoding is a character set by Python's name. The zero value is UTF-8.
type encoding struct {
	mark string
	// put appends a character, or reports that the set lacks it.
	put func(out []byte, r rune) ([]byte, bool)
}

// UnmarshalValue implements schema.Unmarshaler.
func (e *encoding) UnmarshalValue(v value.Value, _ value.Origin) error {
	name := strings.NewReplacer("-", "", "_", "", "windows", "cp").Replace(strings.ToLower(value.Str(v)))
	found, ok := map[string]encoding{
		"utf8":      {},
		"utf8sig":   {"\ufeff", func(out []byte, r rune) ([]byte, bool) { return utf8.AppendRune(out, r), true }},
		"utf16":     {"\xff\xfe", putUTF16(binary.LittleEndian)},
		"utf16le":   {"", putUTF16(binary.LittleEndian)},
		"utf16be":   {"", putUTF16(binary.BigEndian)},
		"ascii":     {"", func(out []byte, r rune) ([]byte, bool) { return append(out, byte(r)), r < utf8.RuneSelf }},
		"latin1":    {"", putByte(charmap.ISO8859_1)},
		"iso88591":  {"", putByte(charmap.ISO8859_1)},
		"iso885915": {"", putByte(charmap.ISO8859_15)},
		"cp1252":    {"", putByte(charmap.Windows1252)},
	}[name]
	if *e = found; !ok {
		return errors.New("must be utf-8, utf-8-sig, utf-16, utf-16-le, utf-16-be, ascii, latin-1, iso-8859-15 or cp1252")
	}
	return nil
}

func putUTF16(order binary.AppendByteOrder) func([]byte, rune) ([]byte, bool) {
	return func(out []byte, r rune) ([]byte, bool) {
		for _, unit := range utf16.AppendRune(nil, r) {
			out = order.AppendUint16(out, unit)
		}
		return out, true
	}
}

func putByte(set *charmap.Charmap) func([]byte, rune) ([]byte, bool) {
	return func(out []byte, r rune) ([]byte, bool) {
		b, ok := set.EncodeRune(r)
		return append(out, b), ok
	}
}

func (e encoding) encode(text []byte, onError string) ([]byte, error) {
	if e.put == nil {
		return text, nil
	}
	out := []byte(e.mark)
	for at, r := range string(text) {
		if longer, ok := e.put(out, r); ok {
			out = longer
		} else if onError == "replace" {
			out = append(out, '?')
		} else if onError == "strict" {
			return nil, fmt.Errorf("line %d has a character that the encoding lacks; see encoding_errors", 1+bytes.Count(text[:at], []byte("\n")))
		}
	}
	return out, nil
}
