package roll

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/kube/internal/gate"
	"github.com/hakube/hakube/pkg/lock"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// joinEvery is how often a roll that takes newcomers looks for them.
const joinEvery = 250 * time.Millisecond

// Options say what a roll is to do, and with what.
type Options struct {
	Run     string
	Cluster *hakubev1.ClusterMap
	World   World
	Gate    *gate.Gate
	Locks   *lock.Mutex
	Terms   func(id string) Terms
	// Save makes a turn's record durable.
	Save func(*hakubev1.Turn) error
	// Steadfast outlives the context of Do, for turns that must be finished or undone.
	Steadfast context.Context
	// Show is told what the roll is doing.
	Show func(string)
	// Stage, if set, is told when a stage begins, and gives what to tell of its end.
	Stage func(id, name string) (end func(error))

	Drain bool
	// Maintenance ends each turn once its node is drained, and keeps the slot.
	Maintenance bool
	// Join, if set, gives further turns, already saved, while the roll goes on.
	Join func(context.Context) ([]*hakubev1.Turn, error)
	// Wanted, if set, tells whether a turn that has not started still is.
	Wanted func(id string) bool
	// GiveWay, if set, tells that no further turn is to start.
	GiveWay func() bool
}

type roll struct {
	Options
	// brake ends with the context of Do, or when a failure pulls it.
	brake  context.Context
	pull   context.CancelCauseFunc
	ended  chan ending
	active map[string]*turn

	*progress

	// Only the goroutine of Do changes waiting, and holds mu to do so.
	mu      sync.Mutex
	waiting []*turn
}

type ending struct {
	id  string
	err error
}

var errOtherFailed = errors.New("another node failed")

// Do gives turns their slots in order, and returns once none is running. After a
// failure, or the end of ctx, no further turn starts. Turns are changed as they go.
func Do(ctx context.Context, options Options, turns []*hakubev1.Turn) error {
	brake, pull := context.WithCancelCause(ctx)
	defer pull(nil)
	r := &roll{Options: options, brake: brake, pull: pull, ended: make(chan ending), active: map[string]*turn{}, progress: &progress{out: options.Show, doing: map[string]doing{}}}
	var failures []error
	fail := func(err error) {
		// A turn that was only called off, and is put back, is no failure of its own.
		if f, ok := errors.AsType[failure](err); err != nil && (!ok || f.kept || brake.Err() == nil || !errors.Is(err, context.Cause(brake))) {
			failures = append(failures, err)
			pull(errOtherFailed)
		}
	}
	fail(r.add(turns))
	for {
		if brake.Err() == nil {
			if err := r.advance(); brake.Err() == nil {
				fail(err)
			}
		}
		if len(r.active) == 0 {
			break
		}
		var look <-chan time.Time
		if r.Join != nil {
			look = time.After(joinEvery)
		}
		select {
		case end := <-r.ended:
			delete(r.active, end.id)
			r.showEnd(end.id, end.err == nil)
			fail(end.err)
		case <-look:
		}
	}
	if len(failures) == 0 && r.unfinished() > 0 {
		return context.Cause(brake) // nil if it gave way
	}
	return errors.Join(failures...)
}

// add starts at once the turns whose nodes hold a slot, be it this run's or one that another left.
func (r *roll) add(records []*hakubev1.Turn) error {
	for _, record := range records {
		id := record.GetMinion()
		t := &turn{roll: r, Turn: record, id: id, node: r.Cluster.Node(id), terms: r.Terms(id)}
		rest := t.remaining()
		r.enter(len(rest) == 0)
		var err error
		switch {
		case len(rest) == 0:
		case t.slot() != nil:
			if err = t.adopt(); err == nil {
				t.inherited = true
				r.start(t, time.Now())
			}
		case rest[0].name == releaseStage:
			r.start(t, time.Now())
		case t.passed(lockStage):
			t.Abandoned = true
			err = r.Save(record)
			r.showEnd(id, true)
		default:
			r.editWaiting(func() { r.waiting = append(r.waiting, t) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// adopt starts afresh with another run's slot, since that run may have undone any stage.
func (t *turn) adopt() error {
	if t.slot().GetRun() == t.Run {
		return nil
	}
	t.Recover, t.Stages = true, nil
	if err := t.Save(t.Turn); err != nil {
		return err
	}
	return t.editSlot(func(slot *hakubev1.Slot) { slot.Run = t.Run })
}

func (r *roll) start(t *turn, asked time.Time) {
	r.active[t.id] = t
	go func() { r.ended <- ending{t.id, t.run(r.brake, asked)} }()
}
