package plan

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"pgregory.net/rapid"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

var (
	someRoles = rapid.SampledFrom([][]string{{Master}, {Worker}, {Master, Worker}, {Worker}, {Etcd}, {Master, Etcd}, {Worker, Etcd}, nil, {Balancer}, {Master, Balancer}, {Worker, Balancer}})
	someID    = rapid.OneOf(rapid.StringMatching(`[a-z][0-9]`), rapid.StringMatching(`[a-z]{2}[0-9]`), rapid.SampledFrom([]string{
		"M1", "m1.hakube.internal", "kubernetes", "api", "k8s.example", "n.wild.example", "172.16.0.1", "10.96.0.1", "localhost",
	}))
	someAddress = rapid.SampledFrom([]string{"172.16.0.1/16", "172.16.0.2/16", "172.16.9.9/16", "172.17.0.1/16", "10.96.0.1/32", "10.244.0.1/32", "127.0.0.1/8"})
	somePillar  = rapid.SampledFrom([]string{
		"", "etcd: {masters: 3}", "etcd: {masters: 1}", "network: {pod_cidr: 10.244.0.0/22}", "network: {node_cidr: 172.16.0.0/12}",
		"api: {server: {external_fqdn: k8s.example, extra_sans: ['*.wild.example']}, lb: {address: 172.16.9.9}}",
	})
)

// disturb makes one change that an operator, a minion or chance might.
func (s *site) disturb(t *rapid.T) {
	m := &s.Machines[rapid.IntRange(0, len(s.Machines)-1).Draw(t, "machine")]
	switch rapid.SampledFrom([]string{"add", "add", "add", "roles", "silence", "address", "pillar"}).Draw(t, "change") {
	case "add":
		if id := someID.Draw(t, "id"); !slices.ContainsFunc(s.Machines, func(m Machine) bool { return m.ID == id }) {
			s.add(id, someRoles.Draw(t, "roles")...)
		}
	case "roles":
		m.Roles = someRoles.Draw(t, "roles")
	case "silence":
		s.silence(m.ID)
	case "address":
		if m.Facts != nil {
			s.connect(m.ID, someAddress.Draw(t, "address"), m.Facts.GetAddresses()[0].GetPrefix())
		}
	case "pillar":
		s.pillar(somePillar.Draw(t, "pillar"))
	}
}

func (s *site) clone() *site {
	c := *s
	c.Previous, c.Machines = proto.CloneOf(s.Previous), slices.Clone(s.Machines)
	for i, m := range c.Machines {
		c.Machines[i].Roles, c.Machines[i].Facts = slices.Clone(m.Roles), proto.CloneOf(m.Facts)
	}
	return &c
}

// A history keeps only the changes that leave a sound plan, as an operator would.
func TestWhatAPlanNeverDoes(t *testing.T) {
	soundOnceBuilt := 0
	rapid.Check(t, func(t *rapid.T) {
		s := newSite(rapid.SampledFrom([]string{"m1", "m1 w1", "m1 m2 m3", "m1 w1 w2", "e1 e2 e3 m1"}).Draw(t, "ids"))
		for range rapid.IntRange(1, 20).Draw(t, "changes") {
			next := s.clone()
			next.disturb(t)
			p := planRepeatably(t, next)
			if len(p.Problems) > 0 {
				continue
			}
			checkSound(t, p.Map)
			if s = next; Built(s.Previous) {
				checkKept(t, s.Previous, p.Map)
				soundOnceBuilt++
			}
			if rapid.Bool().Draw(t, "run") {
				s.start()
				if again := Make(s.Input); len(again.Problems) > 0 || !proto.Equal(again.Map, p.Map) {
					t.Fatalf("planning again gives %v, and changes:\n%s", again.Problems, cmp.Diff(p.Map, again.Map, protocmp.Transform()))
				}
				if rapid.Bool().Draw(t, "founded") {
					s.Previous.Etcd.ClusterId = "c1"
				}
			}
		}
	})
	if soundOnceBuilt < 50 {
		t.Errorf("only %d plans were for a built cluster", soundOnceBuilt)
	}
}

