// Package orchestrate runs orchestrations: SLS files whose states are steps
// over many minions. Every transition is journalled before it is acted on, so
// a run carries on by itself after the master dies.
package orchestrate

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"weak"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Options are an engine's parts.
type Options struct {
	Store   *store.Store
	Fleet   *fleet.Fleet
	Library *view.Library
	Emit    func(tag string, data any)
	// StepTypes add to the salt.* and test.* ones.
	StepTypes []StepType
	// CheckPillar, if set, is asked when an orchestration does not compile, since
	// a bad pillar value is best reported where it was typed.
	CheckPillar func(*value.Dict) error
	// Ordered, if set, is called when an operator's real run has succeeded with a plan made from the files on disk.
	Ordered func()
}

// Engine is safe for concurrent use.
type Engine struct {
	options Options
	types   map[string]StepType
	// ctx ends when the master stops. Runs then stay as they are in the journal.
	ctx     context.Context
	stop    context.CancelCauseFunc
	working sync.WaitGroup

	// admit serialises starting and resuming, and guards the ids below.
	admit sync.Mutex
	// lastID is that of the newest run, lastChange of the newest that was no test, and
	// lastOrdered of the newest of those that an operator started.
	lastID, lastChange, lastOrdered int
	// planning is held while a step stores or commits a map, and while blobs are pruned.
	planning sync.Mutex
	// ended has an item when a run has ended since KeepHistory last looked.
	ended chan struct{}

	mu     sync.Mutex
	active map[string]*run
	// resumable are the newest automatic and the newest other run that was no test, unless they have succeeded.
	resumable map[bool]string
	// queued counts the operators who wait for their turn.
	queued int
	// unrecorded are the runs that have ended, but that the journal still shows as running.
	unrecorded map[string]*run
	// maps has the digests of those that were handed out, for as long as anything refers to them.
	maps map[weak.Pointer[hakubev1.ClusterMap]]string
}

var errStopping = errors.New("the master is stopping")

// Open carries on with the runs that the journal shows as running.
func Open(options Options) (*Engine, error) {
	e := &Engine{
		options: options, types: map[string]StepType{}, ended: make(chan struct{}, 1), active: map[string]*run{},
		resumable: map[bool]string{}, unrecorded: map[string]*run{}, maps: map[weak.Pointer[hakubev1.ClusterMap]]string{},
	}
	e.noteMap(options.Library.Cluster())
	e.ctx, e.stop = context.WithCancelCause(context.Background())
	for _, t := range slices.Concat(saltSteps(), testSteps(), options.StepTypes) {
		e.types[t.signature.Name] = t
	}
	records, err := e.List()
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		e.noteID(record)
	}
	for _, record := range records {
		if record.GetStatus() == running {
			if err := e.recover(record); err != nil {
				e.Close()
				return nil, err
			}
		}
	}
	return e, nil
}

func (e *Engine) recover(record *hakubev1.Run) error {
	r, err := e.reload(record)
	if holder := e.holder(); err == nil && holder != nil && !record.GetTest() {
		err = errors.New(holder.holding())
	}
	if err == nil {
		e.launch(r)
		return nil
	}
	record.Status, record.Finished, record.Error = failed, timestamppb.Now(), "cannot carry on after the master's restart: "+err.Error()
	return e.options.Store.Write(putRun(record))
}

func (e *Engine) noteID(record *hakubev1.Run) {
	id, _ := strconv.Atoi(record.GetId())
	if e.lastID = max(e.lastID, id); !record.GetTest() {
		if e.lastChange = max(e.lastChange, id); !record.GetAutomatic() {
			e.lastOrdered = max(e.lastOrdered, id)
		}
		e.noteResumable(record)
	}
}

// noteResumable takes the newest run that is no test.
func (e *Engine) noteResumable(record *hakubev1.Run) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.resumable[record.GetAutomatic()] = record.GetId(); record.GetStatus() == succeeded {
		delete(e.resumable, record.GetAutomatic())
	}
}

// Close stops working, and leaves unfinished runs for the next Open.
func (e *Engine) Close() {
	e.admit.Lock() // a run that is being admitted is waited for too
	e.stop(errStopping)
	e.admit.Unlock()
	e.working.Wait()
}

func (e *Engine) launch(r *run) *hakubev1.Run {
	record := r.header()
	r.steadfast, r.abort = context.WithCancelCause(e.ctx)
	r.ctx, r.cancel = context.WithCancelCause(r.steadfast)
	r.heedCancel(record)
	e.mu.Lock()
	e.active[r.id] = r
	e.mu.Unlock()
	e.working.Go(r.execute)
	return record
}

func (e *Engine) retire(r *run) {
	if !r.test {
		e.noteResumable(r.header())
	}
	record, planned := r.header(), r.input.GetPlan() != nil && r.input.GetOwnOverride() == ""
	if e.options.Ordered != nil && planned && !r.test && !record.GetAutomatic() && record.GetStatus() == succeeded {
		e.options.Ordered()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.active, r.id)
	select {
	case e.ended <- struct{}{}:
	default:
	}
}

func (e *Engine) activeRun(id string) *run {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.active[id]
}

// Claims tells whether a run may still ask for a job's result.
func (e *Engine) Claims(jobID string) bool {
	owner := fleet.JobOwner(jobID)
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.ctx.Err() != nil || e.active[owner] != nil || owner != "" && (owner == e.resumable[true] || owner == e.resumable[false])
}

// Awaits tells whether a run counts on a job that a minion is running. It goes by
// the journal, since a recovered run may not yet have asked for the job again.
func (e *Engine) Awaits(minion, jobID string) bool {
	r := e.activeRun(fleet.JobOwner(jobID))
	return r != nil && slices.ContainsFunc(r.openJobs(), func(job *hakubev1.StepJob) bool {
		return job.GetMinion() == minion && job.GetJobId() == jobID
	})
}

// ViewOf gives the view under which a job runs: its run's, or the present one.
// If ids are given, it has no other members.
func (e *Engine) ViewOf(jobID string, only ...string) (*view.View, error) {
	if r := e.activeRun(fleet.JobOwner(jobID)); r != nil {
		return r.view(only...)
	}
	return e.options.Library.Now(only...), nil
}
