package plan

import (
	"strings"
	"testing"
	"time"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// problemCase lists every problem that is to be found, in order, each as
// "KIND SUBJECT|part of the text|part of the remedy".
type problemCase struct {
	name, ids, pillar string
	edit              func(*site)
	want              []string
}

func checkProblems(t *testing.T, built bool, cases []problemCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(c.ids)
			if built {
				s.build()
			}
			if s.pillar(c.pillar); c.edit != nil {
				c.edit(s)
			}
			got := Make(s.Input).Problems
			if len(got) != len(c.want) {
				t.Fatalf("got %q, want %q", got, c.want)
			}
			for i, p := range got {
				parts, kind := strings.Split(c.want[i], "|"), map[bool]string{true: "input ", false: "host "}[p.Input]
				if kind+p.Subject != parts[0] || !strings.Contains(p.Text, parts[1]) || !strings.Contains(p.Remedy, parts[2]) {
					t.Errorf("got %s%s, want %s", kind, p, c.want[i])
				}
			}
		})
	}
}

func all(problems ...string) []string { return problems }

func TestTopologyProblems(t *testing.T) {
	checkProblems(t, false, []problemCase{
		{"no machines", "", "", nil, all("input |no minion has the role kube-master|hkmaster role add")},
		{"no master", "w1 w2 w3", "", nil, all("input |no minion has the role kube-master|hkmaster role add")},
		{"even members", "e1 e2 m1", "", nil, all("input |2 machines have the role etcd|one more machine")},
		{"too few machines", "m1 w1", "etcd: {masters: 3}", nil, all("input etcd:masters|has 2 machines|add machines")},
		{"too many members", "e1 e2 e3 m1", "etcd: {masters: 1}", nil, all("input etcd:masters|3 machines have the role|raise it")},
		{"silent before the first run", "m1 w1", "", func(s *site) { s.silence("w1") }, all("host w1|did not answer: not connected|start hkminion")},
		{"founding begun on the wrong network", "m1", "network: {node_cidr: 192.168.0.0/24}", func(s *site) {
			mended := s.Settings
			s.pillar("")
			s.connect("m1", "172.16.0.1/16", "192.168.0.1/24")
			s.start()
			s.Settings = mended
		}, all("host m1|has started etcd at 172.16.0.1|remove /var/lib/etcd/member")},
		{"another network's leftovers", "m1", "", func(s *site) {
			s.facts("m1").Paths = append(s.facts("m1").Paths, cniConfigs+"/10-calico.conflist", cniConfigs+"/87-podman.conflist", cniConfigs+"/05-notes.txt")
			s.facts("m1").ActiveUnits = []string{containerdUnit}
		}, all("host m1|10-calico.conflist|remove that file")},
		{"founder dropped midway", "m1 m2 m3", "", func(s *site) { s.start(); s.machine("m3").Roles = nil }, all("input m3|is a founder|roles back")},
	})
}

