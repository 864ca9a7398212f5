package plan

import (
	"slices"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// Outline is what a pillar and the machines' roles decide of a new cluster, before any machine is asked.
type Outline struct {
	// Members are etcd's. Schedulable are the masters that take workloads.
	Members, Schedulable []string
	// APIURL is where outside clients go. It has no host if that is an address yet to be detected.
	APIURL string
	// Faults are the pillar's against its schema. Problems are what else a run would refuse.
	Faults   schema.Problems
	Problems []Problem
}

// MakeOutline applies those rules of Make that need only the machines' ids, roles and listed addresses.
func MakeOutline(pillar *value.Dict, machines []Machine) Outline {
	s, faults := settings.Decode(pillar)
	p := newPlanner(Input{Settings: s, Machines: machines}, nil)
	p.chooseNodes()
	p.chooseEtcd()
	p.checkRanges()
	for _, node := range p.Map.GetNodes() {
		node.Address = p.machines[node.GetId()].Address
		p.refuseVirtual(node.GetId())
	}
	p.assignPodRanges()
	p.settle()
	p.checkBalancers()
	p.checkNames()

	o := Outline{Members: p.Map.GetEtcd().GetFounders(), APIURL: p.Map.GetSettings().GetApiUrl(), Faults: faults}
	if lone := p.loneBalancer(); lone != nil && lone.GetAddress() == "" && s.API.Server.ExternalFQDN == "" {
		o.APIURL = ""
	}
	o.Problems = slices.DeleteFunc(p.Problems, func(problem Problem) bool { return !problem.Input })
	hasWorkers := len(p.Map.WithRole(Worker)) > 0
	for _, master := range p.Map.WithRole(Master) {
		if !Tainted(master, hasWorkers) {
			o.Schedulable = append(o.Schedulable, master.GetId())
		}
	}
	return o
}
