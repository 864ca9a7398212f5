package roll

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/kube/internal/gate"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// advance starts what may start. With nothing running, it waits for the gate.
func (r *roll) advance() error {
	if r.givesWay() {
		return nil
	}
	if r.Join != nil {
		joined, err := r.Join(r.brake)
		if err = errors.Join(err, r.add(joined)); err != nil {
			return err
		}
	}
	r.dropUnwanted()
	asked := time.Now()
	if len(r.waiting) == 0 || len(r.active) > 0 {
		_ = r.startAdmitted(r.brake, asked) // the next turn to end brings another try
		return nil
	}
	next := r.due()[0]
	r.show(next.id, lockStage)
	err := wait.For(r.brake, "its turn", next.gateTimeout(), func(seen error) { r.showWait(next.id, seen) }, func(ctx context.Context) error {
		if r.dropUnwanted(); r.givesWay() || !slices.Contains(r.waiting, next) {
			return nil
		}
		if refused := r.startAdmitted(ctx, asked); len(r.active) == 0 {
			return refused
		}
		return nil
	})
	if r.active[next.id] == nil {
		r.showEnd(next.id, false)
	}
	if err != nil {
		return failure{next.id, lockStage, err, false}
	} else if len(r.active) == 0 && !slices.Contains(r.waiting, next) {
		return r.advance()
	}
	return nil
}

func (r *roll) givesWay() bool { return r.GiveWay != nil && r.GiveWay() }

// due gives the waiting turns of the one class that may start: that of the turns
// that are running, else the first. None starts while a node that the roll found
// holding a slot is still out of service: it may be the one that stopped the run.
func (r *roll) due() []*turn {
	current := Workers
	for _, t := range r.waiting {
		current = min(current, ClassOf(t.node))
	}
	for _, t := range r.active {
		if current = ClassOf(t.node); t.inherited {
			return nil
		}
	}
	return slices.DeleteFunc(slices.Clone(r.waiting), func(t *turn) bool { return ClassOf(t.node) != current })
}

// startAdmitted gives the first refusal. Only a worker may overtake another.
func (r *roll) startAdmitted(ctx context.Context, asked time.Time) (refused error) {
	full := map[string]bool{}
	for _, t := range r.due() {
		if err := context.Cause(r.brake); err != nil {
			return err
		} else if full[t.terms.Group] || r.dropped(t) {
			continue
		}
		slot := &hakubev1.Slot{Minion: t.id, Group: t.terms.Group, Run: r.Run, Since: timestamppb.Now(), Reason: Reason(t.Turn)}
		err := r.Gate.Take(ctx, r.Cluster, slot, t.terms.MaxHolders)
		if err == nil {
			r.stopWaiting(t)
			r.start(t, asked)
			continue
		}
		if full[t.terms.Group] = errors.Is(err, gate.ErrFull); refused == nil {
			refused = err
		}
		if ClassOf(t.node) != Workers {
			break
		}
	}
	return refused
}

// dropUnwanted stops at the first turn that is due and wanted, since the whole fleet may be waiting.
func (r *roll) dropUnwanted() {
	for due := r.due(); len(due) > 0; due = r.due() {
		for _, t := range due {
			if !r.dropped(t) {
				return
			}
		}
	}
}

// dropped takes away a waiting turn if it is wanted no more.
func (r *roll) dropped(t *turn) bool {
	if r.Wanted == nil || r.Wanted(t.id) {
		return false
	}
	r.edit(func() { r.total-- })
	r.stopWaiting(t)
	return true
}

func (r *roll) stopWaiting(t *turn) {
	r.editWaiting(func() { r.waiting = slices.DeleteFunc(r.waiting, func(other *turn) bool { return other == t }) })
}

func (r *roll) editWaiting(edit func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit()
}

// turnsAhead is how many turns come before that of id; more than any if it has none left.
func (r *roll) turnsAhead(id string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.waiting, func(t *turn) bool { return t.id == id }); i >= 0 {
		return i
	}
	return len(r.waiting)
}
