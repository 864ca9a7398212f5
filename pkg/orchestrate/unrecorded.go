package orchestrate

import (
	"log/slog"
	"maps"
	"time"

	"github.com/hakube/hakube/pkg/store"
)

// recordEvery is how often the end of a run is offered again to a store that did not take it.
const recordEvery = time.Second

// putEnd gives the writes of a run that has concluded; the caller holds its lock.
func (r *run) putEnd() []store.Op {
	ops := []store.Op{putRun(r.record)}
	for _, s := range r.unstored {
		ops = append(ops, s.put())
	}
	return ops
}

// recordLater shows a run from memory until the store has taken its end, as it
// will once a full disk has room. After a restart before then, the run carries on.
func (e *Engine) recordLater(r *run, cause error) {
	slog.Error("the end of a run is not yet recorded", "run", r.id, "error", cause)
	e.mu.Lock()
	e.unrecorded[r.id] = r
	e.mu.Unlock()
	e.working.Go(func() {
		for err := cause; err != nil && e.ctx.Err() == nil; {
			select {
			case <-time.After(recordEvery):
			case <-e.ctx.Done():
			}
			e.admit.Lock()
			err = e.recordEnds()
			e.admit.Unlock()
		}
	})
}

// recordEnds must succeed before a run starts or resumes; the caller holds admit.
func (e *Engine) recordEnds() error {
	for id, r := range e.unrecordedRuns() {
		if err := r.update(r.putEnd); err != nil {
			return err
		}
		e.mu.Lock()
		delete(e.unrecorded, id)
		e.mu.Unlock()
	}
	return nil
}

func (e *Engine) unrecordedRuns() map[string]*run {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.unrecorded)
}
