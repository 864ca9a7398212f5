// Package chaos draws schedules of faults, and judges the history of a lab that
// went through one. test/e2e carries them out.
package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// Work is what the operator does while the faults come.
type Work string

// The kinds of work.
const (
	Bootstrap   Work = "bootstrap"
	Reboots     Work = "update with reboots"
	Upgrade     Work = "upgrade"
	Removal     Work = "removal"
	DeadRemoval Work = "removal of a dead master"
)

// Kind is what a fault does.
type Kind string

// The kinds of fault. CutOff is from both the master and the peers.
const (
	KillMaster Kind = "kill the master"
	FillDisk   Kind = "fill the master's disk"
	KillMinion Kind = "kill the minion of"
	Crash      Kind = "crash"
	CutMaster  Kind = "cut from the master"
	CutPeers   Kind = "cut from its peers"
	CutOff     Kind = "cut off"
)

// The lab's hosts.
const (
	Admin  = "admin"
	Worker = "w1"
)

var (
	masters = []string{"m1", "m2", "m3"}
	// Nodes are the hosts that run a minion.
	Nodes = append(slices.Clone(masters), Worker)
	kinds = []Kind{KillMaster, KillMaster, FillDisk, KillMinion, Crash, Crash, CutMaster, CutPeers, CutOff}
)

// longHold outlasts the master's keep-alive and then its patience with a minion.
const longHold = 55 * time.Second

// Fault comes Delay after the run has reached a point. It is healed after Hold, or once the run has ended.
type Fault struct {
	Kind        Kind
	Host        string
	At          Point
	Delay, Hold time.Duration
}

func (f Fault) String() string {
	what := string(f.Kind)
	if f.Host != Admin {
		what += " " + f.Host
	}
	return fmt.Sprintf("%s for %.0fs at %s", what, f.Hold.Seconds(), f.At.Name)
}

// Schedule is one piece of work, and its faults in order.
type Schedule struct {
	Seed uint64
	Work Work
	// Targets are the nodes to be updated or removed.
	Targets []string
	Faults  []Fault
}

func (s Schedule) String() string {
	var faults []string
	for _, f := range s.Faults {
		faults = append(faults, f.String())
	}
	return fmt.Sprintf("seed %d, %s: %s", s.Seed, strings.TrimSpace(string(s.Work)+" "+strings.Join(s.Targets, ",")), strings.Join(faults, "; "))
}

// Draw is a pure function. Seeds from 1 on go round bootstrap, update and removal, so that one lab serves three.
func Draw(seed uint64) Schedule {
	random := rand.New(rand.NewPCG(seed, 0))
	s, odd := Schedule{Seed: seed}, random.IntN(len(masters))
	switch rare := seed/3%4 == 3; {
	case seed%3 == 1:
		s.Work = Bootstrap
	case seed%3 == 2 && rare:
		s.Work, s.Targets = Upgrade, Nodes
	case seed%3 == 2:
		s.Work, s.Targets = Reboots, slices.Delete(slices.Clone(Nodes), odd, odd+1)
	case rare:
		s.Work, s.Targets = DeadRemoval, []string{masters[odd]}
	default:
		s.Work, s.Targets = Removal, []string{masters[odd]}
	}
	points := pointsOf(s.Work)
	for _, i := range slices.Sorted(slices.Values(random.Perm(len(points))[:3])) {
		s.Faults = append(s.Faults, s.drawFault(random, points[i]))
	}
	return s
}

func (s Schedule) drawFault(random *rand.Rand, at Point) Fault {
	millis := func(from, to int) time.Duration { return time.Duration(from+random.IntN(to-from)) * time.Millisecond }
	f := Fault{Kind: kinds[random.IntN(len(kinds))], Host: Admin, At: at, Delay: max(0, millis(-700, 700)), Hold: millis(4000, 15000)}
	hosts := Nodes
	if s.Work == DeadRemoval || at.leaverGone {
		hosts = slices.DeleteFunc(slices.Clone(Nodes), func(host string) bool { return host == s.Targets[0] })
	}
	switch f.Kind {
	case KillMaster:
		f.Hold = millis(0, 3000)
	case FillDisk:
	default:
		// One long fault is enough for a schedule, and costs a minute.
		if f.Host = hosts[random.IntN(len(hosts))]; random.IntN(4) == 0 && !slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Hold == longHold }) {
			f.Hold = longHold
		}
	}
	return f
}
