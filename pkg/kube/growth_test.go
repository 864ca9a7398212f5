package kube

import (
	"fmt"
	"path/filepath"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube"
	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/kube/certs"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// grown is a master's records of a built cluster, and of one machine more. It has no connections.
type grown struct {
	store    *store.Store
	library  *view.Library
	files    *view.Files
	renderer sls.Renderer
	input    plan.Input
	// built is the run's plan that the nodes already have.
	built *hakubev1.RunPlan
}

func sure[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func grow(tb testing.TB, nodes int) *grown {
	g := &grown{store: sure(store.Open(filepath.Join(tb.TempDir(), "db")))}
	tb.Cleanup(func() { _ = g.store.Close() })
	var machines []plan.Machine
	var records []store.Op
	for i := range nodes + 1 {
		address := fmt.Sprintf("172.16.%d.%d", (i+1)/256, (i+1)%256)
		m := plan.Machine{ID: fmt.Sprintf("node-%05d", i), Roles: []string{plan.Worker}, Debian: true, Facts: &hakubev1.HostFacts{
			Arch: "amd64", Root: true, Systemd: true, DefaultAddress: address,
			Addresses: []*hakubev1.HostAddress{{Prefix: address + "/16", Interface: "eth0"}},
		}}
		if i < 3 {
			m.Roles = []string{plan.Master}
		}
		machines = append(machines, m)
		records = append(records, store.Put(store.Minions, m.ID, &hakubev1.MinionRecord{Id: m.ID, Roles: m.Roles, State: hakubev1.MinionState_MINION_STATE_ACCEPTED}))
	}
	sure(0, g.store.Write(records...))
	g.library = sure(view.Open(g.store, sure(fleet.Open(g.store, nil, nil)), view.Roots{Builtin: hakube.Tree()}))
	g.files = sure(g.library.Read(`{network: {pod_cidr: 10.128.0.0/9}}`))
	g.renderer = *sure(g.files.Renderer())
	cluster, problems := settings.Decode(g.renderer.Pillar)
	first := plan.Make(plan.Input{Settings: cluster, NewUID: "uid", Machines: machines[:nodes]})
	if len(problems)+len(first.Problems) > 0 {
		tb.Fatal(problems, first.Problems)
	}
	first.Map.Etcd.ClusterId = "founded"
	g.input, g.built = plan.Input{Settings: cluster, Previous: first.Map, Machines: machines, Automatic: true}, g.save(first.Map)
	return g
}

func (g *grown) save(cluster *hakubev1.ClusterMap) *hakubev1.RunPlan {
	sum, op, err := view.SaveMap(cluster)
	sure(0, err)
	sure(0, g.store.Write(op))
	p := &hakubev1.RunPlan{MapDigest: sum, Roles: map[string]*hakubev1.Roles{}}
	for _, node := range cluster.GetNodes() {
		p.Roles[node.GetId()] = &hakubev1.Roles{Roles: node.GetRoles()}
	}
	return p
}

// serve does what one node's state run asks of the master, and gives the bytes sent for it.
func (g *grown) serve(step *view.View, next *hakubev1.RunPlan, id string) int {
	context := sure(step.Context(id, "state.apply"))
	changes := &hakubev1.MapChangesResponse{Pieces: sure(g.library.MapChanges(g.built.GetMapDigest(), next.GetMapDigest()))}
	for _, profile := range []string{"kubelet", "kube-proxy"} {
		own := sure(g.library.With(g.files, next, id))
		member, _ := own.Member(id)
		_, _, err := certs.Profile(own.Cluster, certs.Holder{ID: id, Roles: member.Roles}, profile)
		sure(0, err)
	}
	return proto.Size(context) + proto.Size(changes)
}

// addOne plans and stores the new map, and renders the rights that list every node.
func (g *grown) addOne(tb testing.TB) (*view.View, *hakubev1.RunPlan) {
	p := plan.Make(g.input)
	if got := len(p.Map.GetNodes()); got != len(g.input.Machines) || p.Describe() == "" {
		tb.Fatalf("the plan has %d nodes: %v %v", got, p.Problems, p.Refused)
	}
	next := g.save(versioned(p.Map, g.input.Previous))
	sure(readManifests(g.renderer, []settings.Manifest{{Path: "node-rights"}, {Path: "rbac"}, {Path: "coredns"}}, p.Map))
	return sure(g.library.With(g.files, next)), next
}

func TestANewNodeCostsEachOtherTheSameInAnyFleet(t *testing.T) {
	cost := func(nodes int) (sent int, allocations float64) {
		g := grow(t, nodes)
		step, next := g.addOne(t)
		return g.serve(step, next, "node-00005"), testing.AllocsPerRun(5, func() { g.serve(step, next, "node-00005") })
	}
	fewSent, fewAllocations := cost(10)
	if sent, allocations := cost(1000); sent > fewSent+16 || allocations > 1.2*fewAllocations {
		t.Errorf("from 10 nodes to 1,000, %d bytes grew to %d, and %.0f allocations to %.0f", fewSent, sent, fewAllocations, allocations)
	}
}

// BenchmarkGrowth measures the master's own share, with no network, journal or API server.
func BenchmarkGrowth(b *testing.B) {
	for _, nodes := range []int{1000, 5000} {
		g := grow(b, nodes)
		b.Run(fmt.Sprint("one-node/", nodes), func(b *testing.B) {
			step, next := g.addOne(b)
			g.serve(step, next, "node-00004")
			for b.Loop() {
				g.serve(step, next, "node-00005")
			}
		})
		b.Run(fmt.Sprint("add-one/", nodes), func(b *testing.B) {
			sent := 0
			for b.Loop() {
				step, next := g.addOne(b)
				for _, member := range step.Members {
					sent += g.serve(step, next, member.ID)
				}
			}
			b.ReportMetric(float64(sent/b.N)/(1<<20), "MiB-sent")
		})
	}
}
