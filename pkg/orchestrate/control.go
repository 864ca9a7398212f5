package orchestrate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// List gives every run that is kept, oldest first.
func (e *Engine) List() ([]*hakubev1.Run, error) {
	ended := e.unrecordedRuns()
	records, err := store.List[hakubev1.Run](e.options.Store, store.Runs, "")
	for i, record := range records {
		if r := ended[record.GetId()]; r != nil {
			records[i] = r.header()
		}
	}
	return records, err
}

// Get gives a run as the journal has it. The empty id is the newest.
func (e *Engine) Get(id string) (*hakubev1.Run, error) {
	e.admit.Lock()
	defer e.admit.Unlock()
	return e.get(id)
}

func (e *Engine) get(id string) (*hakubev1.Run, error) {
	if id == "" {
		if e.lastID == 0 {
			return nil, refusal.BadInput("there has been no run yet")
		}
		id = strconv.Itoa(e.lastID)
	}
	var record hakubev1.Run
	err := e.options.Store.Get(store.Runs, runKey(id), &record)
	if n, _ := strconv.Atoi(id); errors.Is(err, store.ErrNotFound) && n > 0 && n < e.lastID {
		return nil, refusal.BadInput(`run %d is no longer kept: see "hkmaster orch list", and --keep-runs of "hkmaster serve"`, n)
	} else if errors.Is(err, store.ErrNotFound) {
		return nil, refusal.BadInput(`there is no run %q: see "hkmaster orch list"`, id)
	}
	if r := e.unrecordedRuns()[record.GetId()]; r != nil {
		return r.header(), nil
	}
	return &record, err
}

// LastOrdered gives the newest run that an operator started and that was no test, or nil.
func (e *Engine) LastOrdered() (*hakubev1.Run, error) {
	e.admit.Lock()
	defer e.admit.Unlock()
	if e.lastOrdered == 0 {
		return nil, nil
	}
	return e.get(strconv.Itoa(e.lastOrdered))
}

// Resume carries on with a failed or cancelled run, with the files and plan
// that it had. What succeeded is not repeated. The empty id is the newest run
// that is no test, passing over automatic ones that succeeded. It waits for an
// automatic run to give way.
func (e *Engine) Resume(ctx context.Context, id string) (*hakubev1.ResumeRunResponse, error) {
	e.enqueue(1)
	defer e.enqueue(-1)
	if holder := e.holder(); holder != nil && holder.header().GetAutomatic() && holder.id != id {
		if err := holder.awaitEnd(ctx); err != nil {
			return nil, err
		}
	}
	return e.resume(id)
}

func (e *Engine) resume(id string) (*hakubev1.ResumeRunResponse, error) {
	e.admit.Lock()
	defer e.admit.Unlock()
	if id == "" {
		id = e.newestToResume()
	}
	record, err := e.get(id)
	if err != nil {
		return nil, err
	}
	switch holder := e.holder(); {
	case e.ctx.Err() != nil:
		return nil, errStopping
	case e.activeRun(record.GetId()) != nil:
		return nil, refusal.NotNow(`run %s is running: see "hkmaster orch watch"`, record.GetId())
	case record.GetStatus() == succeeded:
		return nil, refusal.NotNow("run %s has succeeded", record.GetId())
	case record.GetTest():
		return nil, refusal.NotNow("run %s was a test: run it again", record.GetId())
	case holder != nil:
		return nil, refusal.NotNow("%s", holder.holding())
	}
	if err := e.recordEnds(); err != nil {
		return nil, err
	}
	endedOn := record.GetFinalMapDigest()
	record = &hakubev1.Run{
		Id: record.GetId(), Name: record.GetName(), Status: running, Started: record.GetStarted(), Absent: record.GetAbsent(), Automatic: record.GetAutomatic(),
	}
	r, err := e.reload(record)
	if _, mapDigest := e.options.Library.Cluster(); err == nil && mapDigest != endedOn {
		err = errors.New("an automatic run has changed the cluster since; start a new run")
	}
	if err != nil {
		return nil, refusal.NotNow("run %s cannot resume: %w", record.GetId(), err)
	}
	ops, reopened := r.reopen()
	if !reopened && len(record.GetAbsent()) > 0 {
		return nil, refusal.NotNow("run %s did all its steps, but without %s: start a new run", record.GetId(), strings.Join(record.GetAbsent(), ", "))
	}
	if err := e.options.Store.Write(append(ops, putRun(record))...); err != nil {
		return nil, err
	}
	return &hakubev1.ResumeRunResponse{InputsChanged: e.options.Library.Edited(r.input), Run: e.launch(r)}, nil
}

func (e *Engine) newestToResume() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if newest := strconv.Itoa(e.lastChange); e.resumable[true] == newest {
		return newest
	} else if e.lastOrdered > 0 {
		return strconv.Itoa(e.lastOrdered)
	}
	return ""
}

// reopen makes pending again the steps that did not succeed, and forgets
// their jobs that did not, all but what those changed. A job that was cut off
// may have succeeded, so its minion is asked first.
func (r *run) reopen() (ops []store.Op, reopened bool) {
	for _, s := range r.steps {
		if s.record.GetStatus() == succeeded {
			continue
		}
		reopened = reopened || s.record.GetStatus() != skipped
		s.record = &hakubev1.Step{
			Index: s.record.GetIndex(), Id: s.record.GetId(), Function: s.record.GetFunction(), Status: pending,
			Changes: s.record.GetChanges(), After: s.record.GetAfter(),
		}
		for _, name := range slices.Sorted(maps.Keys(s.jobs)) {
			if job := s.jobs[name]; cutOff(job) && !slices.Contains(r.record.GetAbsent(), job.GetMinion()) {
				job.Outcome, job.Error, job.Finished, job.Recalled = jobRunning, "", nil, true
				ops = append(ops, store.Put(store.Jobs, s.key(name), job))
			} else if job.GetOutcome() != jobSucceeded && job.GetOutcome() != jobRunning {
				for _, change := range lasting(job) {
					change.Comment = "on " + job.GetMinion() + ", before the run was resumed: " + change.GetComment()
					s.record.Changes = append(s.record.Changes, change)
				}
				delete(s.jobs, name)
				ops = append(ops, store.Delete(store.Jobs, s.key(name)))
			}
		}
		ops = append(ops, s.put())
	}
	return ops, reopened
}

// Cancel stops a run: no further step or job starts, and running jobs are told to stop.
// Unless now is set, a step may first go on to a safe point. The empty id is the run
// that may change the cluster, else the newest.
func (e *Engine) Cancel(id string, now bool) (*hakubev1.Run, error) {
	record, err := e.Get(cmp.Or(id, e.Holder().GetId()))
	if err != nil {
		return nil, err
	}
	r := e.activeRun(record.GetId())
	if r == nil {
		return nil, refusal.NotNow("run %s is not running", record.GetId())
	}
	err = r.update(func() []store.Op {
		r.record.CancelRequested, r.record.CancelNow = true, now || r.record.GetCancelNow()
		return []store.Op{putRun(r.record)}
	})
	record = r.header()
	r.heedCancel(record)
	return record, err
}
