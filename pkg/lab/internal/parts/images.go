package parts

import (
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// PauseImage is the reference of the image that holds a pod's namespaces.
func (Versions) PauseImage() string { return "lab.test/pause:1" }

// HAProxyImage is the reference of the haproxy image.
func (v Versions) HAProxyImage() string { return "lab.test/haproxy:" + v.HAProxy }

// CoreDNSImage is the reference of the CoreDNS image.
func (v Versions) CoreDNSImage() string { return "lab.test/coredns:" + v.CoreDNS }

// DexImage is the reference of the dex image.
func (v Versions) DexImage() string { return "lab.test/dex:" + v.Dex }

// TraefikImage is the reference of the Traefik image.
func (v Versions) TraefikImage() string { return "lab.test/traefik:" + v.Traefik }

// image is one program with the libraries it needs.
type image struct {
	reference       string
	source, program string   // on the real machine; in the image
	aliases         []string // links beside the program
	user            string
	entrypoint, cmd []string
}

func labImages(from sources, v Versions) []image {
	busybox := filepath.Join(from.rootfs, "bin/busybox")
	return []image{{
		reference: v.PauseImage(),
		source:    busybox, program: "bin/busybox", aliases: []string{"sh", "sleep"},
		user: "65535:65535",
		// Like the real one, it reaps orphans and ends when asked to.
		entrypoint: []string{"/bin/sh", "-c", "trap 'exit 0' INT TERM; while :; do sleep 86400 & wait; done"},
	}, {
		reference: v.HAProxyImage(),
		source:    filepath.Join(from.rootfs, "usr/sbin/haproxy"), program: "usr/local/sbin/haproxy",
		user: "99:99",
		cmd:  []string{"haproxy", "-W", "-db", "-f", "/usr/local/etc/haproxy/haproxy.cfg"},
	}, {
		reference: v.CoreDNSImage(),
		source:    filepath.Join(from.coredns, "coredns"), program: "coredns",
		entrypoint: []string{"/coredns"},
	}, {
		reference: v.DexImage(),
		source:    filepath.Join(from.dex, "dex"), program: "usr/local/bin/dex",
		user: "1001:1001",
		cmd:  []string{"dex", "serve", "/etc/dex/config.docker.yaml"},
	}, {
		reference: v.TraefikImage(),
		source:    filepath.Join(from.traefik, "traefik"), program: "usr/local/bin/traefik",
		entrypoint: []string{"/usr/local/bin/traefik"},
	}, {
		reference: "lab.test/busybox:1",
		source:    busybox, program: "bin/busybox",
		aliases: []string{
			"cat", "date", "echo", "env", "false", "grep", "hostname", "httpd", "id", "ip", "ls", "mkdir",
			"nc", "nslookup", "ping", "ps", "rm", "sh", "sleep", "timeout", "touch", "true", "wget",
		},
		cmd: []string{"sh"},
	}}
}

// save writes the image as `docker save` would, not compressed, with libraries from rootfs.
func (i image) save(path, rootfs string) error {
	tag, err := name.NewTag(i.reference)
	if err != nil {
		return err
	}
	layer, err := i.layer(rootfs)
	if err != nil {
		return err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Env:  []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
			User: i.user, Entrypoint: i.entrypoint, Cmd: i.cmd,
		},
	})
	if err != nil {
		return err
	}
	whole, err := mutate.AppendLayers(base, static.NewLayer(layer, types.DockerUncompressedLayer))
	if err != nil {
		return err
	}
	return tarball.WriteToFile(path, tag, whole)
}
