package parts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hakube/hakube/pkg/lab/internal/cache"
)

// serve publishes releases on loopback, and hides micromamba so that they are used.
func serve(t *testing.T, releases fstest.MapFS) string {
	t.Helper()
	t.Setenv("PATH", t.TempDir())
	server := httptest.NewServer(http.FileServerFS(releases))
	t.Cleanup(server.Close)
	return server.URL
}

func publish(releases fstest.MapFS, path string, content []byte, afterSum string) {
	releases[path] = &fstest.MapFile{Data: content}
	releases[path+".sha256"] = &fstest.MapFile{Data: fmt.Appendf(nil, "%x%s", sha256.Sum256(content), afterSum)}
}

func archiveOf(t *testing.T, member string) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	members := tar.NewWriter(zipped)
	content := fstest.MapFS{member: {Data: []byte("I am " + member)}}
	if err := errors.Join(members.AddFS(content), members.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func wantPrograms(t *testing.T, entry cache.Entry, programs ...string) {
	t.Helper()
	out := t.TempDir()
	if err := entry.Build(t.Context(), out, t.TempDir()); err != nil {
		t.Fatal(err)
	}
	for _, program := range programs {
		if content, err := os.ReadFile(filepath.Join(out, program)); string(content) != "I am "+program {
			t.Errorf("%s holds %q, %v", program, content, err)
		}
	}
}

func wantFailure(t *testing.T, entry cache.Entry, reason string) {
	t.Helper()
	if err := entry.Build(t.Context(), t.TempDir(), t.TempDir()); err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want %q", err, reason)
	}
}

func TestKubernetesFromItsMakers(t *testing.T) {
	releases := fstest.MapFS{}
	for _, version := range []string{"1.34.3", "1.34.4"} {
		for _, program := range kubernetesPrograms {
			publish(releases, "v"+version+"/bin/linux/"+runtime.GOARCH+"/"+program, []byte("I am "+program), "")
		}
	}
	releases["v1.34.4/bin/linux/"+runtime.GOARCH+"/kubelet"].Data = []byte("damaged")
	url := serve(t, releases)
	wantPrograms(t, kubernetesEntry("1.34.3", url), kubernetesPrograms...)
	wantFailure(t, kubernetesEntry("1.34.4", url), "kubelet: its checksum is")
	wantFailure(t, kubernetesEntry("9.9.9", url), "404")
}

func TestCoreDNSFromItsMakers(t *testing.T) {
	releases := fstest.MapFS{}
	for version, member := range map[string]string{"1.8.4": "coredns", "1.8.5": "README"} {
		name := fmt.Sprintf("coredns_%s_linux_%s.tgz", version, runtime.GOARCH)
		publish(releases, "v"+version+"/"+name, archiveOf(t, member), "  "+name+"\n")
	}
	url := serve(t, releases)
	wantPrograms(t, corednsEntry("1.8.4", url), "coredns")
	wantFailure(t, corednsEntry("1.8.5", url), "holds no coredns")
}

func TestTraefikFromItsMakers(t *testing.T) {
	releases, archive := fstest.MapFS{}, archiveOf(t, "traefik")
	for version, listed := range map[string]string{"3.7.1": runtime.GOARCH, "3.7.2": "vax"} {
		stem := "traefik_v" + version + "_"
		sums := fmt.Appendf(nil, "%064d  %sdarwin_arm64.tar.gz\n%x  %[2]slinux_%[4]s.tar.gz\n", 0, stem, sha256.Sum256(archive), listed)
		releases["v"+version+"/"+stem+"checksums.txt"] = &fstest.MapFile{Data: sums}
		releases["v"+version+"/"+stem+"linux_"+runtime.GOARCH+".tar.gz"] = &fstest.MapFile{Data: archive}
	}
	url := serve(t, releases)
	wantPrograms(t, traefikEntry("3.7.1", url), "traefik")
	wantFailure(t, traefikEntry("3.7.2", url), `but "" is published`)
}

func FuzzPublishedSum(f *testing.F) {
	f.Add("00  other\n11  mine\n")
	f.Fuzz(func(t *testing.T, sums string) {
		if got := publishedSum("22  mine.sig\n33  mine\n"+sums, "mine"); got != "33" {
			t.Errorf("got %q", got)
		}
		if got := publishedSum(sums, "mine"); !strings.Contains(sums, got) || strings.ContainsAny(got, " \n") {
			t.Errorf("got %q", got)
		}
	})
}

func TestMissingToolNamesItsPackage(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	wantFailure(t, rootfsEntry("bookworm", nil), "install the package mmdebstrap")
	etcd, err := readEtcdModule()
	if err != nil {
		t.Fatal(err)
	}
	wantFailure(t, etcd.entry(), "install the package golang-go")
}
