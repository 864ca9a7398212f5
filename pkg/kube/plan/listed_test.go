package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/value"
)

func TestAListedAddressIsPinnedFirst(t *testing.T) {
	s := newSite("m1")
	s.pillar("network: {node_cidr: 172.16.0.0/16}")
	s.connect("m1", "172.16.0.1/16", "192.168.5.1/24")
	s.machine("m1").Address = "192.168.5.1"
	want(t, "the address", s.sound(t).Map.Node("m1").GetAddress(), "192.168.5.1")

	s.build()
	s.machine("m1").Address = "172.16.0.1"
	p := s.sound(t)
	if want(t, "the address once joined", p.Map.Node("m1").GetAddress(), "192.168.5.1"); !warns(p, "although the inventory lists 172.16.0.1") {
		t.Errorf("warnings: %q", p.Warnings)
	}
}

func TestAListedAddressMustBeTheMachinesOwn(t *testing.T) {
	for listed, problem := range map[string]string{"172.16.0.9": "does not hold the address 172.16.0.9", "172.16.0.100": "which is the virtual one"} {
		s := newSite("ml1")
		s.pillar("api: {lb: {address: 172.16.0.100}}")
		s.connect("ml1", "172.16.0.1/16", "+172.16.0.100/32")
		s.machine("ml1").Address = listed
		if p := Make(s.Input); !strings.Contains(fmt.Sprint(p.Problems), problem) || p.Map.Node("ml1").GetAddress() != "" {
			t.Errorf("%s: the problems are %v", listed, p.Problems)
		}
	}
}

func TestAnOutlineAgreesWithThePlan(t *testing.T) {
	for ids, schedulable := range map[string]string{"m1": "[m1]", "m1 m2 w1": "[]", "m1 m2 mw3 w1": "[mw3]", "m1 e1 e2 e3 l1": "[m1]"} {
		s := newSite(ids)
		members := s.sound(t).Map.GetEtcd().GetFounders()
		for i := range s.Machines {
			s.Machines[i].Facts = nil
		}
		o := MakeOutline(defaults, s.Machines)
		want(t, ids, []any{o.Members, o.Schedulable, o.Problems, len(o.Faults)}, fmt.Sprintf("[%v %s [] 0]", members, schedulable))
	}
}

func TestAnOutlineFindsAPortThatClashes(t *testing.T) {
	pillar := defaults.Clone()
	value.Merge(pillar, value.DictOf("api", value.DictOf("lb", value.DictOf("port", int64(HAProxyPort)))))
	for role, problems := range map[string]string{Master: "1", Etcd: "0"} {
		o := MakeOutline(pillar, []Machine{{ID: "m1", Roles: []string{Master}}, {ID: "x", Roles: []string{role, Balancer}}})
		want(t, fmt.Sprint(o.Problems), len(o.Problems), problems)
	}
}