func planRepeatably(t *rapid.T, s *site) Plan {
	twin := s.clone()
	p := Make(s.Input)
	sameFacts := func(a, b Machine) bool {
		return a.ID == b.ID && slices.Equal(a.Roles, b.Roles) && proto.Equal(a.Facts, b.Facts)
	}
	if !proto.Equal(twin.Previous, s.Previous) || !slices.EqualFunc(twin.Machines, s.Machines, sameFacts) {
		t.Fatal("the input was changed")
	}
	slices.Reverse(twin.Machines)
	rest := func(p Plan) string { return fmt.Sprint(p.Assigned, p.Absent, p.Problems, p.Warnings) }
	if again := Make(twin.Input); !proto.Equal(p.Map, again.Map) || rest(p) != rest(again) {
		t.Fatalf("the same input gives another plan:\n%s", cmp.Diff(p, again, protocmp.Transform()))
	}
	return p
}

func checkSound(t *rapid.T, m *hakubev1.ClusterMap) {
	members := m.GetEtcd().GetFounders()
	if len(members)%2 == 0 || !slices.Equal(members, IDs(m.WithRole(Etcd))) || !slices.IsSorted(IDs(m.GetNodes())) {
		t.Fatalf("members %v in %v", members, m)
	}
	if (m.GetSettings().GetBalancer() == nil) != (len(m.WithRole(Balancer)) == 0) || len(m.WithRole(Balancer)) > 1 && len(VirtualAddresses(m)) == 0 {
		t.Fatalf("the balancers of %v", m)
	}
	pods, owners := netip.MustParsePrefix(m.GetSettings().GetPodCidr()), map[string]string{}
	var ranges []netip.Prefix
	for _, node := range m.GetNodes() {
		if address := netip.MustParseAddr(node.GetAddress()); pods.Contains(address) || address.IsLoopback() || slices.Contains(VirtualAddresses(m), node.GetAddress()) {
			t.Fatalf("address of %v", node)
		}
		for _, name := range NodeNames(m, node) {
			if owner, taken := owners[name]; taken && owner != node.GetId() {
				t.Fatalf("%s and %s share %s", owner, node.GetId(), name)
			}
			owners[name] = node.GetId()
			wild := name == "n.wild.example" && slices.Contains(SharedAPINames(m), "*.wild.example")
			if trusted := node.HasRole(Worker) || !node.HasRole(Balancer); trusted && !node.HasRole(Master) && (wild || slices.Contains(SharedAPINames(m), name)) {
				t.Fatalf("%s holds the API's %s", node.GetId(), name)
			}
		}
		if node.HasRole(Master, Worker) {
			own := netip.MustParsePrefix(node.GetPodCidr())
			if !pods.Contains(own.Addr()) || slices.ContainsFunc(ranges, own.Overlaps) {
				t.Fatalf("%s has %s beside %v in %s", node.GetId(), own, ranges, pods)
			}
			ranges = append(ranges, own)
		}
	}
}

func checkKept(t *rapid.T, was, now *hakubev1.ClusterMap) {
	if !proto.Equal(was.GetEtcd(), now.GetEtcd()) || was.GetUid() != now.GetUid() {
		t.Fatalf("etcd was %v, and is %v", was.GetEtcd(), now.GetEtcd())
	}
	for _, old := range was.GetNodes() {
		node := now.Node(old.GetId())
		pinned := func(n *hakubev1.ClusterNode) string {
			return fmt.Sprint(n.GetAddress(), old.GetPodCidr() == "" || n.GetPodCidr() == old.GetPodCidr(),
				!old.HasRole(Master) || n.HasRole(Master), !old.HasRole(Worker) || n.HasRole(Master, Worker))
		}
		if pinned(node) != pinned(old) {
			t.Fatalf("%v became %v", old, node)
		}
	}
}
