package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/hakube/hakube/pkg/state/statetest"
)

func zipOf(t *testing.T, headers ...zip.FileHeader) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, header := range headers {
		if _, err := w.CreateRaw(&header); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func zstdOf(t *testing.T, text string) string {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoder.EncodeAll([]byte(text), nil))
}

func TestBombsWriteNothing(t *testing.T) {
	// Headers describe the member that follows, so an endless row of them has no member to count.
	padded := tarOf(t, tar.Header{Name: "f", PAXRecords: map[string]string{"comment": strings.Repeat("x", 1<<20-1024)}})
	var deep []tar.Header
	for i := range maxMembers/100 + 1 {
		deep = append(deep, file(strconv.Itoa(i)+strings.Repeat("/d", 100)))
	}
	for _, c := range []struct{ want, data string }{
		{"limit of 256 MiB", strings.Repeat(zstdOf(t, padded[:len(padded)-3*512]), 300)},
		{"limit of 256 MiB", zipOf(t, zip.FileHeader{Name: "ok"}, zip.FileHeader{Name: "zeros", UncompressedSize64: 1 << 30})},
		{"limit of 200000 members", tarOf(t, deep...)},
		{"128 levels", tarOf(t, file("ok"), file(strings.Repeat("d/", 200)+"f"))},
		{"255 in a name", tarOf(t, file("ok"), file(strings.Repeat("n", 300)))},
		{"leaves the folder", zipOf(t, zip.FileHeader{Name: "ok"}, zip.FileHeader{Name: "../f"})},
		{"encrypted", zipOf(t, zip.FileHeader{Name: "f", Flags: 1})},
	} {
		m := statetest.New(t, Module())
		m.Source("a", c.data)
		statetest.Contains(t, m.Apply(unpack, "a=failed")[0].Comment, c.want)
		m.WantPaths()
	}
}

func TestLinksInTheDestination(t *testing.T) {
	for target, want := range map[string]string{".": "behind another", "nowhere": "leads to no directory", "..": "leads to no directory"} {
		m := statetest.New(t, Module())
		if err := errors.Join(os.Mkdir(m.Path("out"), 0o755), os.Symlink(target, m.Path("out/d"))); err != nil {
			t.Fatal(err)
		}
		m.Source("a", tarOf(t, file("first"), link(tar.TypeSymlink, "d/l", "../first")))
		statetest.Contains(t, m.Apply(unpack, "a=failed")[0].Comment, want)
		m.WantPaths("out", "out/d")
	}
}

func TestCleaningSparesWhatALinkLeadsTo(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("out/app-1/old", "", 0o644)
	if err := os.Symlink("app-1", m.Path("out/app")); err != nil {
		t.Fatal(err)
	}
	m.Source("a", tarOf(t, file("app/f")))
	statetest.Contains(t, m.Apply(strings.Replace(unpack, "]}", ", clean_parent: true]}", 1), "a=failed")[0].Comment, "app is a link")
	m.WantPaths("out", "out/app", "out/app-1", "out/app-1/old")
}

// Through the link, x is first made as a directory, and so the file x cannot take its name.
func TestLateFailureIsTakenBack(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("out/old", "mine", 0o644)
	m.Write("out/obstacle", "mine too", 0o644)
	if err := os.Symlink(".", m.Path("out/here")); err != nil {
		t.Fatal(err)
	}
	m.Source("a", tarOf(t, file("old"), file("new"), file("obstacle/f"), file("x"), file("here/x/f")))
	run := m.Apply(strings.Replace(unpack, "]}", ", force: true]}", 1), "a=failed")
	statetest.Contains(t, run[0].Comment, `unpacking "x"`)
	m.WantPaths("out", "out/here", "out/obstacle", "out/old")
	m.WantFile("out/old", "mine")
	m.WantFile("out/obstacle", "mine too")
}

func TestCompressionsAndNewVersions(t *testing.T) {
	packed, err := os.ReadFile("testdata/a.tar.xz")
	if err != nil {
		t.Fatal(err)
	}
	m := statetest.New(t, Module())
	text := strings.Replace(unpack, "]}", ", source_hash_update: true]}", 1)
	for _, c := range []struct{ data, want string }{{string(packed), "from xz\n"}, {zstdOf(t, tarOf(t, file("f"))), "x"}} {
		m.Source("a", c.data)
		m.Apply(text, "a=changed")
		m.Apply(text, "a=same")
		m.WantPaths("out", "out/f")
		m.WantFile("out/f", c.want)
	}
}

func TestDownloadIsCheckedAndKept(t *testing.T) {
	data := tarOf(t, file("d/f"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, data) }))
	defer server.Close()
	m := statetest.New(t, Module())
	text := "a: {archive.extracted: [name: '@DIR@/out', source: '" + server.URL + "/a.tar', source_hash: 'salt://sums']}"
	m.Source("sums", fmt.Sprintf("%x  a.tar\n", sha256.Sum256(nil)))
	statetest.Contains(t, m.Apply(text, "a=failed")[0].Comment, "does not match source_hash")
	m.Source("sums", fmt.Sprintf("%x  other.tar\n%x *./a.tar\n", sha256.Sum256(nil), sha256.Sum256([]byte(data))))
	m.Apply(text, "a=changed")
	server.Close()
	m.Apply(text, "a=same")
}
