package plan

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const virtual = "api: {lb: {address: 172.16.9.9}}"

func TestBalancerTopologies(t *testing.T) {
	for _, c := range []struct{ name, ids, pillar, url, names, held, note string }{
		{"on the masters", "ml1 ml2 ml3", virtual, "https://172.16.9.9:8443", "[172.16.9.9]", "[172.16.9.9]", ""},
		{"apart", "l1 l2 m1", "api: {lb: {address: 172.16.9.9, port: 6443}}", "https://172.16.9.9:6443", "[172.16.9.9]", "[172.16.9.9]", ""},
		{"a lone one", "l1 m1 m2", "", "https://172.16.0.1:8443", "[172.16.0.1]", "[]", "l1 is the only balancer"},
		{"a lone one with a name", "l1 m1", "api: {server: {external_fqdn: k8s.example}}", "https://k8s.example:8443", "[k8s.example 172.16.0.1]", "[]", ""},
		{"the user's own", "m1 m2", "api: {lb: {address: lb.example}}", "https://lb.example:8443", "[lb.example]", "[]", ""},
		{"none", "m1 m2", "", "https://172.16.0.1:6443", "[]", "[]", "through m1 alone"},
		{"none, with a name", "m1 m2", "api: {server: {external_fqdn: k8s.example}}", "https://k8s.example:6443", "[k8s.example]", "[]", "no balancer keeps"},
		{"none, with ingress", "m1", "ingress: {ports: {80: 30080}}", "https://172.16.0.1:6443", "[]", "[]", "no machine has the role lb"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(c.ids)
			s.pillar(c.pillar)
			p := s.sound(t)
			want(t, "URL", p.Map.GetSettings().GetApiUrl(), c.url)
			want(t, "names", p.Map.GetSettings().GetApiNames(), c.names)
			want(t, "held", VirtualAddresses(p.Map), c.held)
			if c.note != "" && !warns(p, c.note) || c.note == "" && warns(p, "balancer") {
				t.Errorf("warnings: %q, want %q", p.Warnings, c.note)
			}
		})
	}
}

func listens(id string, l *hakubev1.Listener) func(*site) {
	return func(s *site) { s.facts(id).Listeners = append(s.facts(id).Listeners, l) }
}

func TestBalancerProblems(t *testing.T) {
	port := func(n int) string { return fmt.Sprintf("api: {lb: {address: 172.16.9.9, port: %d}}", n) }
	cases := []problemCase{
		{"several with no address", "l1 l2 m1", "", nil, []string{"input api:lb:address|l1, l2 have the role lb|free address"}},
		{"a name", "l1 m1", "api: {lb: {address: lb.example}}", nil, []string{"input api:lb:address|is a name|external_fqdn"}},
		{"6443 on a master", "ml1", port(6443), nil, []string{"input ml1|port 6443 for haproxy|api:lb:port"}},
		{"6444 on a master", "ml1", port(6444), nil, []string{"input ml1|port 6444 for kube-apiserver|api:lb:port"}},
		{"6443 on a worker", "m1 wl1", port(6443), nil, []string{"input wl1|port 6443|api:lb:port"}},
		{"6444 on a worker", "m1 wl1", port(6444), nil, []string{"input wl1|port 6444|api:lb:port"}},
		{"6444 apart", "l1 m1", port(6444), nil, nil},
		{"a port twice", "l1 m1", "{api: {lb: {port: 443}}, ingress: {ports: {443: 30443}}}", nil, []string{"input ingress:ports|443, which is also that of api:lb:port|another port"}},
		{"the user's haproxy on our port", "l1 m1", "", listens("l1", &hakubev1.Listener{Port: 8443, Program: "haproxy", Unit: "haproxy.service"}),
			[]string{"host l1|in use by haproxy (haproxy.service)|stop that"}},
		{"ours there", "l1 m1", "", listens("l1", &hakubev1.Listener{Port: 8443, Program: "haproxy", Unit: "hk-haproxy.service"}), nil},
		{"another network", "l1 m1", "api: {lb: {address: 192.0.2.1}}", nil, []string{"input l1|no network that holds the virtual address 192.0.2.1|one of its networks"}},
		{"another family", "l1 m1", "api: {lb: {address: 'fd00::9'}}", nil, []string{"input l1|not of the family|second_address"}},
		{"an address in use", "l1 m1", virtual, func(s *site) { s.connect("m1", "172.16.0.2/16", "+172.16.9.9/16") }, []string{"input m1|172.16.9.9 already|free address"}},
		{"an interface's odd name", "l1 m1", virtual, func(s *site) { s.facts("l1").Addresses[0].Interface = "a }" }, []string{"host l1|cannot be told of|rename"}},
		{"a lone one that is a worker", "m1 wl1", "", nil, []string{"input wl1|pose as the API|api:lb:address"}},
		{"no haproxy to be had", "l1 m1", "", func(s *site) { s.facts("l1").UsrReadOnly = true }, []string{"host l1|has no haproxy|image"}},
	}
	checkProblems(t, false, cases)
}

