package plan

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	maxSkew = 30 * time.Second
	// markerFile holds the uid of the cluster that a machine belongs to. The
	// states write it before anything else.
	markerFile = "/etc/hk/cluster-uid"
	// etcdData is the log, since even a start that fails makes the rest of the folder.
	etcdData = "/var/lib/etcd/member/wal"
)

var (
	// Signs that a machine without our marker is, or was, some cluster's node.
	foreignPaths = []string{
		"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/admin.conf", "/etc/kubernetes/manifests", "/etc/kubernetes/pki",
		"/var/lib/kubelet/config.yaml", "/var/lib/kubelet/kubeconfig", "/var/lib/kubelet/pods", etcdData,
		"/var/lib/rancher/k3s", "/var/lib/rancher/rke2", "/var/lib/k0s", "/var/snap/microk8s/current", "/etc/origin/node",
		// kubeadm's package: its drop-in would replace our kubelet's command line.
		"/etc/systemd/system/kubelet.service.d/10-kubeadm.conf", "/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf",
	}
	foreignUnits = []string{"kubelet.service", "etcd.service", "kube-apiserver.service"}
	// cniInterfaces are the devices that the built-in pod network makes.
	cniInterfaces = []string{"hk0", "hk.vxlan"}
)

type port struct {
	program string
	roles   []string
}

var ports = map[uint32]port{
	EtcdPort: {"etcd", []string{Etcd}}, EtcdPeerPort: {"etcd", []string{Etcd}},
	APIServerPort: {"kube-apiserver", []string{Master}}, ControllerManagerPort: {"kube-controller-manager", []string{Master}},
	SchedulerPort: {"kube-scheduler", []string{Master}}, HAProxyPort: {"haproxy", []string{Master, Worker}},
	KubeletHealthPort: {"kubelet", []string{Master, Worker}}, 10250: {"kubelet", []string{Master, Worker}},
	10249: {"kube-proxy", []string{Master, Worker}}, ProxyHealthPort: {"kube-proxy", []string{Master, Worker}},
}

// Questions are the arguments of node.inspect that give a Machine its facts.
type Questions struct {
	Ports      []uint32 `json:"ports"`
	Paths      []string `json:"paths"`
	Folders    []string `json:"folders"`
	Files      []string `json:"files"`
	Units      []string `json:"units"`
	Programs   []string `json:"programs"`
	Interfaces []string `json:"interfaces"`
}

// Ask gives what a plan needs to know of each machine.
func Ask(s settings.Settings) Questions {
	asked := append(slices.Sorted(maps.Keys(ports)), BalancerHealthPort)
	for _, f := range frontPorts(s) {
		asked = append(asked, f.number)
	}
	return Questions{
		Ports: asked, Paths: slices.Concat(foreignPaths, cniPaths()), Files: []string{markerFile},
		Folders: []string{cniConfigs, containerdDropIns}, Units: append([]string{containerdUnit}, foreignUnits...),
		Programs: []string{"containerd", "ctr", "runc", "iptables", "haproxy", "keepalived"}, Interfaces: cniInterfaces,
	}
}

func (p *planner) checkHost(node *hakubev1.ClusterNode, m Machine) {
	id, facts := m.ID, m.Facts
	if !facts.GetRoot() {
		p.badHost(id, "run hkminion as root", "its minion does not run as root")
	}
	if !facts.GetSystemd() {
		p.badHost(id, "use a system that has it", "does not run systemd")
	}
	if m.Skew.Abs() > maxSkew {
		p.badHost(id, "synchronise the clocks, with chrony or systemd-timesyncd", "its clock is %s from the master's; the limit is %s", m.Skew.Abs().Round(time.Second), maxSkew)
	}
	// Another cluster's node holds the ports too, but that is not what to mend.
	if p.checkOwner(id, facts) {
		p.checkPorts(node, facts)
		p.checkRuntime(node, facts)
	}
	if facts.GetFirewalldActive() && !m.Firewall {
		p.badHost(id, "systemctl disable --now firewalld; or set machine:firewall:enabled, which opens the ports there", "firewalld is running, and would block the cluster's traffic")
	}
	if facts.GetUfwActive() {
		p.badHost(id, "ufw disable", "ufw is enabled, and would block the cluster's traffic")
	}
	if facts.GetSelinuxEnforcing() && node.HasRole(Master, Worker, Balancer) {
		p.badHost(id, "setenforce 0, and SELINUX=permissive in /etc/selinux/config", "SELinux is enforcing, and hakube ships no policy")
	}
	if claims := facts.GetNetworkManagerClaims(); len(claims) > 0 && p.builtinNetwork() && node.HasRole(Master, Worker) {
		p.badHost(id, `put "[keyfile]" and "unmanaged-devices+=interface-name:hk*" in /etc/NetworkManager/conf.d/hakube.conf, and reload it`,
			"NetworkManager would take over %s", strings.Join(claims, " and "))
	}
}

// checkOwner tells whether the machine is this cluster's or no one's.
func (p *planner) checkOwner(id string, facts *hakubev1.HostFacts) bool {
	switch marker := facts.GetFiles()[markerFile]; marker {
	case p.Map.GetUid():
		return true
	case "":
		signs := slices.DeleteFunc(slices.Clone(facts.GetPaths()), func(path string) bool { return !slices.Contains(foreignPaths, path) })
		signs = append(signs, slices.DeleteFunc(slices.Clone(facts.GetActiveUnits()), func(unit string) bool { return unit == containerdUnit })...)
		if len(signs) == 0 {
			return true
		}
		p.badHost(id, "reset it with the tool that set it up and remove that tool, or take its roles away",
			"another tool has made it a Kubernetes or etcd node (found %s)", strings.Join(signs, ", "))
	default:
		p.badHost(id, "put back the data folder of the master that built it, or destroy what it holds: hkmaster run "+id+" state.apply hakube.clean",
			"belongs to a cluster that this master does not know (see %s), and no second one is founded over it", markerFile)
	}
	return false
}

func (p *planner) checkPorts(node *hakubev1.ClusterNode, facts *hakubev1.HostFacts) {
	ours, reported := facts.GetFiles()[markerFile] == p.Map.GetUid(), map[uint32]bool{}
	for _, l := range facts.GetListeners() {
		wanted := ports[l.GetPort()]
		// The kernel cuts a program's name short, and gives none for one that is exiting.
		if !node.HasRole(wanted.roles...) || ours && strings.HasPrefix(wanted.program, l.GetProgram()) || reported[l.GetPort()] {
			continue
		}
		reported[l.GetPort()] = true
		p.badHost(node.GetId(), "stop that, or move it to another port", "port %d, which %s needs, is in use by %s", l.GetPort(), wanted.program, holderOf(l))
	}
}
