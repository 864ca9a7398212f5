package value

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func FuzzTheQuickReaderAgreesWithTheDecoder(f *testing.F) {
	for _, seed := range []string{
		` {"a" : [1, -0, 2.0, 1e3, 9223372036854775808, true, false, null, {}, []], "a": {"": ""}} `, `"\"\\\ud800\u00e9é,:"`, "\"\xff\"", "7", "[1e999]", "[1,]", "",
		strings.Repeat("[", MaxDepth+1) + strings.Repeat("]", MaxDepth+1), strings.Repeat(`{"a":`, MaxDepth+1) + "1" + strings.Repeat("}", MaxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		want, err := readJSON(decoder, 0)
		if got, ok := readValidJSON(data); ok != (err == nil && json.Valid(data)) || ok && Repr(got) != Repr(want) {
			t.Errorf("%q gave %s, %t; the decoder %s, %v", data, Repr(got), ok, Repr(want), err)
		}
	})
}