func TestRangeProblems(t *testing.T) {
	onV6 := func(s *site) { s.connect("m1", "fd00:1::1/64") }
	checkProblems(t, false, []problemCase{
		{"pods and services", "m1", "network: {service_cidr: 10.244.128.0/20}", nil, all("input network:service_cidr|overlaps network:pod_cidr|lie apart")},
		{"node_cidr, once", "m1 w1", "network: {pod_cidr: 172.16.0.0/16, node_cidr: 172.16.0.0/24}", nil, all("input network:node_cidr|overlaps network:pod_cidr|lie apart")},
		{"pods and a network, once", "m1 w1", "network: {pod_cidr: 172.16.128.0/17}", nil, all("input m1|172.16.0.0/16, which overlaps network:pod_cidr|another network:pod_cidr")},
		{"services and a network", "w1 m1", "network: {service_cidr: 172.16.0.0/24}", nil, all("input m1|overlaps network:service_cidr|another network:service_cidr")},
		{"small pod range", "m1 w1 w2", "network: {pod_cidr: 10.244.0.0/23}", nil, all("input network:pod_cidr|too small for 3 nodes|larger")},
		{"exact pod range", "e1 m1 w1", "network: {pod_cidr: 10.244.0.0/23}", nil, nil},
		{"pod range under one node's", "m1", "network: {pod_cidr: 10.244.0.0/25}", nil, all("input network:pod_cidr|too small|larger")},
		{"large service range", "m1", "network: {service_cidr: 10.96.0.0/11}", nil, all("input network:service_cidr|from a /12 to a /28|size")},
		{"small service range", "m1", "network: {service_cidr: 10.96.0.0/29}", nil, all("input network:service_cidr|from a /12 to a /28|size")},
		{"two families", "m1", "network: {service_cidr: 'fd00:20::/112'}", nil, all("input network:service_cidr|same family|throughout")},
		{"node_cidr of another family, once", "m1", "network: {node_cidr: 'fd00:1::/64'}", onV6, all("input network:node_cidr|same family|throughout")},
		{"node of another family", "m1 w1", ipv6Ranges, nil, all("input m1|not of the family|set network:node_cidr")},
		{"too much for controller-manager", "m1", "network: {plugin: none, pod_cidr: 'fd10::/40', service_cidr: 'fd20::/112'}", onV6, all("input network:pod_cidr|the /48|smaller")},
		{"outside node_cidr", "m1", "network: {node_cidr: 192.168.0.0/24}", nil, all("host m1|within network:node_cidr|give it one")},
		{"no route", "m1", "", func(s *site) { s.facts("m1").DefaultAddress = "" }, all("host m1|no default route|set network:node_cidr")},
		{"only the virtual address", "m1", "api: {lb: {address: 172.16.0.1}}", nil, all("host m1|address of its own|set network:node_cidr")},
		{"claims loopback", "m1 w1", "", func(s *site) { s.connect("w1", "127.0.0.1/8") }, all("host w1|address of its own|set network:node_cidr")},
		{"claims a mapped address", "m1 w1", "", func(s *site) { s.connect("w1", "::ffff:172.16.0.1/120") }, all("host w1|address of its own|set network:node_cidr")},
		{"host-gw across a router", "m1 w1", "network: {plugin: host-gw}", func(s *site) { s.connect("w1", "172.17.0.1/16") }, all("input w1|as host-gw needs|vxlan")},
		{"host-gw with etcd elsewhere", "e1 m1", "network: {plugin: host-gw}", func(s *site) { s.connect("e1", "172.17.0.1/16") }, nil},
	})
}

func TestNameProblems(t *testing.T) {
	worker := func(id string) func(*site) { return func(s *site) { s.add(id, Worker) } }
	checkProblems(t, false, []problemCase{
		{"capitals collide", "m1 w1", "", worker("W1"), all("input w1|share the name w1 with W1|another id")},
		{"another's long name", "m1", "", worker("m1.hakube.internal"), all("input m1.hakube.internal|share the name m1.hakube.internal with m1|another id")},
		{"underscore", "m1", "", worker("w_1"), all("input w_1|cannot be a node's name|another id")},
		{"long", "m1", "", worker(strings.Repeat("w", 64)), all("input " + strings.Repeat("w", 64) + "|up to 63|another id")},
		{"another's address as a name", "m1", "", worker("172.16.0.1"), all("input 172.16.0.1|not its own|another id")},
		{"its own address as a name", "m1", "", worker("172.16.0.2"), nil},
		{"a Service's", "m1", "", worker("hook.kube-system.svc"), all("input hook.kube-system.svc|as a Service|another id")},
		{"the API's", "m1", "", worker("kubernetes.default"), all("input kubernetes.default|belongs to the API|another id")},
		{"localhost, even on a master", "", "", func(s *site) { s.add("localhost", Master) }, all("input localhost|loopback|another id")},
		{"api, even on a master", "", "", func(s *site) { s.add("API", Master) }, all("input API|loopback|another id")},
		{"the outside name", "m1", "api: {server: {external_fqdn: k8s.example}}", worker("K8S.example"), all("input K8S.example|belongs to the API|api:server")},
		{"under a wildcard", "m1 w1", "api: {server: {extra_sans: '*.hakube.internal'}}", nil, all("input w1|w1.hakube.internal, which belongs|api:server")},
		{"an address of the API", "m1 w1", "api: {server: {extra_sans: [172.16.0.1, 172.16.0.2]}}", nil, all("input w1|172.16.0.2, which belongs|api:server")},
		{"one address twice", "m1 w1", "", func(s *site) { s.connect("w1", "172.16.0.1/16") }, all("host w1|share 172.16.0.1 with m1|network:node_cidr")},
	})
}

