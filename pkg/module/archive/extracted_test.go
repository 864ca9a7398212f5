package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/state/statetest"
)

func file(name string) tar.Header {
	return tar.Header{Name: name, Mode: 0o4755, Size: 1}
}

func link(kind byte, name, target string) tar.Header {
	return tar.Header{Typeflag: kind, Name: name, Linkname: target}
}

// tarOf stops after the header of a member that claims more than one byte.
func tarOf(t testing.TB, headers ...tar.Header) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, header := range headers {
		if err := w.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
		if header.Size > 1 {
			return b.String()
		}
		_, _ = w.Write(bytes.Repeat([]byte("x"), int(header.Size)))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

const unpack = "a: {archive.extracted: [name: '@DIR@/out', source: 'salt://a', enforce_toplevel: false]}"

func TestUnsoundArchivesWriteNothing(t *testing.T) {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	if _, err := w.Write([]byte(tarOf(t, file("ok")))); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	compressed.Bytes()[compressed.Len()-8]++
	with := func(headers ...tar.Header) string { return tarOf(t, append([]tar.Header{file("ok")}, headers...)...) }
	for _, c := range []struct{ want, data string }{
		{"leaves the folder", with(file("a/../../escaped"))},
		{"leaves the folder", with(file(filepath.Join(t.TempDir(), "absolute")))},
		{"leaves the folder", with(link(tar.TypeLink, "l", "../x"))},
		{"points out", with(link(tar.TypeSymlink, "l", "/etc"))},
		{"points out", with(link(tar.TypeSymlink, "d/l", "../.."))},
		{"points out", with(link(tar.TypeSymlink, "here", "."), link(tar.TypeSymlink, "l", "here/.."))},
		{"no directory", with(link(tar.TypeSymlink, "here", "."), link(tar.TypeSymlink, "here/l", ".."))},
		{"no earlier file", with(link(tar.TypeSymlink, "d/l", ".."), link(tar.TypeLink, "l", "d/l"))},
		{"occurs twice", with(link(tar.TypeSymlink, "ok", "x"))},
		{"not a file", with(tar.Header{Typeflag: tar.TypeChar, Name: "device"})},
		{"passes the limit", with(tar.Header{Name: "huge", Size: 1 << 40})},
		{"unexpected EOF", with(tar.Header{Name: "cut", Size: 100})},
		{"invalid checksum", compressed.String()},
		{"not a whole tar or zip", "<html>Not found</html>"},
		{"xz: ", "\xfd7zXZ\x00"},
	} {
		m := statetest.New(t, Module())
		m.Source("a", c.data)
		statetest.Contains(t, m.Apply(unpack, "a=failed")[0].Comment, c.want)
		m.WantPaths()
	}
}

func TestLinkInTheDestinationIsNoWayOut(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("outside/kept", "", 0o644)
	if err := errors.Join(os.Mkdir(m.Path("out"), 0o755), os.Symlink("../outside", m.Path("out/d"))); err != nil {
		t.Fatal(err)
	}
	m.Source("a", tarOf(t, file("first"), file("d/f")))
	m.Apply(unpack, "a=failed")
	m.WantPaths("out", "out/d", "outside", "outside/kept")
}

func TestStripLinksAndRepair(t *testing.T) {
	m := statetest.New(t, Module())
	m.Source("a", tarOf(t, file("app-1/bin/a"), link(tar.TypeLink, "app-1/b", "app-1/bin/a"), link(tar.TypeSymlink, "app-1/bin/c", "../b")))
	text := strings.Replace(unpack, "enforce_toplevel: false", "options: --strip-components=1", 1)
	m.Apply(text, "a=would", "test=True")
	m.WantPaths()
	m.Apply(text, "a=changed")
	m.Apply(text, "a=same")
	if err := os.Remove(m.Path("out/b")); err != nil {
		t.Fatal(err)
	}
	m.Apply(text, "a=changed")
	m.WantPaths("out", "out/b", "out/bin", "out/bin/a", "out/bin/c")
	m.WantFile("out/bin/c", "x")
	if info, err := os.Stat(m.Path("out/b")); err != nil || info.Mode() != 0o755 {
		t.Errorf("setuid must be dropped: %v, %v", info, err)
	}
	m.Refuse(strings.Replace(text, "--strip-components=1", "--to-command=x", 1), "a:options")
}

func FuzzList(f *testing.F) {
	f.Add([]byte(tarOf(f, file("a/b"), link(tar.TypeSymlink, "a/l", "../a"))), uint8(1))
	f.Fuzz(func(t *testing.T, data []byte, strip uint8) {
		members, _ := archive{data: data, strip: int(strip)}.list(t.Context())
		for _, m := range members {
			if !filepath.IsLocal(m.name) || (m.isSymlink() && !filepath.IsLocal(filepath.Join(filepath.Dir(m.name), m.link))) {
				t.Errorf("accepted %+v", m)
			}
		}
	})
}
