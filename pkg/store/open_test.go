package store

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

func TestUnfitFilesAreRefusedUntouched(t *testing.T) {
	page := os.Getpagesize()
	edit := func(change func([]byte) []byte) func(*Store, string) error {
		return func(s *Store, path string) error {
			check(t, s.Close())
			data, err := os.ReadFile(path)
			check(t, err)
			return os.WriteFile(path, change(data), 0o600)
		}
	}
	for name, c := range map[string]struct {
		spoil func(s *Store, path string) error
		want  string
	}{
		"locked": {func(*Store, string) error { return nil }, "in use by another hkmaster"},
		"newer": {func(s *Store, _ string) error {
			check(t, s.Write(PutBytes(meta, "schema", []byte("2"))))
			return s.Close()
		}, "upgrade hkmaster"},
		"foreign": {func(s *Store, _ string) error {
			check(t, s.db.Update(func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte(meta)) }))
			return s.Close()
		}, "not a hakube database"},
		"empty":                {edit(func([]byte) []byte { return nil }), "it is empty"},
		"one meta page zeroed": {edit(func(data []byte) []byte { clear(data[page : 2*page]); return data }), "damaged"},
		"one bit of a record": {edit(func(data []byte) []byte {
			data[bytes.Index(data, []byte("run-250"))+100] ^= 1
			return data
		}), "do not match their checksum"},
		"text":      {edit(func([]byte) []byte { return bytes.Repeat([]byte("text\n"), 10_000) }), "invalid database"},
		"truncated": {edit(func(data []byte) []byte { return data[:8*page] }), "damaged"},
		"zeroed":    {edit(func(data []byte) []byte { clear(data[2*page:]); return data }), "damaged"},
		"one page zeroed": {edit(func(data []byte) []byte {
			start := bytes.Index(data, []byte("run-250")) / page * page
			clear(data[start : start+page])
			return data
		}), "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			s, path := openNew(t)
			var ops []Op
			for i := range 500 {
				ops = append(ops, PutBytes(Runs, fmt.Sprint("run-", i), fmt.Appendf(nil, "%200d", i)))
			}
			check(t, s.Write(ops...))
			check(t, c.spoil(s, path))
			before, err := os.ReadFile(path)
			check(t, err)
			if _, err := Open(path); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v", err)
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
				t.Error("the file changed")
			}
		})
	}
}

func contents(t *testing.T, s *Store) map[string]string {
	all := map[string]string{}
	check(t, s.db.View(func(tx *bolt.Tx) error {
		for _, bucket := range buckets {
			for key, data := range under(tx, bucket, "") {
				all[string(bucket)+"/"+string(key)] = string(data)
			}
		}
		return nil
	}))
	return all
}

// used gives a closed database that has branches, overflow pages and free ones.
func used(t *testing.T) (path string, sound []byte, records map[string]string) {
	s, path := openNew(t)
	for round := range 3 {
		ops := []Op{PutBytes(Blobs, "large", bytes.Repeat([]byte{byte(round)}, 6000)), PutBytes(Blobs, "empty", nil), Delete(Runs, fmt.Sprint("run-", round-1))}
		for i := round; i < 60; i++ {
			ops = append(ops, PutBytes(Runs, fmt.Sprint("run-", i), fmt.Appendf(nil, "%150d", i+round)))
		}
		check(t, s.Write(ops...))
	}
	records = contents(t, s)
	check(t, s.Close())
	sound, err := os.ReadFile(path)
	check(t, err)
	return path, sound, records
}

func TestDamageAnywhereIsRefusedOrHarmless(t *testing.T) {
	path, sound, records := used(t)
	page, random, refused := os.Getpagesize(), rand.New(rand.NewPCG(1, 1)), 0
	try := func(what string, data []byte) {
		check(t, os.WriteFile(path, data, 0o600))
		s, err := Open(path)
		if err != nil {
			if after, _ := os.ReadFile(path); !bytes.Equal(data, after) || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: the file changed, or is not named in: %v", what, err)
			}
			refused++
			return
		}
		if !maps.Equal(contents(t, s), records) {
			t.Errorf("%s: it opens with other records", what)
		}
		check(t, s.Close())
	}
	for start := 0; start < len(bytes.TrimRight(sound, "\x00")); start += page {
		try(fmt.Sprint("cut at ", start+1), sound[:start+1])
		try(fmt.Sprint("zeroed from ", start), slices.Concat(sound[:start], make([]byte, page), sound[start+page:]))
		for _, reach := range slices.Repeat([]int{16, 80, page}, 10) { // the header and the first elements matter most
			data, at := slices.Clone(sound), start+random.IntN(reach)
			data[at] ^= 1 << random.IntN(8)
			try(fmt.Sprint("a bit flipped at ", at), data)
		}
	}
	if refused < 100 {
		t.Errorf("only %d were refused", refused)
	}
}

func TestDamageWhileOpenReachesNoBackup(t *testing.T) {
	s, _ := openNew(t)
	check(t, s.db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte(Keys)).Put([]byte("stray"), nil) }))
	if n, err := s.WriteTo(new(bytes.Buffer)); n > 0 || err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %d bytes, %v", n, err)
	}
}

func TestADatabaseWithNoSumGainsOne(t *testing.T) {
	s, path := openNew(t)
	check(t, s.Write(putRun("kept")))
	check(t, s.db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte(meta)).Delete([]byte(sumKey)) }))
	for range 2 {
		check(t, s.Close())
		var err error
		s, err = Open(path)
		check(t, err)
	}
	defer func() { check(t, s.Close()) }()
	if !s.Has(meta, sumKey) || !s.Has(Runs, "kept") {
		t.Errorf("got %q", contents(t, s))
	}
}
