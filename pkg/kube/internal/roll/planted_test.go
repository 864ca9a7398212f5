package roll_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/hakube/hakube/pkg/kube/internal/gate"
	"github.com/hakube/hakube/pkg/kube/internal/roll"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// careless is a world with one call that does not keep its word.
type careless struct {
	roll.World
	call string
}

func (w careless) Cordoned(ctx context.Context, id string) (bool, error) {
	is, err := w.World.Cordoned(ctx, id)
	return is && w.call != "Cordoned", err
}

func (w careless) unless(call string, act func() error) error {
	if w.call == call {
		return nil
	}
	return act()
}

func (w careless) Evict(ctx context.Context, id string, force bool) error {
	return w.unless("Evict", func() error { return w.World.Evict(ctx, id, force) })
}

func (w careless) Restored(ctx context.Context, workloads []*hakubev1.Workload) error {
	return w.unless("Restored", func() error { return w.World.Restored(ctx, workloads) })
}

func (w careless) HandOver(ctx context.Context, id string, heirs []string) error {
	return w.unless("HandOver", func() error { return w.World.HandOver(ctx, id, heirs) })
}

func (w careless) YieldAddress(ctx context.Context, id string) error {
	return w.unless("YieldAddress", func() error { return w.World.YieldAddress(ctx, id) })
}

func (w careless) SetVersions(id string, versions map[string]string) error {
	return w.unless("SetVersions", func() error { return w.World.SetVersions(id, versions) })
}

func skipping(call string) func(*sim) {
	return func(s *sim) { s.plant = func(_ *life, o *roll.Options) { o.World = careless{o.World, call} } }
}

// deadButCalledWell kills a node, and hides that from the gate.
func deadButCalledWell(id string) func(*sim) {
	return func(s *sim) {
		s.do(func() { s.kill(id) })
		s.wrapProbe = func(probe gate.Probe) gate.Probe {
			return func(ctx context.Context, service gate.Service) gate.Health {
				health := probe(ctx, service)
				if health[id] != nil {
					health[id] = nil
				}
				return health
			}
		}
	}
}

func forgetful(s *sim) { s.beforeBoot = func() { check(os.Remove(s.database)) } }

func TestJudgeCatchesPlantedFaults(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rule  string
		fault func(*sim)
	}{
		"a reboot that ignores the boot id":       {rebootsOnce, func(s *sim) { s.ignoreBootID = true }},
		"a journal that loses one write":          {runFinishes, func(s *sim) { s.losesWrite = func(_, stage string) bool { return stage == "workloads" } }},
		"a journal that loses a node's writes":    {rebootsOnce, func(s *sim) { s.losesWrite = func(id, _ string) bool { return id == "m2" } }},
		"a mutex that forgets a cordon":           {cordonsAsFound, forgetful},
		"a mutex that forgets a node that's away": {backFirst, forgetful},
		"a probe that calls a dead member well":   {quorumKept, deadButCalledWell("m1")},
		"a probe that calls a dead master well":   {oneMaster, deadButCalledWell("m1")},
		"an operator's cordon that is not seen":   {cordonsAsFound, skipping("Cordoned")},
		"a drain that evicts nothing":             {drainFirst, skipping("Evict")},
		"pods that are not waited for":            {podsFirst, skipping("Restored")},
		"a leader that does not hand over":        {handOverFirst, skipping("HandOver")},
		"a holder that keeps the address":         {addressFirst, skipping("YieldAddress")},
		"a probe that calls a dead balancer well": {oneBalances, deadButCalledWell("m1")},
		"versions that are not stored":            {getsUpgrade, skipping("SetVersions")},
		"a limit that is too high": {maxHolders, func(s *sim) {
			s.plant = func(_ *life, o *roll.Options) {
				o.Terms = func(id string) roll.Terms {
					terms := s.terms(id)
					terms.MaxHolders++
					return terms
				}
			}
		}},
		"a map that lacks a worker's role": {classOrder, func(s *sim) {
			s.plant = func(_ *life, o *roll.Options) { o.Cluster.Node("w1").Roles = nil }
		}},
	} {
		t.Run(name, func(t *testing.T) {
			l := laidOut("mel mel me w w")
			l.machine("w1").cordoned, l.machine("w2").upgrade, l.machine("m2").packages = true, true, true
			l.machine("m3").shutdown = 11 * time.Second
			caught := false
			trial{layout: l, blow: crash, story: update, prepare: c.fault}.eachPoint(t, func(s *sim, broken map[string]string) bool {
				if caught = broken[c.rule] != ""; caught {
					t.Logf("point %q: %s", s.strikeAt, broken[c.rule])
				}
				return !caught
			})
			if !caught {
				t.Errorf("no history was found to break the rule %q", c.rule)
			}
		})
	}
}
