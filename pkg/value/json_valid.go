package value

import (
	"bytes"
	"encoding/json"
	"strconv"
	"unicode/utf8"
)

// validJSON reads text that json.Valid has accepted, several times as fast as a
// json.Decoder gives tokens. It gives up on what the decoder would refuse.
type validJSON struct {
	rest   []byte
	gaveUp bool
}

func readValidJSON(data []byte) (_ Value, ok bool) {
	if !json.Valid(data) {
		return nil, false
	}
	r := validJSON{rest: data}
	v := r.value(0)
	return v, !r.gaveUp
}

// next skips to the next byte that is neither space nor a separator.
func (r *validJSON) next() byte {
	for ; ; r.rest = r.rest[1:] {
		if c := r.rest[0]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
}

func (r *validJSON) take(n int) (taken []byte) {
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *validJSON) value(depth int) Value {
	if depth > MaxDepth {
		r.gaveUp = true
		return nil
	}
	switch r.next() {
	case '"':
		return r.text()
	case '[':
		l := NewList()
		for r.take(1); !r.gaveUp && r.next() != ']'; {
			l.Items = append(l.Items, r.value(depth+1))
		}
		r.take(1)
		return l
	case '{':
		d := NewDict()
		for r.take(1); !r.gaveUp && r.next() != '}'; {
			d.Set(r.text(), r.value(depth+1))
		}
		r.take(1)
		return d
	case 't':
		r.take(len("true"))
		return true
	case 'f':
		r.take(len("false"))
		return false
	case 'n':
		r.take(len("null"))
		return nil
	}
	return r.number()
}

func (r *validJSON) text() string {
	end, plain := 1, true
	for ; r.rest[end] != '"'; end++ {
		if r.rest[end] == '\\' {
			end, plain = end+1, false
		}
	}
	quoted := r.take(end + 1)
	if plain && utf8.Valid(quoted) {
		return string(quoted[1:end])
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // it is a valid string
	return text
}

func (r *validJSON) number() Value {
	digits := r.take(len(r.rest) - len(bytes.TrimLeft(r.rest, "+-.0123456789eE")))
	if !bytes.ContainsAny(digits, ".eE") {
		if n, err := strconv.ParseInt(string(digits), 10, 64); err == nil {
			return n
		}
	}
	n, err := strconv.ParseFloat(string(digits), 64)
	r.gaveUp = r.gaveUp || err != nil
	return n
}
