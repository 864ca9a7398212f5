package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// chooseNodes lists the machines with their operators' roles. A built cluster
// loses no node and no duty here: that takes a drain, and care for quorum.
func (p *planner) chooseNodes() {
	var leftOut []string
	for _, id := range slices.Sorted(maps.Keys(p.machines)) {
		m, was := p.machines[id], p.Previous.Node(id)
		node := p.nodeFor(id)
		node.Roles, node.Supplied = ClusterRoles(m.Roles), slices.Clone(was.GetSupplied())
		if p.built() {
			p.keepDuties(node, was)
		}
		if p.Update {
			leftOut = append(leftOut, freezeRoles(node, was)...)
		} else if m.Facts != nil {
			node.Joining = false // the operator's run takes that over
		}
		if !node.HasRole(Balancer) {
			node.Interfaces = nil
		}
		if len(node.GetRoles()) > 0 || p.built() && was != nil {
			p.Map.Nodes = append(p.Map.Nodes, node)
		}
	}
	if len(leftOut) > 0 {
		p.warn("an update adds no machine and no role, so it leaves out %s: %s joins them", strings.Join(leftOut, ", "), runKubernetes)
	}
	if len(p.Map.WithRole(Master)) == 0 {
		p.badInput("", "hkmaster role add TARGET "+Master, "no minion has the role %s", Master)
	}
}

// nodeFor starts from what a built cluster has pinned for a machine.
func (p *planner) nodeFor(id string) *hakubev1.ClusterNode {
	if was := p.Previous.Node(id); was != nil && p.built() {
		return proto.CloneOf(was)
	}
	return &hakubev1.ClusterNode{Id: id, Name: strings.ToLower(id)}
}

func sortNodes(cluster *hakubev1.ClusterMap) {
	slices.SortFunc(cluster.Nodes, func(a, b *hakubev1.ClusterNode) int { return strings.Compare(a.GetId(), b.GetId()) })
}

func (p *planner) goOnWithout(m Machine) {
	p.Absent = append(p.Absent, m.ID)
	p.warn("%s did not answer (%s), so the run goes on without it", m.ID, m.Silence)
}

func (p *planner) keepDuties(node, was *hakubev1.ClusterNode) {
	var lost string
	switch {
	case was.HasRole(Master) && !node.HasRole(Master):
		lost = Master
	case was.HasRole(Worker) && !node.HasRole(Master, Worker):
		lost = Worker
	case was.HasRole(Balancer) && len(node.GetRoles()) == 0:
		lost = Balancer
	default:
		return
	}
	node.Roles = ClusterRoles(append(node.Roles, lost))
	if p.machines[node.GetId()].Facts != nil {
		p.badInput(node.GetId(), fmt.Sprintf("hkmaster role add %s %s; or %s%[1]s", node.GetId(), lost, removeNode),
			"has lost the role %s, but this orchestration takes no node out of a cluster", lost)
	}
}

// freezeRoles gives a node the roles that it had, and tells of those that it
// so goes without. An etcd role that no operator gave is left to chooseEtcd.
func freezeRoles(node, was *hakubev1.ClusterNode) (leftOut []string) {
	for _, role := range node.GetRoles() {
		if !was.HasRole(role) {
			leftOut = append(leftOut, node.GetId()+" as "+role)
		}
	}
	node.Roles = slices.DeleteFunc(slices.Clone(was.GetRoles()), func(role string) bool { return role == Etcd && !node.HasRole(Etcd) })
	return leftOut
}

// checkPresence lets a built cluster go on without workers and balancers that do not
// answer, as long as most etcd members do. One that has never joined stays out of
// the map until it does. An update judges health for itself, before each node.
func (p *planner) checkPresence() {
	members := p.Map.GetEtcd().GetFounders()
	silent := slices.DeleteFunc(slices.Clone(members), func(id string) bool { return p.machines[id].Facts != nil })
	quorum := 2*len(silent) < len(members)
	p.Map.Nodes = slices.DeleteFunc(p.Map.Nodes, func(node *hakubev1.ClusterNode) bool {
		m := p.machines[node.GetId()]
		if m.Facts != nil {
			return false
		}
		needed := !p.built() || node.HasRole(Master) || node.HasRole(Etcd) && (!node.HasRole(Worker) || !quorum)
		if needed && !p.Update {
			remedy := "start hkminion there, and see its log"
			if p.built() && p.Previous.Node(m.ID) != nil {
				remedy += "; if the machine is gone for good: " + removeNode + m.ID + " --force"
			}
			p.badHost(m.ID, remedy, "did not answer: %s", m.Silence)
			return false
		}
		p.goOnWithout(m)
		return p.Previous.Node(m.ID) == nil
	})
}

// Tainted tells whether a node is kept free of workloads: a master, unless it is
// also a worker or the cluster has none.
func Tainted(node *hakubev1.ClusterNode, clusterHasWorkers bool) bool {
	return node.HasRole(Master) && !node.HasRole(Worker) && clusterHasWorkers
}
