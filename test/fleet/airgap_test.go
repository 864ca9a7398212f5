package fleet

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hakube/hakube/test/hktest"
)

const carriedImages = "images: {pause: 'own.test/pause:1', haproxy: 'own.test/haproxy:1', coredns: 'own.test/coredns:1'}\n"

const carriedVersions = carriedImages + `kubernetes: {version: 1.34.0}
etcd: {version: 3.6.0}
containerd: {version: 2.0.0, runc_version: 1.0.0, cni_version: 1.0.0}
`

// fillArtifactFolder gives a pillar whose artifacts for arm64 are all in a folder, and their number.
func fillArtifactFolder(t *testing.T, m *hktest.Master) (pillar string, count int) {
	for version, names := range map[string]string{
		"1.34.0": "kube-apiserver kube-controller-manager kube-scheduler kubectl kubelet kube-proxy", "3.6.0": "etcd etcdctl etcdutl",
		"2.0.0": "containerd containerd-shim-runc-v2 ctr", "1.0.0": "runc cni-bridge cni-host-local cni-loopback cni-portmap",
	} {
		for name := range strings.FieldsSeq(names) {
			m.Write("folder/arm64/"+name+"-"+version, strings.Repeat(name, 20_000))
			count++
		}
	}
	for _, name := range []string{"pause", "haproxy", "coredns"} {
		var image bytes.Buffer
		w := tar.NewWriter(&image)
		for _, file := range [][2]string{{"manifest.json", `[{"Config": "config", "RepoTags": ["own.test/` + name + `:1"]}]`}, {"config", `{"architecture": "arm64"}`}} {
			hktest.Check(t, w.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
			must(w.Write([]byte(file[1])))
		}
		hktest.Check(t, w.Close())
		m.Write("folder/arm64/images/own.test_"+name+"_1.tar", image.String())
		count++
	}
	return carriedVersions + fmt.Sprintf("artifacts: {dir: %s}\n", m.Path("folder")), count
}

func TestArtifactsCrossAnAirGap(t *testing.T) {
	inside := start(t)
	outside := hktest.NewMaster(t)
	pillar, count := fillArtifactFolder(t, outside)
	// A fault that has no bearing on artifacts keeps only a master from exporting.
	writePillar(outside, pillar+"default_batch: many\n")
	outside.Write("out/precious", "my notes")
	export := func(file string, flags ...string) hktest.Result {
		return outside.Run(append([]string{"artifact", "export", outside.Path("out/" + file), "--arch", "arm64"}, flags...)...)
	}
	local := []string{"--local", "--pillar-root", outside.Path("pillar")}
	export("a.tar").Exits(1, "no master answers", "--local")
	export("a.tar", local[1:]...).Exits(2, "need --local")
	export("precious", local...).Exits(2, "is no earlier export")
	export("a.tar", append(local, "--arch", "s390x")...).Exits(2, "s390x")
	export("a.tar", append(local, "--pillar", "kubernetes: {version: 1.34}")...).Exits(2, "kubernetes:version")
	export("a.tar", append(local, "--pillar", "etcd: {version: 3.6.1}")...).Exits(1, "etcd-3.6.1")
	equal(t, "what failed exports leave", len(must(os.ReadDir(outside.Path("out")))), 1)
	listed := export("a.tar", local...).Exits(0).Stdout
	equal(t, "the lines printed", strings.Count(listed, "\n"), count+1)
	export("a.tar", local...).Exits(0)
	equal(t, "what an export leaves", len(must(os.ReadDir(outside.Path("out")))), 2)

	// Inside, the source has nothing.
	empty := fmt.Sprintf("artifacts: {dir: %s}\n", inside.Path("nothing"))
	writePillar(inside, carriedVersions+empty)
	archive := outside.Read("out/a.tar")
	inside.Write("short.tar", archive[:len(archive)-10_000])
	inside.Run("artifact", "import", inside.Path("short.tar")).Exits(2, "nothing was imported from", "cut short")
	inside.Run("artifact", "import", outside.Path("out/precious")).Exits(2, "not a file that")
	equal(t, "the store", len(hktest.JSON[[]any](inside.Must("artifact", "list", "--out", "json"))), 0)
	inside.Run("artifact", "fetch", "--arch", "arm64").Exits(1, "lacks")

	imported := inside.Must("artifact", "import", outside.Path("out/a.tar"))
	equal(t, "what import prints", []string{imported.Stdout, imported.Stderr}, []string{listed, ""})
	inside.Must("artifact", "fetch", "--arch", "arm64")
	inside.Must("artifact", "export", inside.Path("b.tar"), "--arch", "arm64")
	equal(t, "the master's export is the local one", inside.Read("b.tar") == archive, true)
	equal(t, "temporary files", slices.Concat(must(filepath.Glob(inside.Path(".*"))), must(filepath.Glob(inside.Path("data/*/incoming/*")))), nil)

	writePillar(inside, strings.Replace(carriedVersions, "3.6.0", "3.6.1", 1)+empty)
	inside.Must("artifact", "add", "runc", "1.0.0", outside.Path("out/precious"), "--arch", "arm64")
	inside.Run("artifact", "import", inside.Path("b.tar")).Exits(2, "other content for runc 1.0.0 (arm64)")
	inside.Run("artifact", "import", inside.Path("b.tar"), "--replace").Exits(0, "also calls for etcdctl 3.6.1 (arm64)")
	equal(t, "the store", inside.Must("artifact", "list").Stdout, listed)
}
