package pgpkey

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

// gpg made the keys, and printed these fingerprints.
const one, two = "7628C57FF8721E7D1A419B6FA6986F5417B3483F", "5DE69F0D39FC3DB5B69470CCCE5221FA131DC5D0"

func both(t testing.TB) []byte {
	first, err1 := os.ReadFile("testdata/one.asc")
	second, err2 := os.ReadFile("testdata/two.asc")
	if err1 != nil || err2 != nil {
		t.Fatal(err1, err2)
	}
	return append(first, second...)
}

func TestKeysAreReadAndWrittenAsGPGDoes(t *testing.T) {
	saved := "\ufeffA note\r\n" + strings.ReplaceAll(strings.ReplaceAll(string(both(t)), "-----\n\n", "-----\nVersion: 1\n\n"), "\n", "\r\n")
	ring, err := Parse([]byte(saved))
	if err != nil || len(ring) != 2 || !bytes.Equal(ring.Encode("x.asc"), both(t)) {
		t.Fatalf("got %s, %v", ring.Encode("x.asc"), err)
	}
	for id, want := range map[string]int{one: 1, strings.ToLower(two[24:]): 1, two[32:]: 1, two[36:]: 0, two[:16]: 0} {
		if with, without := ring.Split(id); len(with) != want || len(without) != 2-want {
			t.Errorf("%d keys have the id %s", len(with), id)
		}
	}
	binary := ring.Encode("x.gpg")
	for name, data := range map[string][]byte{
		"a page": []byte("<html>"), "half a key": binary[:len(binary)-1], "half the armour": both(t)[:200], "a secret key": {0x94, 1, 4},
	} {
		if _, err := Parse(data); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}

func FuzzParse(f *testing.F) {
	ring, _ := Parse(both(f))
	f.Add(both(f))
	f.Add(ring.Encode("x.gpg"))
	f.Fuzz(func(t *testing.T, data []byte) {
		ring, _ := Parse(data)
		for _, name := range []string{"x.asc", "x.gpg"} {
			if again, err := Parse(ring.Encode(name)); err != nil || len(again) != len(ring) || !again.Holds(ring) {
				t.Errorf("%s reads differently: %v", name, err)
			}
		}
	})
}
