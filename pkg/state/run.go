package state

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

// run is one pass over a set of states.
type run struct {
	// env is replaced, never changed, since parallel states read it.
	env      atomic.Pointer[Env]
	steps    map[*sls.State]*step
	triggers *triggerStore
	failhard bool
	// incomplete says that, in test mode, earlier work was left undone.
	incomplete atomic.Bool
	// stopped says that failhard has ended the run.
	stopped atomic.Bool
	// parallel says that a state was started beside others.
	parallel atomic.Bool
}

// execute gives each state its turn, then lets the listeners react.
func (r *run) execute(ctx context.Context, order []*sls.State) (value.Value, error) {
	results := &ledger{redactor: r.env.Load().Redactor(), entries: value.NewDict()}
	for _, state := range order[:r.runStates(ctx, order)] {
		results.add(state, r.steps[state].await())
	}
	r.runListeners(ctx, order, results)
	if results.failed {
		return results.entries, ErrFailed
	}
	return results.entries, nil
}

// runStates returns how many states it started. Parallel ones may still be running.
func (r *run) runStates(ctx context.Context, order []*sls.State) int {
	for i, state := range order {
		if r.stopped.Load() {
			return i
		}
		s, started := r.steps[state], time.Now()
		if ctx.Err() != nil {
			r.conclude(s, notRun(ctx), started)
			continue
		}
		if outcome := r.gate(ctx, s); outcome != nil {
			r.conclude(s, outcome, started)
			continue
		}
		triggered := r.triggered(s)
		work := func() {
			r.conclude(s, r.settle(ctx, s, triggered, s.trigger("watch"), s.trigger("onchanges")), started)
		}
		if !s.options.Parallel || r.testing() {
			work()
			continue
		}
		r.parallel.Store(true)
		s.running = make(chan struct{})
		go func() {
			defer close(s.running)
			work()
		}()
	}
	return len(order)
}

// conclude gives a step its result, and lets later ones see what follows from it.
func (r *run) conclude(s *step, outcome *result, started time.Time) {
	s.result = outcome.timed(started)
	if outcome.status == wouldRun {
		r.incomplete.Store(true)
	}
	if r.stopsRun(s, outcome) {
		r.stopped.Store(true)
	}
	if outcome.status != failed && !outcome.skipped {
		r.env.Load().finished.add(s)
	}
	if s.options.ReloadGrains && !outcome.skipped {
		r.env.Store(r.env.Load().withFreshGrains())
	}
}

func (r *run) testing() bool { return r.env.Load().Test }

func (r *run) runListeners(ctx context.Context, order []*sls.State, results *ledger) {
	for _, state := range order {
		if r.stopped.Load() {
			return
		}
		s, started := r.steps[state], time.Now()
		heard := r.targets(s, "listen")
		if len(heard) == 0 {
			continue
		}
		owed := s.trigger("listen")
		if !slices.ContainsFunc(heard, hasChanged) && !r.triggers.leftOver(owed) {
			continue
		}
		var outcome *result
		switch {
		case ctx.Err() != nil:
			outcome = notRun(ctx)
		case hasFailed(s) || slices.ContainsFunc(heard, hasFailed):
			outcome = &result{status: failed, comment: "Not run: the state, or one that it listens to, failed"}
		default:
			outcome = r.settle(ctx, s, true, owed)
		}
		listener := *state
		listener.ID, listener.Function = "listener_"+state.ID, "mod_watch"
		results.add(&listener, outcome.timed(started))
		r.stopped.Store(r.stopsRun(s, outcome))
	}
}

func (r *run) stopsRun(s *step, outcome *result) bool {
	return outcome.status == failed && (r.failhard || s.options.Failhard) && !r.testing()
}

func notRun(ctx context.Context) *result {
	return &result{status: failed, comment: fmt.Sprintf("Not run: the run was stopped (%v)", context.Cause(ctx))}
}
