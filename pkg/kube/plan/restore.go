package plan

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// RestorePlan says which machines a restored etcd is built on. Its map still has
// the old cluster id. Absent are the nodes that keep a role but cannot take part.
type RestorePlan struct {
	Plan
	// Silent are the members and masters that did not answer. They may still run the old etcd.
	Silent []string
	// Grown tells that a machine gains a role, so that the map's artifacts must be listed anew.
	Grown bool
}

// Restore keeps as members and masters those that answer, and takes those roles from
// the others, so that no node is sent to them should they return. If no master is left
// it admits new machines, and if no member is left it makes a master one.
func Restore(in Input) RestorePlan {
	var r RestorePlan
	p := newPlanner(in, nil)
	if !p.built() {
		p.badInput("", "build it with "+runKubernetes, "there is no cluster to restore")
		return RestorePlan{Plan: p.Plan}
	}
	p.Map = proto.CloneOf(in.Previous)
	for _, node := range p.Map.GetNodes() {
		if m := p.machines[node.GetId()]; m.Facts == nil && node.HasRole(Master, Etcd) {
			r.Silent = append(r.Silent, node.GetId())
		}
		p.judgeForRestore(node)
	}
	if len(p.Map.WithRole(Master)) == 0 {
		r.Grown = true
		p.admitForRestore()
	}
	if masters := p.Map.WithRole(Master); len(masters) > 0 && len(p.Map.WithRole(Etcd)) == 0 {
		r.Grown = true
		p.promoteForRestore(masters[0])
	}
	members := IDs(p.Map.WithRole(Etcd))
	p.Map.Etcd = &hakubev1.EtcdFounding{Founders: members, ClusterId: in.Previous.GetEtcd().GetClusterId(), MinionKeys: map[string]string{}}
	for _, id := range members {
		p.Map.Etcd.MinionKeys[id] = p.machines[id].Key
	}
	if had := len(in.Previous.WithRole(Etcd)); len(members) < had {
		p.warn("etcd goes from %d members to %d: remove or bring back the others, and %s grows it again", had, len(members), runKubernetes)
	}
	r.Plan = p.Plan
	return r
}

// judgeForRestore leaves a node out unless it answers as the machine that it was.
func (p *planner) judgeForRestore(node *hakubev1.ClusterNode) {
	id := node.GetId()
	m := p.machines[id]
	var obstacle string
	switch {
	case len(node.GetRoles()) == 0:
		return
	case m.Facts == nil:
		obstacle = fmt.Sprintf("did not answer (%s)", m.Silence)
	case m.Facts.GetFiles()[markerFile] != p.Map.GetUid():
		obstacle = "is not set up as a node of this cluster (see " + markerFile + ")"
	default:
		p.Problems = append(p.Problems, m.Faults...)
		p.checkVouchedFor(node, m)
		return
	}
	lost := slices.DeleteFunc(slices.Clone(node.GetRoles()), func(role string) bool { return role == Worker || role == Balancer })
	if node.HasRole(Worker, Balancer) {
		p.Absent = append(p.Absent, id)
	}
	if len(lost) == 0 {
		p.warn("%s %s, so the run goes on without it", id, obstacle)
		return
	}
	p.warn("%s %s, so it is LEFT OUT, and loses %s in the cluster; if it is gone for good: hkmaster node remove %[1]s --force", id, obstacle, strings.Join(lost, " and "))
	node.Roles = slices.DeleteFunc(node.Roles, func(role string) bool { return slices.Contains(lost, role) })
	if node.ServicePorts = servicePorts(node); !node.HasRole(Worker) {
		node.PodCidr = ""
	}
	for program := range node.GetVersions() {
		if !slices.Contains(programsOf(node), program) {
			delete(node.Versions, program)
		}
	}
}

// checkVouchedFor keeps the cluster's data from a minion that has only a member's id:
// anyone with a token can enrol under a deleted one.
func (p *planner) checkVouchedFor(node *hakubev1.ClusterNode, m Machine) {
	vouched := slices.Contains(m.Roles, Etcd) || slices.Contains(m.Roles, Master)
	if node.HasRole(Etcd) && m.Key != p.Previous.GetEtcd().GetMinionKeys()[m.ID] && !vouched {
		p.badInput(m.ID, "if it is the same machine: hkmaster role add "+m.ID+" "+Etcd, "has enrolled again since it became an etcd member")
	}
	if node.HasRole(Master) && !slices.Contains(m.Roles, Master) {
		p.badInput(m.ID, "hkmaster role add "+m.ID+" "+Master, "has lost the role %s", Master)
	}
}

// admitForRestore plans the join that cannot be run while the API is down.
func (p *planner) admitForRestore() {
	in := p.Input
	in.Previous, in.Automatic = proto.CloneOf(p.Map), true
	for _, node := range in.Previous.WithRole(Etcd) {
		in.Previous.Etcd.MinionKeys[node.GetId()] = p.machines[node.GetId()].Key
	}
	joined := Make(in)
	p.Map, p.Problems = joined.Map, append(p.Problems, joined.Problems...)
	if len(p.Map.WithRole(Master)) == 0 {
		p.Problems = append(p.Problems, joined.Refused...)
		p.badHost("", "bring one back, or enrol a new machine with the role "+Master, "no master can take part")
	}
	for _, node := range p.Map.GetNodes() {
		if id := node.GetId(); !slices.Equal(node.GetRoles(), in.Previous.Node(id).GetRoles()) {
			node.Joining = node.HasRole(Balancer) // a restore sets up no balancer
			p.Absent = slices.DeleteFunc(p.Absent, func(absent string) bool { return absent == id })
			p.warn("no master is left, so %s joins as %s", id, strings.Join(node.GetRoles(), " and "))
		}
	}
}

func (p *planner) promoteForRestore(node *hakubev1.ClusterNode) {
	node.Roles = ClusterRoles(append(node.Roles, Etcd))
	node.ServicePorts = servicePorts(node)
	for _, program := range etcdPrograms {
		node.Versions[program] = NewestVersion(p.Previous, program)
	}
	p.checkPorts(node, p.machines[node.GetId()].Facts)
	p.warn("no etcd member is left, so %s becomes one", node.GetId())
}
