// Package plan decides what a cluster is to look like. It takes a snapshot and
// returns a map with every problem in the way; it reads and changes nothing.
package plan

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// The roles that make a minion part of the cluster.
const (
	Master = "kube-master"
	Worker = "kube-minion"
	Etcd   = "etcd"
	// Balancer machines hold the virtual address, and speak VRRP with each other.
	Balancer = "lb"
)

// Roles lists them all, sorted.
func Roles() []string { return []string{Etcd, Master, Worker, Balancer} }

// The commands that remedies and notes point to.
const (
	runKubernetes = "hkmaster orch run kubernetes"
	runUpdate     = "hkmaster orch run update"
	removeNode    = "hkmaster node remove "
)

// Ports of the cluster's services.
const (
	EtcdPort              = 2379
	EtcdPeerPort          = 2380
	HAProxyPort           = 6443
	APIServerPort         = 6444
	BalancerHealthPort    = 6445
	KubeletHealthPort     = 10248
	ProxyHealthPort       = 10256
	ControllerManagerPort = 10257
	SchedulerPort         = 10259
)

// Machine is a minion that has a role in the cluster, or had one.
type Machine struct {
	ID string
	// Roles are those from an operator or a token.
	Roles []string
	// Address is the one that the inventory lists for it, if any.
	Address string
	// Key is the fingerprint of its minion's key.
	Key string
	// Facts is nil if the minion did not answer; Silence then says why. Both are
	// unset for a connected node that an automatic plan need not ask.
	Facts   *hakubev1.HostFacts
	Silence string
	// Skew is how far its clock is from the master's, at the least.
	Skew time.Duration
	// Debian tells that it can install missing packages with apt.
	Debian bool
	// BinDir is its pillar's choice, if it makes one.
	BinDir string
	// Firewall tells that its pillar has hakube open its ports.
	Firewall bool
	// Away tells that it holds a slot of the reboot mutex.
	Away bool
	// Faults are those of its own pillar.
	Faults []Problem
}

// Input is all that a plan depends on.
type Input struct {
	Settings settings.Settings
	// Previous is the committed map, or nil. NewUID is used if it is nil.
	Previous *hakubev1.ClusterMap
	NewUID   string
	// Machines include every node of Previous.
	Machines []Machine
	// Live is the membership of a built cluster's etcd; nil if no quorum tells it.
	Live []Member
	// Update plans an update of a built cluster: the wanted versions may change,
	// no machine or role is added, and any node may be absent.
	Update bool
	// Automatic plans a join to a built cluster with no operator at hand: it only
	// adds the machines and roles that Joining gives, and needs facts of those alone.
	Automatic bool
}

// Problem is one thing in the way, and what to do about it.
type Problem struct {
	// Subject is a minion's id, a pillar key, or empty for the whole cluster.
	Subject, Text, Remedy string
	// Input tells that the fault is in the pillar or the roles, not in a machine.
	Input bool
}

// Plan is sound only if it has no problems. Its map has neither version nor
// artifacts yet.
type Plan struct {
	Map *hakubev1.ClusterMap
	// Assigned are the etcd members to which no operator gave that role.
	Assigned []string
	// Absent are the nodes of a built cluster that did not answer: workers and
	// balancers, or in an update or an automatic plan any.
	Absent []string
	// Refused are the problems for which an automatic plan leaves newcomers out.
	Refused  []Problem
	Problems []Problem
	Warnings []string

	forUpdate bool
	// moves say how etcd's membership changes.
	moves []string
}

type planner struct {
	Input
	Plan
	machines map[string]Machine
	// link is the network that all nodes share under host-gw.
	link netip.Prefix
	// judged are the nodes' networks that have been held against the ranges.
	judged map[netip.Prefix]bool
	// barred are the newcomers that an automatic plan has refused.
	barred map[string]bool
}

// Make plans the cluster. What the previous map pinned stays pinned.
func Make(in Input) Plan {
	if in.Automatic {
		return makeAutomatic(in)
	}
	p := newPlanner(in, nil)
	p.make()
	return p.Plan
}

