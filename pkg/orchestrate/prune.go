package orchestrate

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// KeptPillars is how many different pillars outlive their runs, so that a support bundle can mask their secrets in old logs.
const KeptPillars = 32

const (
	// pruneEvery sees to what time alone makes due, and pruneRest lets runs that end together share a commit.
	pruneEvery = time.Minute
	pruneRest  = 500 * time.Millisecond
	// pruneAtOnce is the number of records after which a commit takes no further run, since starts wait for it.
	pruneAtOnce = 20_000
)

// KeepHistory prunes the journal until ctx ends. held gives the reboot slots, whose runs stay.
func (e *Engine) KeepHistory(ctx context.Context, keep History, held func() []*hakubev1.Slot) {
	p := &pruner{Engine: e, keep: keep.orDefault(), held: held}
	for complaint := ""; ; {
		if err := p.prune(ctx, time.Now()); err == nil {
			complaint = ""
		} else if err.Error() != complaint {
			complaint = err.Error()
			slog.Warn("cannot prune the records of runs", "error", err)
		}
		select {
		case <-time.After(pruneRest):
		case <-ctx.Done():
		}
		select {
		case <-e.ended:
		case <-time.After(pruneEvery):
		case <-ctx.Done():
			return
		}
	}
}

type pruner struct {
	*Engine
	keep History
	held func() []*hakubev1.Slot
	// sizes are those of runs that have ended, and idle tells since when a blob has not been needed.
	sizes map[runEnd]int
	idle  map[blob]time.Time
}

// runEnd tells a run from the same one resumed.
type runEnd struct {
	id string
	at time.Time
}

func (p *pruner) prune(ctx context.Context, now time.Time) (err error) {
	for more := true; more && err == nil && ctx.Err() == nil; {
		more, err = p.pruneRuns(now)
	}
	return errors.Join(err, p.pruneBlobs(now))
}

// pruneRuns removes each run whole and in one commit, while none can start or resume.
func (p *pruner) pruneRuns(now time.Time) (more bool, _ error) {
	p.admit.Lock()
	defer p.admit.Unlock()
	runs, err := p.survey()
	if err != nil {
		return false, err
	}
	expired := p.keep.expired(runs, now)
	ops, err := p.spentInputs(runs, expired)
	if err != nil {
		return false, err
	}
	for _, r := range runs {
		var gone []store.Bucket
		if slices.Contains(expired, r.GetId()) {
			gone = []store.Bucket{store.Runs, store.Steps, store.Jobs, store.Memos}
		} else if !r.inUse && !p.mayResume(r.Run) {
			gone = []store.Bucket{store.Memos}
		}
		if err := p.eachRecord(r.GetId(), gone, func(bucket store.Bucket, key string, _ int) { ops = append(ops, store.Delete(bucket, key)) }); err != nil {
			return false, err
		}
		if more = len(ops) >= pruneAtOnce; more {
			break
		}
	}
	return more, p.options.Store.Write(ops...)
}

// spentInputs gives the deletions of those that no run may need, but for the newest that differ in pillar.
func (p *pruner) spentInputs(runs []pastRun, expired []string) (ops []store.Op, _ error) {
	needed := map[string]bool{}
	for _, r := range runs {
		needed[runKey(r.GetId())] = r.inUse || p.mayResume(r.Run) && !slices.Contains(expired, r.GetId())
	}
	stored, err := p.options.Store.Sizes(store.Inputs, "")
	if err != nil {
		return nil, err
	}
	pillars := map[[3]string]bool{}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(stored))) {
		var input hakubev1.RunInput
		if _, err := strconv.Atoi(key); err != nil {
			continue // the applied one
		} else if err := p.options.Store.Get(store.Inputs, key, &input); err != nil {
			return nil, err
		}
		if pillar := [3]string{input.GetPillarTreeDigest(), input.GetPillarOverride(), input.GetOwnOverride()}; !pillars[pillar] && len(pillars) < KeptPillars {
			pillars[pillar] = true
		} else if !needed[key] {
			ops = append(ops, store.Delete(store.Inputs, key))
		}
	}
	return ops, nil
}

func (p *pruner) mayResume(record *hakubev1.Run) bool {
	id, _ := strconv.Atoi(record.GetId())
	return !record.GetTest() && record.GetStatus() != succeeded && id >= p.lastOrdered
}

// survey reads the journal before the slots, so that a run which has ended has taken all of its own.
func (p *pruner) survey() ([]pastRun, error) {
	records, err := store.List[hakubev1.Run](p.options.Store, store.Runs, "")
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	needed := map[string]bool{p.resumable[true]: true, p.resumable[false]: true}
	p.mu.Unlock()
	for _, slot := range p.held() {
		needed[slot.GetRun()] = true
	}
	runs, sizes := make([]pastRun, len(records)), map[runEnd]int{}
	for i, record := range records {
		id := record.GetId()
		if record.GetStatus() == running {
			runs[i] = pastRun{Run: record, inUse: true}
			continue
		}
		end := runEnd{id, record.GetFinished().AsTime()}
		if sizes[end] = p.sizes[end]; sizes[end] == 0 {
			err = errors.Join(err, p.eachRecord(id, []store.Bucket{store.Runs, store.Steps, store.Jobs}, func(_ store.Bucket, _ string, size int) { sizes[end] += size }))
		}
		runs[i] = pastRun{Run: record, bytes: sizes[end], inUse: needed[id]}
	}
	p.sizes = sizes
	return runs, err
}

// eachRecord goes by the run's key, with which no other run's, and no memo of the cluster's, starts.
func (p *pruner) eachRecord(runID string, buckets []store.Bucket, visit func(bucket store.Bucket, key string, size int)) error {
	for _, bucket := range buckets {
		sizes, err := p.options.Store.Sizes(bucket, runKey(runID))
		if err != nil {
			return err
		}
		for key, size := range sizes {
			visit(bucket, key, size)
		}
	}
	return nil
}
