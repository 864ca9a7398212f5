package shelf

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hakube/hakube/pkg/artifact"
	"github.com/hakube/hakube/pkg/internal/digest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newShelf(t *testing.T) (_ Shelf, prefix string) {
	prefix = t.TempDir()
	installed := InstalledWith(filepath.Join(prefix, "bin/hkmaster"))[:3] // not this machine's own
	return Shelf{Dir: filepath.Join(prefix, "shelf"), Artifacts: must(artifact.Open(t.TempDir())), Installed: installed}, prefix
}

// install writes a program that is only a header and a mark, and gives its digest.
func install(t *testing.T, path, arch, mark string) string {
	header := elf.Header64{Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Machine: uint16(machines[arch]), Version: 1}
	content := append(must(binary.Append(nil, binary.LittleEndian, header)), mark...)
	if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, content, 0o600) != nil {
		t.Fatal("cannot write", path)
	}
	return digest.Of(content)
}

func TestWhereEachArchitectureComesFrom(t *testing.T) {
	s, prefix := newShelf(t)
	want := func(version, amd64, arm64 string) {
		t.Helper()
		if got := must(s.Describe(version)).GetByArch(); got["amd64"].GetDigest() != amd64 || got["arm64"].GetDigest() != arm64 {
			t.Errorf("got %v", got)
		}
	}
	refuses := func(version, reason string) {
		t.Helper()
		if _, err := s.Describe(version); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
	store := func(version string) string {
		return must(s.Artifacts.Add(artifact.Ref{Name: name, Version: version, Arch: "amd64"}, strings.NewReader(version))).Digest
	}
	refuses("", "the master has no hkminion")
	beside := install(t, prefix+"/bin/hkminion", "arm64", "beside")
	want("", "", beside)
	first := store("1.0")
	want("", first, beside)
	store("1.1")
	refuses("", "name the version")
	want("", install(t, prefix+"/lib/hakube/hkminion-amd64", "amd64", "packaged"), install(t, prefix+"/lib/hakube/hkminion-arm64", "arm64", "packaged"))
	want("v1.0", first, "")
	refuses("2", "has no hkminion")
}

func TestAnOfferOutlastsUpgradesUntilItEnds(t *testing.T) {
	s, prefix := newShelf(t)
	offer := func(mark string, keep time.Duration) string {
		sum := install(t, prefix+"/bin/hkminion", "amd64", mark)
		must(s.Offer("", time.Now().Add(keep)))
		return sum
	}
	promised, ended := offer("promised", time.Hour), offer("ended", -time.Hour)
	offer("promised", -time.Hour)
	offer("newest", time.Hour)
	file := must(s.Open(promised))
	defer func() { _ = file.Close() }()
	if content := must(io.ReadAll(file)); !bytes.HasSuffix(content, []byte("promised")) {
		t.Errorf("got %q", content)
	}
	for _, sum := range []string{ended, "../bin/hkminion", ""} {
		if _, err := s.Open(sum); !os.IsNotExist(err) {
			t.Errorf("%q gave %v", sum, err)
		}
	}
}
