package artifact

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/internal/digest"
)

var (
	runc    = Ref{"runc", "1.3.3", "amd64"}
	haproxy = Ref{Image, "haproxy:3.2", "amd64"}
)

func exported(t testing.TB, contents map[Ref]string) ([]byte, []Entry) {
	t.Helper()
	s := mustOpen(t, t.TempDir())
	var refs []Ref
	for ref, content := range contents {
		if _, err := s.Add(ref, strings.NewReader(content)); err != nil {
			t.Fatal(err)
		}
		refs = append(refs, ref, ref)
	}
	var archive bytes.Buffer
	entries, err := s.Export(&archive, refs)
	if err != nil {
		t.Fatal(err)
	}
	return archive.Bytes(), entries
}

// forged is an archive with a sound sum of its list, and these further members.
func forged(t testing.TB, format int, entries any, members ...string) string {
	t.Helper()
	list, err := json.Marshal(map[string]any{"format": format, "entries": entries})
	if err != nil {
		t.Fatal(err)
	}
	return tarOf(t, append([]string{listMember, string(list), listSumMember, string(sumLine(list))}, members...)...)
}

func entryOf(ref Ref, content string) Entry {
	return Entry{Ref: ref, Digest: digest.Of([]byte(content)), Size: int64(len(content))}
}

func TestAnArchiveCarriesEntries(t *testing.T) {
	contents := map[Ref]string{kubelet: "same", kubectl: "same", haproxy: savedHaproxy(t)}
	archive, entries := exported(t, contents)
	if again, _ := exported(t, contents); !bytes.Equal(archive, again) {
		t.Error("two exports of the same entries differ")
	}
	dir := t.TempDir()
	for range 2 {
		got, err := mustOpen(t, dir).Import(bytes.NewReader(archive), false)
		if err != nil || !slices.Equal(got, entries) || len(got) != 3 || !slices.Equal(mustOpen(t, dir).List(), entries) {
			t.Fatalf("got %v, %v; want %v", got, err, entries)
		}
	}
	wantFiles(t, mustOpen(t, dir), "same", contents[haproxy])
}

func TestAFaultyArchiveImportsNothing(t *testing.T) {
	a, b := entryOf(kubelet, "a"), entryOf(kubectl, "b")
	blobA, blobB := blobMembers+a.Digest, blobMembers+b.Digest
	image, longer := entryOf(haproxy, savedHaproxy(t)), b
	longer.Size++
	whole := forged(t, 1, []Entry{a, b}, blobA, "a", blobB, "b")
	for _, c := range [][2]string{
		{"", "not a file that"},
		{savedHaproxy(t), "not a file that"},
		{forged(t, 2, "another shape"), "has format 2, and this release reads up to 1"},
		{forged(t, 0, []Entry{a}, blobA, "a"), "malformed"},
		{strings.Replace(whole, "1.34.3", "1.34.2", 1), "list of artifacts does not have its digest"},
		{forged(t, 1, []Entry{a, b}, blobA, "a"), "kubectl 1.34.3 (amd64) is missing"},
		{forged(t, 1, []Entry{a, b}, blobA, "a", blobB, "c"), "kubectl 1.34.3 (amd64) does not have its digest"},
		{forged(t, 1, []Entry{a, longer}, blobA, "a", blobB, "b"), "does not have its digest"},
		{forged(t, 1, []Entry{a}, blobA, "a", blobA, "a"), "twice"},
		{forged(t, 1, []Entry{a}, blobA, "a", "../index.json", "{}"), "does not list"},
		{forged(t, 1, []Entry{a, a}, blobA, "a"), "listed twice"},
		{forged(t, 1, []Entry{{Ref: kubelet, Digest: "../x", Size: 1}}, "blobs/../x", "a"), "no digest"},
		{forged(t, 1, []Entry{entryOf(Ref{"../x", "1", "amd64"}, "a")}, blobA, "a"), "is not valid"},
		{forged(t, 1, []Entry{entryOf(haproxy, "a")}, blobA, "a"), "docker save"},
		{forged(t, 1, []Entry{image}, blobMembers+image.Digest, savedHaproxy(t)), "image id"},
	} {
		s := mustOpen(t, t.TempDir())
		kept := mustAdd(t, s, runc, "kept")
		_, err := s.Import(strings.NewReader(c[0]), true)
		wantError(t, err, c[1])
		if _, ofArchive := errors.AsType[ArchiveError](err); !ofArchive || !slices.Equal(s.List(), []Entry{kept}) {
			t.Errorf("%s: got a %T, and the store has %v", c[1], err, s.List())
		}
		wantFiles(t, s, "kept")
	}
}