func newPlanner(in Input, barred map[string]bool) *planner {
	p := &planner{Input: in, machines: map[string]Machine{}, judged: map[netip.Prefix]bool{}, barred: barred}
	p.Map, p.forUpdate = &hakubev1.ClusterMap{Uid: cmp.Or(in.Previous.GetUid(), in.NewUID)}, in.Update
	for _, m := range in.Machines {
		p.machines[m.ID] = m
	}
	return p
}

func (p *planner) make() {
	switch {
	case p.Update && !p.built():
		p.badInput("", "build it with "+runKubernetes, "there is no cluster to update")
		return
	case p.Automatic && !p.built():
		p.badInput("", "build it with "+runKubernetes, "there is no cluster to join")
		return
	case p.Automatic:
		p.Map = proto.CloneOf(p.Previous)
		p.Map.Nodes, p.Map.Version, p.Map.Artifacts = nil, 0, nil
		p.admitNewcomers()
	default:
		p.chooseNodes()
		p.chooseEtcd()
		p.checkPresence()
		p.checkRanges()
	}
	for _, node := range p.joinedFirst() {
		p.examine(node)
	}
	p.assignPodRanges()
	p.settle()
	p.checkBalancers()
	p.checkNames()
}

// examine fills in what depends on the machine itself.
func (p *planner) examine(node *hakubev1.ClusterNode) {
	m := p.machines[node.GetId()]
	if p.Automatic && len(p.joining(m.ID)) == 0 {
		return
	}
	node.ServicePorts = servicePorts(node)
	for _, fault := range m.Faults {
		if p.Automatic {
			fault.Subject = m.ID
		}
		p.Problems = append(p.Problems, fault)
	}
	if m.Facts != nil {
		p.checkHost(node, m)
		p.unpinAddress(node, m.Facts)
		p.pinAddress(node, m.Facts)
		p.equip(node, m)
	}
}

// Built tells whether the cluster's etcd has been founded.
func Built(cluster *hakubev1.ClusterMap) bool { return cluster.GetEtcd().GetClusterId() != "" }

func (p *planner) built() bool { return Built(p.Previous) }

// joinedFirst orders the nodes so that, of two that conflict, the newcomer is refused.
func (p *planner) joinedFirst() []*hakubev1.ClusterNode {
	var joined, newcomers []*hakubev1.ClusterNode
	for _, node := range p.Map.GetNodes() {
		if p.Previous.Node(node.GetId()) != nil {
			joined = append(joined, node)
		} else {
			newcomers = append(newcomers, node)
		}
	}
	return append(joined, newcomers...)
}

func (p *planner) badInput(subject, remedy, format string, args ...any) {
	p.Problems = append(p.Problems, Problem{Subject: subject, Text: fmt.Sprintf(format, args...), Remedy: remedy, Input: true})
}

func (p *planner) badHost(id, remedy, format string, args ...any) {
	p.Problems = append(p.Problems, Problem{Subject: id, Text: fmt.Sprintf(format, args...), Remedy: remedy})
}

func (p *planner) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// remark warns of the cluster's design, which is no news to an update or a join.
func (p *planner) remark(format string, args ...any) {
	if !p.Update && !p.Automatic {
		p.warn(format, args...)
	}
}

// IDs gives the ids of nodes.
func IDs(nodes []*hakubev1.ClusterNode) []string {
	ids := make([]string, len(nodes))
	for i, node := range nodes {
		ids[i] = node.GetId()
	}
	return ids
}

// ClusterRoles gives those of roles that concern the cluster, sorted.
func ClusterRoles(roles []string) []string {
	return slices.DeleteFunc(Roles(), func(role string) bool { return !slices.Contains(roles, role) })
}

func servicePorts(node *hakubev1.ClusterNode) (ports []uint32) {
	if node.HasRole(Etcd) {
		ports = append(ports, EtcdPort)
	}
	if node.HasRole(Master, Worker) {
		ports = append(ports, HAProxyPort, KubeletHealthPort, ProxyHealthPort)
	}
	if node.HasRole(Master) {
		ports = append(ports, APIServerPort, ControllerManagerPort, SchedulerPort)
	}
	if node.HasRole(Balancer) {
		ports = append(ports, BalancerHealthPort)
	}
	return ports
}
