//go:build e2e

package bench

import (
	"bytes"
	"embed"
	"errors"
	"runtime"
	"strings"
	"testing"
	"text/template"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/sync/errgroup"

	"github.com/hakube/hakube/test/labtest"
)

//go:embed testdata/kubeadm
var kubeadmFiles embed.FS

// kubeadmHost is what the files in testdata/kubeadm are rendered with.
type kubeadmHost struct {
	versions
	Name string
	// Number picks the host's pod range.
	Number int
}

// readyForKubeadm gives bare hosts all that kubeadm expects to find: its programs and images, a
// running containerd, a pod network's file, and a balancer in front of the masters.
func readyForKubeadm(b *testing.B, l *labtest.Lab) {
	stock := stockOf(b, l)
	write := func(host kubeadmHost, file, path string) {
		var text strings.Builder
		if err := template.Must(template.ParseFS(kubeadmFiles, "testdata/kubeadm/"+file)).Execute(&text, host); err != nil {
			b.Fatal(err)
		}
		l.WriteFile(b, host.Name, path, text.String())
	}
	write(kubeadmHost{Name: "admin"}, "haproxy.cfg", "/etc/haproxy/haproxy.cfg")
	l.Must(b, "admin", "systemctl", "start", "haproxy")

	controlPlane := [][]byte{stock.image(b, l, "etcd", stock.Etcd, stock.Etcd)}
	for _, program := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		controlPlane = append(controlPlane, stock.image(b, l, program, stock.Kubernetes, "v"+stock.Kubernetes))
	}
	proxy := stock.image(b, l, "kube-proxy", stock.Kubernetes, "v"+stock.Kubernetes, "/usr/sbin/nft")
	for i, node := range nodes {
		host := kubeadmHost{stock.versions, node, i}
		write(host, "containerd.toml", "/etc/containerd/config.toml")
		write(host, "bridge.conflist", "/etc/cni/net.d/10-bridge.conflist")
		write(host, "kubelet.service", "/etc/systemd/system/kubelet.service")
		write(host, "kubeadm.yaml", "/root/kubeadm.yaml")
		l.Sh(b, node, "echo 1 >/proc/sys/net/ipv4/ip_forward; systemctl daemon-reload; systemctl start containerd; systemctl enable kubelet")
		stock.install(b, l, node, stock.Kubernetes, "kubeadm", "kubelet", "kubectl")
		stock.load(b, l, node, "pause_1", "coredns_"+stock.CoreDNS)
		importImage(b, l, node, bytes.NewReader(proxy))
		if i < masters {
			for _, image := range controlPlane {
				importImage(b, l, node, bytes.NewReader(image))
			}
		}
	}
}

// image packs a program, and others of a host's with their libraries, as `docker save` would.
func (s stock) image(b *testing.B, l *labtest.Lab, program, version, tag string, others ...string) []byte {
	s.install(b, l, "admin", version, program)
	// The shell's libraries bring the loader, which ldd does not list for every program that needs it.
	const pack = `tar -chf - "$@" $(ldd /bin/sh "$@" | grep -o '/[^ ]* (0x' | cut -d' ' -f1 | sort -u)`
	layer, err := l.Command(b.Context(), append([]string{"exec", "admin", "--", "sh", "-c", pack, "sh", binDir + program}, others...)...).Output()
	if err != nil {
		b.Fatalf("packing %s: %v", program, err)
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Env: []string{"PATH=/usr/local/bin:/usr/sbin"}},
	})
	if err == nil {
		image, err = mutate.AppendLayers(image, static.NewLayer(layer, types.DockerUncompressedLayer))
	}
	reference, tagErr := name.NewTag("lab.test/" + program + ":" + tag)
	var saved bytes.Buffer
	if err = errors.Join(err, tagErr); err == nil {
		err = tarball.Write(reference, image, &saved)
	}
	if err != nil {
		b.Fatal(err)
	}
	return saved.Bytes()
}

// runKubeadm joins the workers at once, and meanwhile the other masters in turn, as etcd needs.
func runKubeadm(b *testing.B, l *labtest.Lab) {
	const lenient = "--ignore-preflight-errors=all" // the hosts share a kernel
	l.Must(b, nodes[0], "kubeadm", "init", "--config", "/root/kubeadm.yaml", "--upload-certs", lenient)
	var joins errgroup.Group
	join := func(hosts ...string) {
		joins.Go(func() error {
			for _, host := range hosts {
				if err := l.Exec(host, "kubeadm", "join", "--config", "/root/kubeadm.yaml", lenient).Err(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	join(nodes[1:masters]...)
	for _, worker := range nodes[masters:] {
		join(worker)
	}
	if err := joins.Wait(); err != nil {
		b.Fatal(err)
	}
}