func TestAnArchiveThatIsCutShortImportsNothing(t *testing.T) {
	archive, _ := exported(t, map[Ref]string{kubelet: strings.Repeat("a", 512), kubectl: strings.Repeat("b", 512)})
	s := mustOpen(t, t.TempDir())
	const endMark = 1024
	for size := 0; size < len(archive)-endMark; size += 128 {
		if _, err := s.Import(bytes.NewReader(archive[:size]), false); err == nil {
			t.Fatalf("%d of %d bytes were taken", size, len(archive))
		}
		wantFiles(t, s)
	}
}

func TestOtherContentIsTakenOnlyOnRequest(t *testing.T) {
	archive, entries := exported(t, map[Ref]string{kubelet: "new", kubectl: "client", haproxy: savedHaproxy(t)})
	s := mustOpen(t, t.TempDir())
	repacked := savedHaproxy(t) + strings.Repeat("\x00", 512)
	mustAdd(t, s, kubelet, "old")
	entries[0] = mustAdd(t, s, haproxy, repacked)
	_, err := s.Import(bytes.NewReader(archive), false)
	wantError(t, err, "other content for kubelet 1.34.3 (amd64): --replace")
	wantFiles(t, s, "old", repacked)

	if got, err := s.Import(bytes.NewReader(archive), true); err != nil || !slices.Equal(got, entries) {
		t.Errorf("got %v, %v; want %v", got, err, entries)
	}
	wantFiles(t, s, "new", "client", repacked)
}

func TestARottenFileIsNotExported(t *testing.T) {
	s := mustOpen(t, t.TempDir())
	mustWrite(t, s.blobPath(mustAdd(t, s, kubelet, "good").Digest), "evil")
	_, err := s.Export(io.Discard, []Ref{kubelet})
	wantError(t, err, "kubelet 1.34.3 (amd64): its stored file is damaged")
}

func TestArchivesAreStreamed(t *testing.T) {
	const size = 32 << 20
	from, to := mustOpen(t, t.TempDir()), mustOpen(t, t.TempDir())
	mustAdd(t, from, kubelet, strings.Repeat("x", size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r, w := io.Pipe()
	go func() {
		_, err := from.Export(w, []Ref{kubelet})
		w.CloseWithError(err)
	}()
	_, err := to.Import(r, false)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err != nil || used > size/8 {
		t.Errorf("got %v after allocating %d bytes", err, used)
	}
}

func FuzzImport(f *testing.F) {
	archive, _ := exported(f, map[Ref]string{kubelet: "a", haproxy: savedHaproxy(f)})
	members := tar.NewReader(bytes.NewReader(archive))
	if _, err := members.Next(); err != nil {
		f.Fatal(err)
	}
	list, _ := io.ReadAll(members)
	f.Add([]byte{}, archive)
	_, blobs, _ := bytes.Cut(archive, []byte(blobMembers))
	f.Add(list, append([]byte(blobMembers), blobs...))
	// A list that is given apart gets its sum, which no mutation would find.
	f.Fuzz(func(t *testing.T, list, rest []byte) {
		if len(list) > 0 {
			head := tarOf(t, listMember, string(list), listSumMember, string(sumLine(list)))
			rest = append([]byte(head[:len(head)-1024]), rest...)
		}
		s := mustOpen(t, t.TempDir())
		s.maxSize = 1 << 20
		entries, err := s.Import(bytes.NewReader(rest), false)
		if err != nil {
			wantFiles(t, s)
		}
		if len(s.List()) != len(entries) {
			t.Errorf("%d entries are stored, and %d reported", len(s.List()), len(entries))
		}
		for _, e := range entries {
			if content, _ := os.ReadFile(s.blobPath(e.Digest)); digest.Of(content) != e.Digest || e.Validate() != nil {
				t.Errorf("%v was taken", e)
			}
		}
	})
}