func balanced(ids string) *site {
	s := newSite(ids)
	s.pillar(virtual)
	s.build()
	return s
}

func TestTheVirtualAddressIsNeverANodesOwn(t *testing.T) {
	s := newSite("m1 ml2")
	s.pillar("{network: {node_cidr: 172.16.0.0/12}, api: {lb: {address: 172.16.9.9, second_address: 172.17.9.9}}}")
	s.connect("ml2", "172.16.0.2/16", "172.17.0.2/16")
	s.start()
	// The build is tried again while it holds both, and with one of them changed.
	s.connect("ml2", "172.17.9.9/32", "172.16.9.9/32", "172.16.0.2/16", "172.17.0.2/16")
	s.facts("m1").Paths = pluginsIn("/usr/lib/cni")
	s.pillar("{network: {node_cidr: 172.16.0.0/12}, api: {lb: {address: 172.16.9.8, second_address: 172.17.9.9}}}")
	node := s.sound(t).Map.Node("ml2")
	want(t, "address", node.GetAddress(), "172.16.0.2")
	want(t, "interfaces", node.GetInterfaces(), "map[172.16.0.2:eth2 172.16.9.8:eth2 172.17.9.9:eth3]")
}

func TestAMachineThatOnlyBalancesRunsNothingElse(t *testing.T) {
	s := balanced("l1 l2 m1")
	node := s.Previous.Node("l1")
	want(t, "members", s.Previous.GetEtcd().GetFounders(), "[m1]")
	want(t, "l1", fmt.Sprintln(node.GetPodCidr(), node.GetVersions(), node.GetServicePorts(), node.GetSupplied()), " map[] [6445] [haproxy keepalived]\n")
	want(t, "artifacts", Artifacts([]*hakubev1.ClusterNode{node}, s.Settings), "[]")
	want(t, "advice", Advice(s.Previous, s.Settings, map[string][]string{"l1": {Balancer}, "l2": {Balancer}, "m1": {Master}}), "[]")
}

func TestRouterIDIsTheClustersOwn(t *testing.T) {
	s, seen := newSite("l1 m1"), map[uint32]bool{}
	for i := range 2000 {
		s.NewUID = fmt.Sprint("cluster", i)
		id := s.sound(t).Map.GetSettings().GetBalancer().GetRouterId()
		if seen[id] = true; id < 1 || id > 255 {
			t.Fatalf("%s has the router id %d", s.NewUID, id)
		}
	}
	want(t, "ids in use", len(seen), "255")
	s.pillar("api: {lb: {router_id: 7}}")
	want(t, "a chosen one", s.sound(t).Map.GetSettings().GetBalancer().GetRouterId(), "7")
}

