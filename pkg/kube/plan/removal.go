package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Leaving is all that the plan of a removal depends on.
type Leaving struct {
	Settings settings.Settings
	Previous *hakubev1.ClusterMap
	Target   string
	// Machines need no facts: only Roles, Key, Away and Silence count.
	Machines []Machine
	// Live is as in Input. It is needed only if Target is a master or a member.
	Live []Member
}

// Remove plans the cluster in which a node has no role any more. Nothing else
// changes, apart from etcd's members: their number stays odd.
func Remove(in Leaving) Plan {
	p := newPlanner(Input{Settings: in.Settings, Previous: in.Previous, Machines: in.Machines, Live: in.Live}, nil)
	target := in.Previous.Node(in.Target)
	switch {
	case !p.built():
		p.badInput("", "hkmaster orch run reset cleans machines of one that was begun", "there is no cluster")
	case target == nil:
		p.badInput(in.Target, "hkmaster status lists the nodes", "is no node of the cluster")
	case target.HasRole(Master) && len(in.Previous.WithRole(Master)) == 1:
		p.badInput(in.Target, "add another master first; or hkmaster orch run reset", "is the last master")
	}
	if len(p.Problems) > 0 {
		return p.Plan
	}
	p.Map = proto.CloneOf(in.Previous)
	leaver := p.Map.Node(in.Target)
	leaver.Roles, leaver.ServicePorts, leaver.Joining = nil, nil, false
	if target.HasRole(Etcd) || slices.ContainsFunc(in.Live, func(m Member) bool { return m.Node == in.Target }) {
		p.replaceMember(in.Target)
	}
	if s := p.Map.GetSettings(); s.GetApiUrl() == MasterURL(target) {
		s.ApiUrl = MasterURL(entrance(p.Map, nil))
		p.warn("kubeconfigs that name %s stop working: hkmaster kubeconfig gives one for %s", MasterURL(target), s.GetApiUrl())
	}
	if target.HasRole(Balancer) && len(p.Map.WithRole(Balancer)) == 0 {
		p.dropLastBalancer(target)
	}
	if target.HasRole(Master, Etcd) {
		p.warn("%s has held credentials that reach all of the cluster's data: if it may be in other hands, run hkmaster orch run rotate-ca", in.Target)
	}
	return p.Plan
}

func (p *planner) replaceMember(target string) {
	if p.Live == nil {
		p.badInput(target, "bring back the members that are down; or hkmaster orch run etcd-restore", "is an etcd member, and etcd has no quorum")
		return
	}
	present, unfit := voters(p.Live), map[string]string{}
	for id, m := range p.machines {
		if unfit[id] = m.Silence; m.Away {
			unfit[id] = "it holds a reboot slot"
		}
	}
	var faults []string
	for _, m := range p.Live {
		if !m.Learner && m.Fault != "" && m.Node != target {
			unfit[m.Node], faults = m.Fault, append(faults, m.Node+": "+m.Fault)
		}
	}
	if len(faults) > 0 && len(present)-1-len(faults) < quorum(len(present)) {
		p.badInput(target, "mend that, or remove that node first", "etcd would lose its quorum without it, because of %s", strings.Join(faults, "; "))
		return
	}
	members := p.successors(target, present, unfit, len(faults) == 0)
	var err error
	if len(members) == 0 {
		p.badInput(target, "bring another node up", "is the only etcd member, and no node can take its place")
	} else if p.moves, err = foretellMoves(p.Live, members, nil); err != nil {
		p.badInput(target, "mend that first", "%v", err)
	}
	if len(p.Problems) == 0 {
		p.seat(members, slices.DeleteFunc(present, func(id string) bool { return id == target || slices.Contains(members, id) }))
	}
}

// successors keeps etcd's size if another node can be promoted and the rules ask
// for that many, and else shrinks it to the next odd number.
func (p *planner) successors(target string, present []string, unfit map[string]string, canGrow bool) []string {
	var candidates []*hakubev1.ClusterNode
	machines, given := 0, false
	for _, node := range p.Map.GetNodes() {
		id, roles := node.GetId(), p.machines[node.GetId()].Roles
		member := slices.Contains(present, id)
		if given = given || slices.Contains(roles, Etcd); id == target || !node.HasRole(Etcd, Master, Worker) && !member {
			continue
		}
		if machines++; member || canGrow && unfit[id] == "" && node.HasRole(roles...) {
			// An unhealthy member's role does not put it before a healthy one.
			own := &hakubev1.ClusterNode{Id: id, Roles: slices.Clone(node.GetRoles())}
			setMember(own, slices.Contains(roles, Etcd) && unfit[id] == "")
			candidates = append(candidates, own)
		}
	}
	size := len(present)
	if set := p.Settings.Etcd.Masters; set == nil && !given {
		size = min(size, automaticSize(len(p.Map.WithRole(Master)), machines))
		size = max(size, len(present)-2)
	}
	size = min(size, len(candidates))
	size = max(0, size-(1-size%2))
	if set := p.Settings.Etcd.Masters; set != nil && size < *set {
		p.warn("etcd:masters asks for %d members, but only %d can be had now", *set, size)
	}
	return pickMembers(candidates, size, present, unfit)
}

// seat makes members the map's, at the version of the oldest that there is.
func (p *planner) seat(members, retired []string) {
	was, oldest := p.Previous.GetEtcd(), &hakubev1.ClusterNode{Versions: map[string]string{}}
	for _, program := range etcdPrograms {
		oldest.Versions[program] = inUse(p.Previous, etcdServer)[0]
	}
	p.Map.Etcd = &hakubev1.EtcdFounding{Founders: members, ClusterId: was.GetClusterId(), MinionKeys: map[string]string{}, Change: &hakubev1.EtcdChange{Retired: retired}}
	for _, node := range p.Map.GetNodes() {
		id := node.GetId()
		if setMember(node, slices.Contains(members, id)); !node.HasRole(Etcd) {
			for _, program := range etcdPrograms {
				delete(node.Versions, program)
			}
			continue
		}
		keepEtcdVersions(node, oldest)
		p.Map.Etcd.MinionKeys[id] = cmp.Or(was.GetMinionKeys()[id], p.machines[id].Key)
		if !node.HasRole(Master) && node.HasRole(Worker) && !p.Previous.Node(id).HasRole(Etcd) {
			p.warn("as an etcd member, the worker %s will hold all of the cluster's data", id)
		}
	}
	if len(members) == 1 {
		p.warn("etcd will have one member, so the cluster does not survive the loss of %s", members[0])
	}
}

// DescribeRemoval is the plan of a removal as an operator reads it.
func (p Plan) DescribeRemoval(target string) string {
	lines := []string{fmt.Sprintf("%s leaves the cluster", target), "etcd on " + strings.Join(p.Map.GetEtcd().GetFounders(), ", ")}
	for _, move := range p.moves {
		lines = append(lines, "  "+move)
	}
	for _, warning := range p.Warnings {
		lines = append(lines, "note: "+warning)
	}
	return strings.Join(lines, "\n") + "\n"
}

// Without gives a copy of the map that does not list a node.
func Without(cluster *hakubev1.ClusterMap, id string) *hakubev1.ClusterMap {
	rest := proto.CloneOf(cluster)
	rest.Nodes = slices.DeleteFunc(rest.Nodes, func(node *hakubev1.ClusterNode) bool { return node.GetId() == id })
	return rest
}