func TestHostProblems(t *testing.T) {
	on := func(id string, edit func(*hakubev1.HostFacts)) func(*site) {
		return func(s *site) { edit(s.facts(id)) }
	}
	listening := func(port uint32, program string) []*hakubev1.Listener {
		return []*hakubev1.Listener{{Port: port, Program: program, Unit: program + ".service"}, {Port: port}}
	}
	checkProblems(t, false, []problemCase{
		{"clock at the limit", "m1", "", func(s *site) { s.machine("m1").Skew = 30 * time.Second }, nil},
		{"clock behind", "m1", "", func(s *site) { s.machine("m1").Skew = -31 * time.Second }, all("host m1|31s from the master's|chrony")},
		{"port", "m1", "", on("m1", func(f *hakubev1.HostFacts) { f.Listeners = listening(6443, "haproxy") }), all("host m1|port 6443, which haproxy needs, is in use by haproxy (haproxy.service)|stop that")},
		{"port of another role", "m1 w1", "", on("w1", func(f *hakubev1.HostFacts) { f.Listeners = listening(2379, "other") }), nil},
		{"another tool's node, whose ports are not the matter", "m1", "", on("m1", func(f *hakubev1.HostFacts) {
			f.Paths, f.ActiveUnits, f.Listeners = []string{"/etc/kubernetes/kubelet.conf"}, []string{"kubelet.service"}, listening(10250, "kubelet")
		}), all("host m1|(found /etc/kubernetes/kubelet.conf, kubelet.service)|reset it")},
		{"another tool's etcd", "e1 m1", "", on("e1", func(f *hakubev1.HostFacts) { f.ActiveUnits = []string{"etcd.service"} }), all("host e1|(found etcd.service)|reset it")},
		{"a new master meets a live cluster", "m1 w1", "", func(s *site) { s.build(); s.Previous, s.NewUID = nil, "new" },
			all("host m1|no second one is founded|data folder", "host w1|no second one is founded|data folder")},
		{"no iptables and no apt", "m1", "", func(s *site) { s.machine("m1").Debian = false; delete(s.facts("m1").Programs, "iptables") }, all("host m1|no iptables|install")},
		{"what only pods mind", "e1 m1", "", on("e1", func(f *hakubev1.HostFacts) { f.SelinuxEnforcing, f.NetworkManagerClaims = true, []string{"hk0"} }), nil},
		{"all at once", "e1 e2 m1", "network: {service_cidr: 10.244.0.0/20}", on("m1", func(f *hakubev1.HostFacts) {
			f.Root, f.Systemd, f.FirewalldActive, f.UfwActive, f.SelinuxEnforcing = false, false, true, true, true
			f.NetworkManagerClaims, f.Arch = []string{"hk0"}, "riscv64"
		}), all("input |must be odd|one more", "input network:service_cidr|overlaps|apart", "host m1|root|as root", "host m1|systemd|use a system",
			"host m1|firewalld|systemctl disable", "host m1|ufw|ufw disable", "host m1|SELinux|setenforce 0", "host m1|take over hk0|unmanaged-devices", "host m1|riscv64|roles away")},
	})
}

