package roll_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/kube/internal/roll"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (s *sim) ask(ids ...string) {
	for _, id := range ids {
		s.do(func() { s.note(id, asked, "") })
		s.tell(func(l *life) error { return l.locks.Ask(&hakubev1.QueuedReboot{Minion: id, BootId: "1"}) })
	}
}

func (s *sim) withdraw(id string) {
	s.tell(func(l *life) error {
		_, err := l.locks.Withdraw(id)
		return err
	})
}

// tell tries again until a master has taken it.
func (s *sim) tell(request func(*life) error) {
	var l *life
	if s.do(func() { l = s.life }); request(l) != nil {
		time.AfterFunc(7*time.Millisecond, func() { s.tell(request) })
	}
}

// requested gives a run that takes its turns from the queue.
func (s *sim) requested() *run {
	r := s.newRun()
	r.adjust = func(l *life, o *roll.Options) {
		o.Wanted = func(id string) bool { return l.locks.Request(id).GetDone() == nil }
		o.Join = func(context.Context) (joined []*hakubev1.Turn, _ error) {
			for _, request := range l.locks.Queue() {
				if !slices.ContainsFunc(l.journal(), func(t *hakubev1.Turn) bool { return t.GetMinion() == request.GetMinion() }) {
					t := &hakubev1.Turn{Minion: request.GetMinion(), BootId: request.GetBootId()}
					l.do(func() { r.turns = append(r.turns, proto.CloneOf(t)) })
					joined = append(joined, t)
				}
			}
			return joined, nil
		}
	}
	return r
}

func (l *life) journal() (turns []*hakubev1.Turn) {
	l.do(func() { turns = slices.Clone(l.run.turns) })
	return turns
}

func TestRequestsJoinAndAreWithdrawn(t *testing.T) {
	t.Parallel()
	trial{layout: laidOut("me me me w w").only("m1", "m2", "w1"), blow: crash, story: func(s *sim) {
		r := s.requested()
		s.ask("w1", "w2")
		s.on("w1", drained, func() { s.ask("m2", "m1") })
		s.on("w1", rebooted, func() { s.withdraw("w2") })
		s.downtime = 400 * time.Millisecond
		err := s.carryOut(r)
		s.expect(err == nil && len(s.life.locks.Queue()) == 0, "the run gave %v, and left %v", err, s.life.locks.Queue())
		s.expectNodes(taken, "m1", "m2", "w1")
	}}.mustHold(t)
}

func TestRequestWithdrawnWhileItWaitsForTheGate(t *testing.T) {
	trial{layout: laidOut("me me me").only(), story: func(s *sim) {
		r := s.requested()
		s.do(func() { s.kill("m3") })
		s.ask("m2")
		time.AfterFunc(time.Second, func() { s.withdraw("m2") })
		s.after(2*time.Second, func() { s.revive("m3") })
		s.expect(s.carryOut(r) == nil, "the run failed")
		s.expectNodes(taken)
	}}.mustHold(t)
}

func TestAllAskAtOnceAndOnlyWorkersOverlap(t *testing.T) {
	trial{layout: laidOut("me me me w w").twoAtOnce(), story: func(s *sim) {
		r := s.requested()
		s.ask("w2", "m1", "w1", "m3", "m2")
		s.on("w1", rebooted, func() { s.expectHolders("w1", "w2") })
		s.finish(r)
		s.expect(s.shown == "5 of 5 done", "the last line is %q", s.shown)
	}}.mustHold(t)
}

func TestGivesWayBetweenNodes(t *testing.T) {
	trial{layout: laidOut("me w w"), story: func(s *sim) {
		r := s.newRun(s.survey()...)
		var operatorWaits atomic.Bool
		s.on("w1", cordoned, func() { operatorWaits.Store(true) })
		r.adjust = func(_ *life, o *roll.Options) { o.GiveWay = operatorWaits.Load }
		s.expect(s.carryOut(r) == nil, "giving way is a failure")
		s.expectHolders()
		s.expectNodes(rebooted, "m1", "w1")
		update(s)
	}}.mustHold(t)
}

func (s *sim) maintenance(id string, on bool) *run {
	r := s.newRun(&hakubev1.Turn{Minion: id, OnlyRecover: !on})
	r.adjust = func(_ *life, o *roll.Options) { o.Maintenance = on }
	return r
}

func TestMaintenanceHoldsItsSlotUntilItIsEnded(t *testing.T) {
	t.Parallel()
	trial{layout: laidOut("me me me w").only("m2"), blow: crash, story: func(s *sim) {
		s.expect(s.carryOut(s.maintenance("m1", true)) == nil, "the maintenance does not start")
		s.expectNodes(drained, "m1")
		s.expectNodes(elected, "m2")
		s.expectNodes(applied)
		time.Sleep(30 * 24 * time.Hour)
		s.fail(s.newRun(s.survey()...), "masters go one at a time, and m1 is in maintenance")
		s.expectHolders("m1")
		s.finish(s.maintenance("m1", false))
		update(s)
	}}.mustHold(t)
}

// An operator who is told that the maintenance has begun will switch the machine off.
func TestMaintenanceOfALeftSlotAsksTheGate(t *testing.T) {
	trial{layout: laidOut("e e e m").only("e2"), story: func(s *sim) {
		s.hosts["e2"].neverReturns = true
		s.fail(s.newRun(s.survey()...), "e2 keeps its reboot slot")
		s.mend()
		time.Sleep(time.Second)
		s.do(func() { s.kill("e3") })
		s.fail(s.maintenance("e2", true), "etcd on e2 cannot be spared")
		s.do(func() { s.revive("e3") })
		s.finish(s.maintenance("e2", false))
	}}.mustHold(t)
}

func TestALongQueueIsNotGoneThroughForEachTurn(t *testing.T) {
	const workers = 40
	trial{layout: laidOut("me" + strings.Repeat(" w", workers)), story: func(s *sim) {
		r := s.newRun(s.survey()...)
		asked := 0
		r.adjust = func(_ *life, o *roll.Options) {
			o.Wanted = func(string) bool { asked++; return true }
		}
		s.finish(r)
		s.expect(asked <= 5*workers, "it asked %d times whether a turn is wanted", asked)
	}}.mustHold(t)
}
