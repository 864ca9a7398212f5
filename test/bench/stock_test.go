//go:build e2e

package bench

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/hakube/hakube/test/labtest"
)

const binDir = "/usr/local/bin/"

type versions struct{ Kubernetes, Etcd, CoreDNS, HAProxy string }

// stock is the lab's folder of programs and images, from which both tools' hosts are filled.
type stock struct {
	versions
	dir string
}

func stockOf(b *testing.B, l *labtest.Lab) stock {
	var prepared struct {
		Artifacts string
		Versions  versions
	}
	decode(b, []byte(l.MustRun(b, "prepare", "--out", "json")), &prepared)
	return stock{prepared.Versions, filepath.Join(prepared.Artifacts, runtime.GOARCH)}
}

func (s stock) open(b *testing.B, name string) io.Reader {
	file, err := os.Open(filepath.Join(s.dir, name))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = file.Close() })
	return file
}

func (s stock) install(b *testing.B, l *labtest.Lab, host, version string, programs ...string) {
	for _, program := range programs {
		feed(b, l, host, s.open(b, program+"-"+version), "install", "/dev/stdin", binDir+program)
	}
}

func (s stock) load(b *testing.B, l *labtest.Lab, host string, images ...string) {
	for _, image := range images {
		importImage(b, l, host, s.open(b, "images/lab.test_"+image+".tar"))
	}
}

func importImage(b *testing.B, l *labtest.Lab, host string, image io.Reader) {
	feed(b, l, host, image, "ctr", "--namespace", "k8s.io", "images", "import", "-")
}

func feed(b *testing.B, l *labtest.Lab, host string, input io.Reader, argv ...string) {
	cmd := l.Command(b.Context(), append([]string{"exec", host, "--"}, argv...)...)
	cmd.Stdin = input
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v on %s: %v\n%s", argv, host, err, output)
	}
}
