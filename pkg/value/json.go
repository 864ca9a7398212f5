package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

var (
	errTooDeep  = fmt.Errorf("data is nested more than %d levels deep", MaxDepth)
	errTooLarge = fmt.Errorf("data is larger than %d MiB", maxText>>20)
)

// ToJSON encodes v compactly, keeping the order of keys and writing 1.0 for a
// whole float. Keys that are not strings become their JSON text.
func ToJSON(v Value) ([]byte, error) { return appendJSON(nil, v, 0) }

// MarshalJSON encodes d as ToJSON does.
func (d *Dict) MarshalJSON() ([]byte, error) { return ToJSON(d) }

// MarshalJSON encodes l as ToJSON does.
func (l *List) MarshalJSON() ([]byte, error) { return ToJSON(l) }

// UnmarshalJSON replaces d with a JSON object; null leaves it alone.
func (d *Dict) UnmarshalJSON(data []byte) error {
	v, err := FromJSON(data)
	if err != nil || v == nil {
		return err
	}
	read, ok := v.(*Dict)
	if !ok {
		return fmt.Errorf("expected a JSON object, found %s", Kind(v))
	}
	*d = *read
	return nil
}

func appendJSON(out []byte, v Value, depth int) ([]byte, error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	if len(out) > maxText {
		return nil, errTooLarge
	}
	switch v := v.(type) {
	case nil:
		return append(out, "null"...), nil
	case bool:
		return strconv.AppendBool(out, v), nil
	case int64:
		return strconv.AppendInt(out, v, 10), nil
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, errors.New("JSON cannot hold infinity or NaN")
		}
		return append(out, formatFloat(v)...), nil
	case string:
		return appendString(out, v), nil
	case *List:
		return appendArray(out, v, depth)
	case *Dict:
		return appendObject(out, v, depth)
	}
	foreign, err := json.Marshal(v)
	if err != nil {
		return nil, fmt.Errorf("JSON cannot hold %s: %w", Kind(v), err)
	}
	return append(out, foreign...), nil
}

func appendArray(out []byte, l *List, depth int) (_ []byte, err error) {
	out = append(out, '[')
	for i, item := range l.items() {
		if i > 0 {
			out = append(out, ',')
		}
		if out, err = appendJSON(out, item, depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, ']'), nil
}

func appendObject(out []byte, d *Dict, depth int) (_ []byte, err error) {
	out = append(out, '{')
	for i := range d.Len() {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(appendString(out, jsonKey(d.entries[i].key)), ':')
		if out, err = appendJSON(out, d.entries[i].value, depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

func jsonKey(key Value) string {
	switch key := key.(type) {
	case nil:
		return "null"
	case bool:
		return strconv.FormatBool(key)
	}
	return Str(key)
}

// appendString writes bytes that are not UTF-8 as U+FFFD.
func appendString(out []byte, text string) []byte {
	out = append(out, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n' || r == '\r' || r == '\t':
			out = append(out, escape(r)...)
		case r < ' ':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, string(r)...)
		}
	}
	return append(out, '"')
}

// FromJSON decodes one JSON document. A number is an int64 unless it has a
// fraction or exponent, or is too large for one. Errors never quote the data;
// one of syntax is a *JSONError.
func FromJSON(data []byte) (Value, error) {
	if len(data) > maxText {
		return nil, errTooLarge
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if v, ok := readValidJSON(data); ok {
		return v, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	v, err := readJSON(decoder, 0)
	if errors.Is(err, errTooDeep) {
		return nil, err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, diagnose(data, len(data), "it ends too soon")
	}
	offset := int(decoder.InputOffset())
	if err != nil {
		return nil, diagnose(data, offset, "check the commas, quotes and brackets")
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, diagnose(data, offset, "more text follows the value")
	}
	return v, nil
}

func readJSON(decoder *json.Decoder, depth int) (Value, error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Number:
		if !strings.ContainsAny(string(token), ".eE") {
			if n, err := token.Int64(); err == nil {
				return n, nil
			}
		}
		return token.Float64()
	case json.Delim:
		if token == '[' {
			return readArray(decoder, depth)
		}
		return readObject(decoder, depth)
	}
	return token, nil
}

func readArray(decoder *json.Decoder, depth int) (Value, error) {
	l := NewList()
	for decoder.More() {
		item, err := readJSON(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		l.Items = append(l.Items, item)
	}
	_, err := decoder.Token()
	return l, err
}

func readObject(decoder *json.Decoder, depth int) (Value, error) {
	d := NewDict()
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		item, err := readJSON(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		d.Set(key, item)
	}
	_, err := decoder.Token()
	return d, err
}
