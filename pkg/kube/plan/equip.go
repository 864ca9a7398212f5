package plan

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/artifact"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/release"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Architectures are those for which there are releases.
var Architectures = []string{"amd64", "arm64"}

// cniDirs are where systems keep the CNI plugins. The first is where network
// add-ons install theirs, and where hakube does.
var cniDirs = []string{"/opt/cni/bin", "/usr/lib/cni", "/usr/libexec/cni"}

func cniPaths() (paths []string) {
	for _, dir := range cniDirs {
		paths = append(paths, pluginsIn(dir)...)
	}
	return paths
}

func pluginsIn(dir string) (paths []string) {
	for _, name := range release.Programs("cni") {
		paths = append(paths, path.Join(dir, strings.TrimPrefix(name, "cni-")))
	}
	return paths
}

// equip decides which of a machine's own programs serve, and what is supplied.
// What was supplied once stays so, although it is then found there.
func (p *planner) equip(node *hakubev1.ClusterNode, m Machine) {
	facts := m.Facts
	if node.Arch = facts.GetArch(); !slices.Contains(Architectures, node.GetArch()) {
		p.badHost(m.ID, "take its roles away", "its architecture is %q, not amd64 or arm64", node.GetArch())
	}
	node.BinDir = "/usr/local/bin"
	if facts.GetUsrReadOnly() {
		node.BinDir = "/opt/bin"
	}
	node.BinDir = cmp.Or(m.BinDir, node.GetBinDir())
	if node.HasRole(Balancer) {
		p.equipBalancer(node, m)
	}
	if !node.HasRole(Master, Worker) {
		return
	}
	supplied := func(component string, missing bool) bool {
		if missing && !slices.Contains(node.GetSupplied(), component) {
			node.Supplied = append(node.Supplied, component)
		}
		return slices.Contains(node.GetSupplied(), component)
	}
	programs := facts.GetPrograms()
	node.ResolvConf, node.Containerd = facts.GetResolvConf(), programs["containerd"]
	if supplied("containerd", node.GetContainerd() == "" || programs["ctr"] != path.Join(path.Dir(node.GetContainerd()), "ctr")) {
		node.Containerd = ""
	}
	supplied("runc", programs["runc"] == "")
	if supplied("iptables", programs["iptables"] == "" && m.Debian); programs["iptables"] == "" && !m.Debian {
		p.badHost(m.ID, "install the package iptables", "has no iptables, which kube-proxy needs")
	}

	dirs := cniDirs
	if p.Settings.Network.Plugin == settings.NoPlugin {
		dirs = dirs[:1]
	}
	found := slices.IndexFunc(dirs, func(dir string) bool {
		return !slices.ContainsFunc(pluginsIn(dir), func(plugin string) bool { return !slices.Contains(facts.GetPaths(), plugin) })
	})
	if supplied("cni", found < 0) {
		found = 0
	}
	node.CniDir = dirs[found]
}

// Artifacts gives the files that nodes need, each once: their programs at the
// versions that they have, and at the wanted ones. Settings that are missing, and
// so already reported, are passed over.
func Artifacts(nodes []*hakubev1.ClusterNode, s settings.Settings) (refs []artifact.Ref) {
	seen := map[artifact.Ref]bool{}
	goal := &hakubev1.ClusterSettings{KubernetesVersion: string(s.Kubernetes.Version), EtcdVersion: string(s.Etcd.Version)}
	for _, node := range nodes {
		need := func(version string, names ...string) {
			for _, name := range names {
				if ref := (artifact.Ref{Name: name, Version: version, Arch: node.GetArch()}); version != "" && !seen[ref] {
					seen[ref], refs = true, append(refs, ref)
				}
			}
		}
		if !slices.Contains(Architectures, node.GetArch()) {
			continue
		}
		for _, program := range programsOf(node) {
			need(node.GetVersions()[program], program)
			need(wanted(goal, program), program)
		}
		if !node.HasRole(Master, Worker) {
			continue
		}
		for _, image := range slices.Sorted(maps.Values(s.ImagesInUse())) {
			need(image, artifact.Image)
		}
		for _, image := range s.Images.Preload {
			need(string(image), artifact.Image)
		}
		versions := map[string]settings.Version{"containerd": s.Containerd.Version, "runc": s.Containerd.RuncVersion, "cni": s.Containerd.CNIVersion}
		for _, component := range node.GetSupplied() {
			need(string(versions[component]), release.Programs(component)...)
		}
	}
	return refs
}
