package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

var errCancelled = errors.New("the run was cancelled")

// run is an orchestration in progress.
type run struct {
	engine   *Engine
	id       string
	test     bool
	files    *view.Files
	renderer *sls.Renderer
	redactor *pillar.Redactor
	steps    []*Step
	// ctx is set at launch, and ends when the run is cancelled or the master stops.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// steadfast is its parent, which a cancellation ends only if that is not to wait for a safe point.
	steadfast context.Context
	abort     context.CancelCauseFunc
	// done is closed once the run has ended and given up its turn.
	done chan struct{}

	// mu guards these, and the records and jobs of the steps.
	mu       sync.Mutex
	record   *hakubev1.Run
	input    *hakubev1.RunInput
	revision int
	changed  chan struct{}
	// unstored are the steps whose ends the store did not take.
	unstored []*Step
}

func (r *run) heedCancel(record *hakubev1.Run) {
	if record.GetCancelNow() {
		r.abort(errCancelled)
	} else if record.GetCancelRequested() {
		r.cancel(errCancelled)
	}
}

func (r *run) header() *hakubev1.Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return proto.CloneOf(r.record)
}

func (r *run) view(only ...string) (*view.View, error) {
	r.mu.Lock()
	plan := r.input.GetPlan()
	r.mu.Unlock()
	v, err := r.engine.options.Library.With(r.files, plan, only...)
	if err == nil {
		r.engine.noteMap(v.Cluster, v.MapDigest)
	}
	return v, err
}

// stopping tells that the master is going down. Nothing more is then
// journalled, so the next start finds the run as a crash would have left it.
func (r *run) stopping() bool { return r.engine.ctx.Err() != nil }

func (r *run) execute() {
	r.emit("started", "", running)
	var steps sync.WaitGroup
	for _, s := range r.steps {
		steps.Go(s.execute)
	}
	steps.Wait()
	if r.stopping() {
		return
	}
	err := r.update(func() []store.Op {
		r.conclude()
		return r.putEnd()
	})
	if err != nil {
		r.engine.recordLater(r, err)
	}
	r.abort(nil)
	r.engine.retire(r)
	for _, job := range r.openJobs() { // recalled by a step whose turn never came
		r.engine.options.Fleet.Stop(job.GetMinion(), job.GetJobId())
	}
	close(r.done)
	r.engine.options.Fleet.DropUnclaimed()
	r.emit("finished", "", r.header().GetStatus())
}

// openJobs are those that the journal shows as running.
func (r *run) openJobs() (open []*hakubev1.StepJob) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.steps {
		for _, job := range s.jobs {
			if job.GetOutcome() == jobRunning {
				open = append(open, job)
			}
		}
	}
	return open
}

// conclude gives the run its final status; the caller holds the lock.
func (r *run) conclude() {
	var problems []string
	wasCut := false
	for _, s := range r.steps {
		if s.hasActed() {
			r.record.BadInput = false // that would say that nothing was done
		}
		wasCut = wasCut || s.record.GetStatus() == cancelled
		if s.record.GetStatus() == failed {
			problems = append(problems, fmt.Sprintf("step %q failed", s.record.GetId()))
		}
	}
	// An automatic run does not fail for a minion that is away: another sees to it on its return.
	if absent := r.record.GetAbsent(); len(absent) > 0 && !r.record.GetAutomatic() {
		problems = append(problems, "went on without "+abridge(absent)+", which did not answer")
	}
	_, r.record.FinalMapDigest = r.engine.options.Library.Cluster()
	r.record.Finished, r.record.Error = timestamppb.Now(), strings.Join(problems, "; ")
	switch {
	case wasCut:
		r.record.Status = cancelled
	case len(problems) > 0:
		r.record.Status = failed
	default:
		r.record.Status = succeeded
	}
}

func (r *run) emit(what, step string, status hakubev1.Status) {
	r.engine.options.Emit("run/"+r.id+"/"+what, struct {
		Run    string `json:"run"`
		Name   string `json:"name"`
		Step   string `json:"step,omitempty"`
		Status string `json:"status"`
	}{r.id, r.header().GetName(), step, status.Word()})
}

// abridge names the first few of ids.
func abridge(ids []string) string {
	const shown = 8
	if len(ids) <= shown {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:shown], ", "), len(ids)-shown)
}
