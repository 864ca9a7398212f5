package plan

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Joining gives the roles that an automatic run would add for a minion to which
// an operator or a token gave these. Only an operator's run makes etcd members,
// or a balancer that has no virtual address to share, since that changes the API's.
func Joining(cluster *hakubev1.ClusterMap, id string, given []string) []string {
	return slices.DeleteFunc(lacking(cluster, id, given), func(role string) bool { return role == Balancer && len(VirtualAddresses(cluster)) == 0 })
}

// lacking gives the roles, other than etcd, that a minion was given and has not in the cluster.
func lacking(cluster *hakubev1.ClusterMap, id string, given []string) []string {
	return slices.DeleteFunc(ClusterRoles(given), func(role string) bool { return role == Etcd || cluster.Node(id).HasRole(role) })
}

// makeAutomatic plans again without each newcomer that has a problem, until
// those that are left have none.
func makeAutomatic(in Input) Plan {
	var refused []Problem
	barred := map[string]bool{}
	for {
		p := newPlanner(in, barred)
		p.make()
		own := slices.DeleteFunc(slices.Clone(p.Problems), func(problem Problem) bool { return len(p.joining(problem.Subject)) == 0 })
		if len(own) == 0 {
			p.Refused = refused
			return p.Plan
		}
		for _, problem := range own {
			barred[problem.Subject] = true
		}
		refused = append(refused, own...)
	}
}

// joining gives the roles that an automatic plan adds for a machine.
func (p *planner) joining(id string) []string {
	if m := p.machines[id]; m.Facts != nil && !p.barred[id] && p.impostor(id) == "" {
		return Joining(p.Previous, id, m.Roles)
	}
	return nil
}

// impostor tells why a minion with a node's id is not to be treated as that
// node until an operator has looked: anyone with a token can enrol under a deleted id.
func (p *planner) impostor(id string) string {
	m, was := p.machines[id], p.Previous.Node(id)
	switch {
	case was.HasRole(Master) && !slices.Contains(m.Roles, Master):
		return "has lost the role " + Master
	case was.HasRole(Worker) && !slices.Contains(m.Roles, Master) && !slices.Contains(m.Roles, Worker):
		return "has lost the role " + Worker
	case was.HasRole(Balancer) && len(ClusterRoles(m.Roles)) == 0:
		return "has lost the role " + Balancer
	case was.HasRole(Etcd) && m.Key != p.Previous.GetEtcd().GetMinionKeys()[id]:
		return "has enrolled again since it became an etcd member"
	}
	return ""
}

// admitNewcomers adds to a copy of the previous map, and takes nothing from it.
func (p *planner) admitNewcomers() {
	for _, m := range p.Machines {
		was, adds := p.Previous.Node(m.ID), p.joining(m.ID)
		switch {
		case m.Silence != "":
			p.goOnWithout(m)
		case p.impostor(m.ID) != "":
			p.Absent = append(p.Absent, m.ID)
			p.warn("%s %s, so the run goes on without it: %s looks into that", m.ID, p.impostor(m.ID), runKubernetes)
		}
		if was == nil && len(adds) == 0 {
			continue
		}
		node := p.nodeFor(m.ID)
		node.Roles = ClusterRoles(append(node.Roles, adds...))
		node.Joining = node.GetJoining() || slices.Contains(adds, Master) || slices.Contains(adds, Balancer)
		p.Map.Nodes = append(p.Map.Nodes, node)
	}
	sortNodes(p.Map)
}

// Joined gives a copy of the map in which those nodes are joining no more.
func Joined(cluster *hakubev1.ClusterMap, ids []string) *hakubev1.ClusterMap {
	next := proto.CloneOf(cluster)
	for _, id := range ids {
		next.Node(id).Joining = false
	}
	return next
}
