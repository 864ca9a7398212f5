package roll

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/kube/internal/gate"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Class is a kind of node. Nodes of two classes are never rolled at once.
type Class int

// The classes, in their order.
const (
	BalancersOnly Class = iota
	EtcdOnly
	Masters
	Workers
)

// ClassOf gives a node's class.
func ClassOf(node *hakubev1.ClusterNode) Class {
	switch {
	case node.HasRole(plan.Master):
		return Masters
	case node.HasRole(plan.Worker):
		return Workers
	case node.HasRole(plan.Balancer) && !node.HasRole(plan.Etcd):
		return BalancersOnly
	}
	return EtcdOnly
}

// Sort puts first the nodes that hold a slot, then goes by class. Those of last end
// their class, in that order, so that what they hand over moves as seldom as it can.
func Sort(turns []*hakubev1.Turn, cluster *hakubev1.ClusterMap, holders []*hakubev1.Slot, last ...string) {
	rank := func(t *hakubev1.Turn) int {
		id := t.GetMinion()
		if slices.ContainsFunc(holders, func(slot *hakubev1.Slot) bool { return slot.GetMinion() == id }) {
			return -1
		}
		return (len(last)+1)*int(ClassOf(cluster.Node(id))) + slices.Index(last, id) + 1
	}
	slices.SortFunc(turns, func(a, b *hakubev1.Turn) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a.GetMinion(), b.GetMinion()))
	})
}

// Batches foretells which sorted turns would go together, were all equally quick
// and the cluster well. It gives each turn's batch, from 1.
func Batches(turns []*hakubev1.Turn, cluster *hakubev1.ClusterMap, terms func(id string) Terms) []int {
	var batches [][]*hakubev1.Slot
	numbers, first := make([]int, len(turns)), map[string]int{}
	floor := 0
	for i, t := range turns {
		id, own := t.GetMinion(), terms(t.GetMinion())
		if i > 0 && ClassOf(cluster.Node(id)) != ClassOf(cluster.Node(turns[i-1].GetMinion())) {
			floor = len(batches)
		}
		// A group's earlier batches are full, so they are not tried again.
		n := max(floor, first[own.Group])
		for n < len(batches) && gate.Room(cluster, batches[n], id, own.Group, own.MaxHolders) != nil {
			n++
		}
		if n == len(batches) {
			batches = append(batches, nil)
		}
		if !cluster.Node(id).HasRole(plan.Etcd, plan.Master, plan.Balancer) {
			first[own.Group] = n
		}
		batches[n], numbers[i] = append(batches[n], &hakubev1.Slot{Minion: id, Group: own.Group}), n+1
	}
	return numbers
}

// Reason says in a line why a node takes a turn.
func Reason(t *hakubev1.Turn) string { return strings.Join(t.GetReasons(), "; ") }

// Finished tells whether a turn has brought its node back into service.
func Finished(t *hakubev1.Turn) bool {
	return slices.ContainsFunc(t.GetStages(), func(s *hakubev1.TurnStage) bool { return s.GetName() == releaseStage })
}