func TestBalancersOfABuiltCluster(t *testing.T) {
	s := balanced("l1 ml2 m3")
	s.silence("l1")
	want(t, "absent", s.sound(t).Absent, "[l1]")
	s.pillar("api: {lb: {address: 172.16.9.8}}")
	want(t, "a new address while one is away", subjects(Make(s.Input).Problems), "[l1]")

	s = balanced("l1 ml2 m3")
	s.machine("ml2").Roles = []string{Master}
	want(t, "a master gives the role up", IDs(s.sound(t).Map.WithRole(Balancer)), "[l1]")
	s.machine("l1").Roles = nil
	want(t, "a machine that has no other", subjects(Make(s.Input).Problems), "[l1]")
}

func TestOnlyAFurtherBalancerJoinsByItself(t *testing.T) {
	for pillar, ids := range map[string]string{virtual: "m1", "": "l1 m1"} {
		s := joinable(ids, pillar)
		s.add("l2", Balancer)
		if node := s.sound(t).Map.Node("l2"); node != nil {
			t.Errorf("%s joined %s, which holds no virtual address", node, ids)
		}
		if advice := Advice(s.Previous, s.Settings, map[string][]string{"l2": {Balancer}}); !slices.Contains(advice, "not yet joined: l2 as lb") {
			t.Errorf("advice: %q", advice)
		}
	}
	s := joinable("l1 m1", virtual)
	s.add("l2", Balancer)
	s.add("l3", Balancer)
	s.connect("l3", "172.17.0.1/16")
	p := s.sound(t)
	want(t, "balancers", IDs(p.Map.WithRole(Balancer)), "[l1 l2]")
	want(t, "refused", subjects(p.Refused), "[l3]")
}

func TestAPromotionStaysOpenUntilItIsSeenThrough(t *testing.T) {
	s := newSite("m1 w1")
	s.build()
	s.add("w2", Worker)
	s.Automatic, s.machine("w1").Roles = true, []string{Master, Worker}
	joining := func(cluster *hakubev1.ClusterMap) []string {
		return IDs(slices.DeleteFunc(slices.Clone(cluster.GetNodes()), func(node *hakubev1.ClusterNode) bool { return !node.GetJoining() }))
	}
	s.Previous = s.sound(t).Map
	want(t, "once planned", joining(s.Previous), "[w1]")
	want(t, "in the next join", joining(s.sound(t).Map), "[w1]")
	want(t, "once healthy", joining(Joined(s.Previous, []string{"w1", "w2"})), "[]")
	s.Automatic = false
	want(t, "in an operator's run", joining(s.sound(t).Map), "[]")
}

func TestRemovingABalancer(t *testing.T) {
	for _, c := range []struct{ ids, pillar, url, note string }{
		{"l1 l2 m1", virtual, "https://172.16.9.9:8443", ""},
		{"l1 m1", virtual, "https://172.16.9.9:8443", "nothing answers at 172.16.9.9"},
		{"l1 m1", "", "https://172.16.0.2:6443", "stop working"},
		{"l1 m1", "api: {server: {external_fqdn: k8s.example}}", "https://k8s.example:6443", "stop working"},
	} {
		s := newSite(c.ids)
		s.pillar(c.pillar)
		s.build()
		p := Remove(Leaving{Settings: s.Settings, Previous: s.Previous, Machines: s.Machines, Target: "l1"})
		want(t, c.ids, fmt.Sprintln(p.Problems, p.Map.GetSettings().GetApiUrl(), p.Map.GetSettings().GetBalancer() == nil), fmt.Sprintln("[]", c.url, c.note != ""))
		if warns(p, "no balancer is left") != (c.note != "") || !warns(p, c.note) || slices.Contains(SharedAPINames(p.Map), "172.16.0.1") {
			t.Errorf("%s: warnings %q, names %q", c.ids, p.Warnings, SharedAPINames(p.Map))
		}
	}
}