func TestProblemsOfABuiltCluster(t *testing.T) {
	const ids = "m1 m2 m3 w1"
	roles := func(id string, roles ...string) func(*site) { return func(s *site) { s.machine(id).Roles = roles } }
	checkProblems(t, true, []problemCase{
		{"none", ids, "", nil, nil},
		{"fixed keys", ids, "{kubernetes: {version: 9.0.0}, etcd: {version: 9.0.0}, network: {plugin: none, pod_cidr: 10.1.0.0/16, service_cidr: 10.2.0.0/16, dns_domain: k.local}}", nil,
			all("input kubernetes:version|is 9.0.0|set it to 1.", "input etcd:version|is 9.0.0|set it to 3.", "input network:pod_cidr|built with|set it to 10.244.0.0/16",
				"input network:service_cidr|built with|set it to 10.96.0.0/16", "input network:dns_domain|built with|set it to cluster.local", "input network:plugin|built with|set it to vxlan")},
		{"more members than machines", ids, "etcd: {masters: 5}", nil, all("input etcd:masters|has 4 machines|add machines")},
		{"an even number of members", ids + " w2", "", roles("w1", Worker, Etcd), all("input |4 members|one more machine")},
		{"a master demoted", ids, "", roles("m2", Worker), all("input m2|lost the role kube-master|hkmaster role add m2 kube-master")},
		{"a worker dropped", ids, "", roles("w1"), all("input w1|lost the role kube-minion|hkmaster role add w1 kube-minion")},
		{"a worker promoted", ids, "", roles("w1", Master), nil},
		{"a silent master", ids, "", func(s *site) { s.silence("m2") }, all("host m2|did not answer|start hkminion")},
		{"a silent worker that is a member", "m1 w1 w2", "", func(s *site) { s.silence("w2") }, nil},
		{"silent workers that are the quorum", "m1 w1 w2", "", func(s *site) { s.silence("w1"); s.silence("w2") },
			all("host w1|did not answer|start hkminion", "host w2|did not answer|start hkminion")},
		{"another key under a member's id", "m1 w1 w2", "", func(s *site) { s.machine("w2").Key = "other" }, all("input w2|enrolled again|role add w2 etcd")},
		{"the operator vouches for that key", "m1 w1 w2", "", func(s *site) { s.machine("w2").Key = "other"; roles("w2", Worker, Etcd)(s) }, nil},
		{"the other built-in network", ids, "network: {plugin: host-gw}", nil, nil},
		{"one node without a name server", ids, "", func(s *site) { s.facts("w1").ResolvConf = "" }, all("host w1|no name server|upstream_dns")},
		{"lost data", ids, "", func(s *site) { s.facts("m2").Paths = nil }, all("host m2|/var/lib/etcd/member/wal is gone, and no quorum|etcd-restore")},
		{"a reinstalled worker", ids, "", func(s *site) { s.facts("w1").Files, s.facts("w1").Listeners = nil, nil }, nil},
		{"lost address", ids, "", func(s *site) { s.connect("w1", "172.16.9.9/16") }, all("host w1|no longer has the address 172.16.0.4|back")},
		{"a squatter on our port", ids, "", func(s *site) { s.facts("w1").Listeners = []*hakubev1.Listener{{Port: 6443, Program: "nginx"}} }, all("host w1|nginx|stop that")},
		{"the newcomer's name is refused", ids, "", func(s *site) { s.add("W1", Worker) }, all("input W1|with w1|another id")},
		{"the newcomer's address is refused", ids, "", func(s *site) { s.silence("w1"); s.add("a1", Worker); s.connect("a1", "172.16.0.4/16") }, all("host a1|with w1|address of its own")},
	})
}

// The schema reports these keys. The plan must draw nothing from them.
func TestNoProblemFollowsFromABadKey(t *testing.T) {
	var cases []problemCase
	for _, pillar := range []string{
		"etcd: {masters: -1}", "etcd: {masters: 6}", "etcd: {masters: many}", "etcd:", "kubernetes: {version: 1.30}", "network:", "network: [a]", "api: 1",
		"network: {plugin: vxlna}", "network: {pod_cidr: 10.244.0.1/16}", "network: {service_cidr: x}", "network: {dns_domain: '-'}", "internal_infra_domain: '-'",
		"api: {server: {extra_sans: ['-']}}",
	} {
		cases = append(cases, problemCase{name: pillar, ids: "m1 m2 m3 w1", pillar: pillar})
	}
	cases = append(cases, problemCase{"node_cidr", "m1 m2 m3", "network: {node_cidr: 172.16.0.1/16}", func(s *site) {
		for _, m := range s.Machines {
			m.Facts.DefaultAddress = ""
		}
	}, nil})
	checkProblems(t, false, cases)
	checkProblems(t, true, cases)
}
