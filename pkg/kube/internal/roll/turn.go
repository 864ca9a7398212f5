package roll

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// maxGateWait is short, since every node that the roll itself took down is healthy before it is released.
const maxGateWait = time.Minute

// turn is one node's way through the stages. While it runs, only its goroutine touches its record.
type turn struct {
	*roll
	*hakubev1.Turn
	id    string
	node  *hakubev1.ClusterNode
	terms Terms
	// inherited tells that the node held its slot before this call of Do.
	inherited bool
	// draining tells that the cordon stage has found a drain to be due.
	draining bool
}

var errSlotLost = errors.New("it has lost its slot")

// failure is a turn's error, with what the operator can do about it.
type failure struct {
	id, stage string
	cause     error
	// kept tells that the node still holds its slot.
	kept bool
}

func (f failure) Unwrap() error { return f.cause }

func (f failure) Error() string {
	text := fmt.Sprintf("%s failed at %s: %v\nnext: ", f.id, f.stage, f.cause)
	if errors.Is(f.cause, errSlotLost) {
		return text + f.id + ` may be cordoned or stopped. "hkmaster orch resume" goes on without it`
	} else if !f.kept {
		return text + f.id + ` is in service. Mend the cause, then "hkmaster orch resume"`
	}
	return text + fmt.Sprintf(`%s keeps its reboot slot. Mend it, then "hkmaster orch resume"; or give it up with "hkmaster lock release %[1]s"`, f.id)
}

func (t *turn) slot() *hakubev1.Slot { return t.Locks.Slot(t.id) }

func (t *turn) editSlot(edit func(*hakubev1.Slot)) error {
	held, err := t.Locks.Edit(t.id, edit)
	if !held {
		return wait.Final(errSlotLost)
	}
	return err
}

func (t *turn) gateTimeout() time.Duration { return min(t.terms.Timeout, maxGateWait) }

func (t *turn) passed(name string) bool {
	return slices.ContainsFunc(t.GetStages(), func(s *hakubev1.TurnStage) bool { return s.GetName() == name })
}

// remaining gives the stages that have yet to end.
func (t *turn) remaining() []stage {
	if t.GetAbandoned() {
		return nil
	}
	all := wholeTurn
	if t.Maintenance {
		all = leaving
	}
	return slices.DeleteFunc(slices.Clone(all), func(s stage) bool { return t.passed(s.name) })
}

func (t *turn) record(name string, began time.Time) error {
	t.Stages = append(t.Stages, &hakubev1.TurnStage{Name: name, Started: timestamppb.New(began), Took: durationpb.New(time.Since(began))})
	return t.Save(t.Turn)
}

// run needs the slot. brake stops it only while all can still be undone.
func (t *turn) run(brake context.Context, asked time.Time) error {
	if !t.passed(lockStage) {
		if err := t.record(lockStage, asked); err != nil {
			return t.giveUp(lockStage, err)
		}
	}
	for _, s := range t.remaining() {
		ctx, began := brake, time.Now()
		if t.slot().GetDisturbed() || s.name == releaseStage {
			ctx = t.Steadfast
		}
		t.show(t.id, s.name)
		err := context.Cause(ctx)
		if t.slot() == nil && s.name != releaseStage {
			err = errSlotLost
		}
		if err == nil {
			err = t.perform(ctx, s)
		}
		if err == nil {
			err = t.record(s.name, began)
		}
		if err != nil {
			return t.giveUp(s.name, err)
		}
	}
	return nil
}

func (t *turn) perform(ctx context.Context, s stage) (err error) {
	if t.Stage != nil {
		end := t.Stage(t.id, s.name)
		defer func() { end(err) }()
	}
	return s.run(t, ctx)
}

// Past gives the stages of a turn that have ended, without its wait for the slot.
func Past(t *hakubev1.Turn) []*hakubev1.TurnStage {
	return slices.DeleteFunc(slices.Clone(t.GetStages()), func(s *hakubev1.TurnStage) bool { return s.GetName() == lockStage || s.GetStarted() == nil })
}

// giveUp puts back a node to which no more than a drain has happened. The journal
// forgets the turn first, so that a crash midway leaves a slot that is taken up again.
func (t *turn) giveUp(stage string, cause error) error {
	t.pull(errOtherFailed) // now, since putting it back takes time and frees a slot
	if t.slot() == nil || t.slot().GetDisturbed() || t.Steadfast.Err() != nil {
		return failure{t.id, stage, cause, t.slot() != nil}
	}
	t.Stages = nil
	err := t.Save(t.Turn)
	for _, s := range returning {
		if err == nil {
			t.show(t.id, s.name)
			err = t.perform(t.Steadfast, s)
		}
	}
	if err != nil {
		cause = fmt.Errorf("%w\nnor could it be put back: %w", cause, err)
	}
	return failure{t.id, stage, cause, err != nil}
}

func (t *turn) await(ctx context.Context, what string, limit time.Duration, probe func(context.Context) error) error {
	return wait.For(ctx, what, limit, func(seen error) { t.showWait(t.id, seen) }, probe)
}

// heirs are the other etcd members, those first whose leadership need not move again.
func (t *turn) heirs() []string {
	heirs := slices.DeleteFunc(plan.IDs(t.Cluster.WithRole(plan.Etcd)), func(id string) bool { return t.Locks.Slot(id) != nil })
	slices.SortStableFunc(heirs, func(a, b string) int { return t.turnsAhead(b) - t.turnsAhead(a) })
	return heirs
}
