package roll_test

import (
	"fmt"
	"slices"
	"time"
)

type event struct {
	at     time.Duration
	id     string
	what   happening
	detail string
}

type happening string

const (
	ordered happening = "a run is ordered:"
	struck  happening = "THE BLOW FALLS"
	saved   happening = "saved"

	taken    happening = "takes a slot"
	released happening = "gives up its slot"
	parked   happening = "is in maintenance"
	// givenUp is the operator's "lock release".
	givenUp happening = "is given up"
	// asked is a request to reboot, which may come in any order.
	asked happening = "asks to reboot"

	cordoned   happening = "is cordoned"
	uncordoned happening = "is uncordoned"
	drained    happening = "is drained"
	podsReady  happening = "has its evicted pods ready"
	applied    happening = "applies"
	rebooted   happening = "reboots"
	booted     happening = "has booted"
	upgraded   happening = "is upgraded"
	elected    happening = "leads etcd"
	holding    happening = "holds the virtual address"

	// These three name a service. Only failed is no doing of ours.
	stopped happening = "stops"
	failed  happening = "loses"
	started happening = "has started"
)

func (e event) String() string {
	return fmt.Sprintf("%9.3fs %s %s %s", e.at.Seconds(), e.id, e.what, e.detail)
}

// The rules.
const (
	quorumKept     = "quorum is never spent"
	oneMaster      = "no two masters are away"
	maxHolders     = "max_holders is held"
	classOrder     = "classes go in order"
	podsFirst      = "no drain starts while earlier pods are unready"
	slotFirst      = "no node is touched without a slot"
	drainFirst     = "no node is stopped with its pods on it"
	handOverFirst  = "etcd's leader hands over"
	addressFirst   = "the virtual address moves before its holder stops"
	oneBalances    = "a balancer always serves"
	backFirst      = "a slot is kept until its node is back"
	rebootsOnce    = "each node reboots exactly once"
	getsUpgrade    = "each upgrade happens"
	cordonsAsFound = "cordons are left as they were found"
	noSlotLeft     = "no slot is left"
	runFinishes    = "the run finishes"
)

// judge knows the layout and the history, and nothing of the model or of the roll.
type judge struct {
	*layout
	// broken gives the first breach of each rule.
	broken map[string]string

	nodes  map[string]*standing
	leads  string
	holds  string
	lowest int
}

type standing struct {
	slot, parked, givenUp, cordoned, empty, podsUnready, off, upgraded bool
	down                                                               map[string]bool
	reboots                                                            int
}

// judged gives the rules that a history breaks. One that is over must also have left all as it should be.
func judged(l *layout, history []event, over bool) map[string]string {
	j := &judge{layout: l, broken: map[string]string{}, nodes: map[string]*standing{}, leads: l.leader, holds: l.holder}
	for _, m := range l.machines {
		j.nodes[m.id] = &standing{cordoned: m.cordoned, down: map[string]bool{}}
	}
	for _, e := range history {
		j.weigh(e)
		j.follow(e)
	}
	for _, m := range l.machines {
		if n, e := j.nodes[m.id], (event{id: m.id, what: "at the end"}); over && !n.givenUp {
			j.require(m.reboots && n.reboots == 1 || !m.reboots && n.reboots == 0, rebootsOnce, e)
			j.require(m.upgrade == n.upgraded, getsUpgrade, e)
			j.require(m.cordoned == n.cordoned, cordonsAsFound, e)
			j.require(!n.slot, noSlotLeft, e)
		}
	}
	return j.broken
}

func (j *judge) require(holds bool, rule string, e event) {
	if !holds && j.broken[rule] == "" {
		j.broken[rule] = e.String()
	}
}

// others counts the nodes but id of which is holds.
func (j *judge) others(id string, is func(*machine, *standing) bool) (count int) {
	for _, m := range j.machines {
		if m.id != id && is(m, j.nodes[m.id]) {
			count++
		}
	}
	return count
}

func class(m *machine) int {
	return slices.Index([]bool{!m.runsPods() && !m.etcd, !m.runsPods(), m.master, true}, true)
}

func (j *judge) weigh(e event) {
	if e.id == "" {
		return
	}
	m, n, members := j.machine(e.id), j.nodes[e.id], len(j.running(etcd))
	if slices.Contains([]happening{cordoned, uncordoned, drained, applied, rebooted}, e.what) {
		j.require(n.slot, slotFirst, e)
	}
	if e.what == rebooted || e.what == applied && e.detail == "stop" {
		j.require(n.empty || !m.runsPods(), drainFirst, e)
		j.require(j.leads != e.id || members < 3 || n.down[etcd], handOverFirst, e)
		j.require(j.holds != e.id || len(j.running(lb)) < 2 || n.down[lb], addressFirst, e)
	}
	switch e.what {
	case taken:
		j.require(class(m) >= j.lowest && j.others(e.id, func(o *machine, s *standing) bool { return s.slot && !s.parked && class(o) != class(m) }) == 0, classOrder, e)
		j.require(!m.master || j.others(e.id, func(o *machine, s *standing) bool { return o.master && s.slot }) == 0, oneMaster, e)
		j.require(!m.worker || j.others(e.id, func(o *machine, s *standing) bool { return o.worker && o.group == m.group && s.slot }) < j.limits[m.group], maxHolders, e)
	case released:
		j.require(n.givenUp || !n.off, backFirst, e)
	case drained:
		j.require(j.others(e.id, func(_ *machine, s *standing) bool { return s.podsUnready && !s.slot && !s.givenUp }) == 0, podsFirst, e)
	case uncordoned:
		j.require(!m.cordoned, cordonsAsFound, e)
	case rebooted:
		j.require(n.reboots == 0 && m.reboots, rebootsOnce, e)
	case stopped:
		down := j.others(e.id, func(_ *machine, s *standing) bool { return s.down[e.detail] })
		j.require(e.detail != etcd || members < 3 || 2*(members-down-1) > members, quorumKept, e)
		j.require(e.detail != api || down == 0, oneMaster, e)
		j.require(e.detail != lb || down == 0 || down < len(j.running(lb))-1, oneBalances, e)
	}
}

func (j *judge) follow(e event) {
	switch n := j.nodes[e.id]; e.what {
	case ordered:
		j.lowest = 0
	case asked:
		j.lowest = -1
	case taken:
		if n.slot, n.givenUp = true, false; j.lowest >= 0 {
			j.lowest = class(j.machine(e.id))
		}
	case released:
		n.slot, n.parked = false, false
	case parked:
		n.parked = true
	case givenUp:
		n.givenUp = true
	case cordoned:
		n.cordoned = true
	case uncordoned:
		n.cordoned, n.empty = false, false
	case drained:
		n.empty, n.podsUnready = true, true
	case podsReady:
		n.podsUnready = false
	case rebooted:
		n.off = true
		n.reboots++
	case booted:
		n.off = false
	case upgraded:
		n.upgraded = true
	case elected:
		j.leads = e.id
	case holding:
		j.holds = e.id
	case stopped, failed, started:
		n.down[e.detail] = e.what != started
	}
}
