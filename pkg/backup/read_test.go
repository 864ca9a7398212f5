package backup

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type entry struct {
	name, text string
	kind       byte
}

var (
	emptyBundle = string(make([]byte, 1024))
	manifest    = entry{name: manifestName, text: `{"format": 1}`}
	required    = []entry{manifest, {name: Database}, {name: statesName, text: emptyBundle}, {name: pillarName, text: emptyBundle}}
)

func tarOf(entries ...entry) []byte {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, e := range entries {
		must(0, w.WriteHeader(&tar.Header{Name: e.name, Typeflag: e.kind, Size: int64(len(e.text)), Linkname: "../.."}))
		must(w.Write([]byte(e.text)))
	}
	must(0, w.Close())
	return data.Bytes()
}

func plus(more ...entry) []byte { return tarOf(slices.Concat(required, more)...) }

func withArtifact(text string) []byte {
	listed := entry{name: manifestName, text: `{"format": 1, "with_artifacts": true, "artifacts": [` + text + `]}`}
	return tarOf(slices.Concat([]entry{listed}, required[1:], []entry{{name: "artifacts/0", text: "x"}})...)
}

var malformed = []struct {
	archive []byte
	problem string
}{
	{plus(entry{name: "../escaped"}), "has no place"},
	{plus(entry{name: "/escaped"}), "has no place"},
	{plus(entry{name: "snapshots/../../escaped"}), "has no place"},
	{plus(entry{name: "snapshots/.."}), "has no place"},
	{plus(entry{name: "snapshots/link", kind: tar.TypeSymlink}), "has no place"},
	{plus(entry{name: "snapshots/link", kind: tar.TypeLink}), "has no place"},
	{plus(entry{name: "artifacts/0", text: "x"}), "has no place"},
	{plus(entry{name: Database}), "has no place"},
	{plus(entry{name: "snapshots/a"}, entry{name: "snapshots/a"}), "file exists"},
	{append(plus(), 1), "follows its end"},
	{tarOf(manifest, entry{name: statesName, text: string(tarOf(entry{name: "../escaped"}))}), "leaves the tree"},
	{tarOf(required[:3]...), "lacks " + pillarName},
	{tarOf(required[1:]...), "does not start with a manifest"},
	{tarOf(entry{name: manifestName, text: "{}"}), "malformed"},
	{tarOf(entry{name: manifestName, text: `{"taken": 1, "format": 2}`}), "format 2 is newer"},
	{withArtifact(`{"name": "../x", "version": "1", "arch": "amd64"}`), "is not valid"},
	{withArtifact(`{"name": "x", "version": "1", "arch": "amd64", "digest": "0"}`), "does not have its digest"},
}

// tryUnpack fails the test if anything but plain files appears, or anything outside the folder.
func tryUnpack(t *testing.T, archive []byte) error {
	outer := t.TempDir()
	dir := filepath.Join(outer, "a", "b")
	check(t, os.MkdirAll(dir, 0o700))
	_, err := unpack(bytes.NewReader(archive), dir)
	check(t, filepath.WalkDir(outer, func(path string, e os.DirEntry, err error) error {
		if !strings.HasPrefix(dir, path) && (!strings.HasPrefix(path, dir+"/") || !e.IsDir() && !e.Type().IsRegular()) {
			t.Errorf("it made %s", path)
		}
		return err
	}))
	return err
}

func TestOnlyWhatTheFormatHasIsUnpacked(t *testing.T) {
	check(t, tryUnpack(t, plus(entry{name: "snapshots/20260101T000000.000Z.db"})))
	for _, c := range malformed {
		wantError(t, tryUnpack(t, c.archive), c.problem)
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(plus())
	for _, c := range malformed {
		f.Add(c.archive)
	}
	f.Fuzz(func(t *testing.T, archive []byte) { _ = tryUnpack(t, archive) })
}

func TestASoundFileWithAnUnsoundDatabaseIsRefused(t *testing.T) {
	m := newMaster(t)
	for database, problem := range map[string]string{"": "is empty", strings.Repeat("x", 1<<15): "cannot open"} {
		var file bytes.Buffer
		check(t, seal(t.Context(), &file, m.lock(), func(a archive) error {
			for _, e := range slices.Concat(required[:1], required[2:], []entry{{name: Database, text: database}}) {
				check(t, a.addBytes(e.name, []byte(e.text)))
			}
			return nil
		}))
		r := Restore{File: m.path("backup"), Key: m.key, DataDir: t.TempDir()}
		check(t, os.WriteFile(r.File, file.Bytes(), 0o600))
		_, err := r.Run(t.Context())
		wantError(t, err, problem)
		equal(t, "the data folder", len(contents(r.DataDir)), 0)
	}
}
