package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	largestAutomatic = 7
	// startOver is the way out of a founding that never finished.
	startOver = "found etcd afresh: on every founder, systemctl stop etcd and remove /var/lib/etcd/member"
)

// chooseEtcd picks the members. Once any founder holds data the choice stands
// until the founding is over, since the others must found the same cluster or none.
func (p *planner) chooseEtcd() {
	was := p.Previous.GetEtcd()
	members := was.GetFounders()
	var change *hakubev1.EtcdChange
	switch {
	case p.built():
		members, change = p.reviseEtcd()
	case slices.ContainsFunc(members, p.holdsEtcdData):
		p.keepFounders(members)
	default:
		members = pickMembers(p.eligible(), p.etcdSize(), nil, nil)
	}
	p.Map.Etcd = &hakubev1.EtcdFounding{Founders: members, ClusterId: was.GetClusterId(), MinionKeys: map[string]string{}, Change: change}

	var workers []string
	for _, id := range members {
		node := p.Map.Node(id)
		p.Map.Etcd.MinionKeys[id] = cmp.Or(p.machines[id].Key, was.GetMinionKeys()[id])
		if node != nil && !node.HasRole(Etcd) {
			node.Roles, p.Assigned = ClusterRoles(append(node.Roles, Etcd)), append(p.Assigned, id)
		}
		if node.HasRole(Worker) && !node.HasRole(Master) {
			workers = append(workers, id)
		}
	}
	if len(workers) > 0 {
		p.remark("as etcd members, the workers %s hold all of the cluster's data", strings.Join(workers, ", "))
	}
	if len(members) == 1 {
		p.remark("etcd has one member, so the cluster does not survive the loss of %s", members[0])
	}
}

// eligible are the machines that could be members. One that is only a balancer faces the outside, and is given no data.
func (p *planner) eligible() []*hakubev1.ClusterNode {
	return slices.DeleteFunc(slices.Clone(p.Map.GetNodes()), onlyBalances)
}

func onlyBalances(node *hakubev1.ClusterNode) bool {
	return slices.Equal(node.GetRoles(), []string{Balancer})
}

func (p *planner) holdsEtcdData(id string) bool {
	return slices.Contains(p.machines[id].Facts.GetPaths(), etcdData)
}

// etcdSize is the number of members wanted.
func (p *planner) etcdSize() int {
	given, machines := len(p.Map.WithRole(Etcd)), len(p.eligible())
	if p.Settings.Faulty("etcd:masters") {
		return 0
	}
	if set := p.Settings.Etcd.Masters; set != nil {
		if *set > machines {
			p.badInput("etcd:masters", "lower it, or add machines", "asks for %d members, but the cluster has %d machines", *set, machines)
		} else if given > *set {
			p.badInput("etcd:masters", "raise it, or take the role etcd from some", "asks for %d members, but %d machines have the role etcd", *set, given)
		}
		return *set
	}
	if given > 0 {
		if given%2 == 0 {
			p.badInput("", "give the role etcd to one more machine, or take it from one", "%d machines have the role etcd, but their number must be odd", given)
		}
		return given
	}
	return automaticSize(len(p.Map.WithRole(Master)), machines)
}

// automaticSize is the largest of 1, 3, 5 and 7 that the masters can fill, but
// 3 if workers can make up for them.
func automaticSize(masters, machines int) int {
	size := min(masters, largestAutomatic)
	size -= 1 - size%2
	if size < 3 && machines >= 3 {
		return 3
	}
	return max(size, 1)
}

// pickMembers takes those with the role, then present members, then masters, then
// workers; ties go by id. Of the present members and of the others, the unfit come last.
func pickMembers(nodes []*hakubev1.ClusterNode, size int, present []string, unfit map[string]string) []string {
	rank := func(node *hakubev1.ClusterNode) (rank int) {
		for _, behind := range []bool{!node.HasRole(Etcd), !slices.Contains(present, node.GetId()), unfit[node.GetId()] != "", !node.HasRole(Master)} {
			if rank *= 2; behind {
				rank++
			}
		}
		return rank
	}
	ranked := slices.SortedStableFunc(slices.Values(nodes), func(a, b *hakubev1.ClusterNode) int { return cmp.Compare(rank(a), rank(b)) })
	return slices.Sorted(slices.Values(IDs(ranked[:min(size, len(ranked))])))
}

// keepFounders refuses what would change a founding that has begun.
func (p *planner) keepFounders(members []string) {
	const fixed = "the members cannot change until etcd has been founded"
	for _, id := range members {
		if node := p.Map.Node(id); node == nil {
			p.badInput(id, "give it its roles back; or "+startOver, "is a founder of etcd, but has no role")
		} else if p.checkKey(node) {
			node.Address = p.Previous.Node(id).GetAddress()
		}
	}
	for _, node := range p.Map.WithRole(Etcd) {
		if !slices.Contains(members, node.GetId()) {
			p.badInput(node.GetId(), "hkmaster role remove "+node.GetId()+" etcd", "has the role etcd but is no founder, and %s", fixed)
		}
	}
	if set := p.Settings.Etcd.Masters; set != nil && *set != len(members) && !p.Settings.Faulty("etcd:masters") {
		p.badInput("etcd:masters", "unset it", "asks for %d members, but there are %d, and %s", *set, len(members), fixed)
	}
}

// checkKey tells whether a member's minion is the one that became the member, or
// has a role that reaches etcd anyway. Anyone with a token can enrol under a
// deleted id, and report a member's facts.
func (p *planner) checkKey(node *hakubev1.ClusterNode) bool {
	id, m := node.GetId(), p.machines[node.GetId()]
	pinned := p.Previous.GetEtcd().GetMinionKeys()[id]
	if m.Key == "" || m.Key == pinned || slices.Contains(m.Roles, Etcd) || slices.Contains(m.Roles, Master) || !p.Previous.Node(id).HasRole(Etcd) {
		return true
	}
	p.badInput(id, "if the machine is yours: hkmaster role add "+id+" etcd", "has enrolled again since it became an etcd member")
	return false
}
