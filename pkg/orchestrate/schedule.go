package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// verdict is how a step ends.
type verdict struct {
	status   hakubev1.Status
	comment  string
	blocks   bool
	badInput bool
}

// execute waits for the step's turn, and runs it unless the journal shows that
// it has ended. A step's turn comes after its requisites, and after every
// earlier step that is not parallel.
func (s *Step) execute() {
	defer close(s.done)
	if s.after != nil {
		<-s.after.done
	}
	for _, requisite := range s.requisites {
		for _, other := range requisite.steps {
			<-other.done
		}
	}
	r := s.run
	r.mu.Lock()
	status := s.record.GetStatus()
	end, decided := s.ruledOut()
	r.mu.Unlock()
	switch {
	case r.stopping() || status != pending && status != running:
		return
	case status == running || !decided:
		end = s.perform()
	}
	if !r.stopping() {
		s.finish(end)
	}
}

// ruledOut gives the verdict on a step that is not to start; the caller holds the lock.
func (s *Step) ruledOut() (verdict, bool) {
	if s.run.ctx.Err() != nil {
		return verdict{status: cancelled, comment: "not started", blocks: true}, true
	}
	for _, other := range s.run.steps {
		if other.flow.Failhard && other.record.GetStatus() == failed {
			return verdict{status: skipped, comment: fmt.Sprintf("%q failed", other.record.GetId()), blocks: true}, true
		}
	}
	var onChanges, onFail []*Step
	for _, requisite := range s.requisites {
		if requisite.kind == "onfail" {
			onFail = append(onFail, requisite.steps...)
			continue
		}
		if i := slices.IndexFunc(requisite.steps, (*Step).blocks); i >= 0 {
			return verdict{status: skipped, comment: fmt.Sprintf("needs %q", requisite.steps[i].record.GetId()), blocks: true}, true
		}
		if requisite.kind == "onchanges" {
			onChanges = append(onChanges, requisite.steps...)
		}
	}
	if len(onFail) > 0 && !slices.ContainsFunc(onFail, (*Step).blocks) {
		return verdict{status: skipped, comment: "none of its onfail steps failed"}, true
	}
	if len(onChanges) > 0 && !slices.ContainsFunc(onChanges, (*Step).hasChanged) {
		return verdict{status: skipped, comment: "none of its onchanges steps changed"}, true
	}
	return verdict{}, false
}

func (s *Step) blocks() bool { return s.record.GetBlocks() }

// hasChanged counts a function that ran as a change, as Salt does.
func (s *Step) hasChanged() bool {
	a, isFunction := s.args.(*functionArgs)
	return s.record.GetChanged() > 0 || isFunction && !a.runsStates() && s.record.GetStatus() != skipped
}

// hasActed tells whether the step may have changed a minion.
func (s *Step) hasActed() bool {
	for _, job := range s.jobs {
		if !s.run.test && !s.onlyTests() && !job.GetRefused() && (job.GetStates() == 0 || len(job.GetChanges()) > 0) {
			return true
		}
	}
	return false
}

func (s *Step) perform() verdict {
	err := s.update(func() []store.Op {
		if s.record.Status = running; s.record.GetStarted() == nil {
			s.record.Started = timestamppb.Now()
		}
		return []store.Op{s.put()}
	})
	if err == nil {
		s.View, err = s.run.view()
	}
	var summary string
	if err == nil {
		s.run.emit("step", s.id(), running)
		summary, err = s.call()
	}
	switch {
	case err == nil:
		return verdict{status: succeeded, comment: summary}
	case errors.Is(err, ErrWouldRun):
		return verdict{status: wouldRun, comment: summary}
	case errors.Is(context.Cause(s.run.ctx), errCancelled):
		return verdict{status: cancelled, comment: cancelledComment(err), blocks: true}
	}
	return verdict{status: failed, comment: err.Error(), blocks: true, badInput: refusal.IsBadInput(err)}
}

// cancelledComment keeps what a step says beyond the cancellation itself.
func cancelledComment(err error) string {
	if err.Error() == errCancelled.Error() {
		return "stopped midway"
	}
	return err.Error()
}

// call keeps a step's panic from ending the master, which would meet it again
// at every start.
func (s *Step) call() (summary string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return s.kind.run(s.run.ctx, s)
}

func (s *Step) finish(end verdict) {
	r := s.run
	record := func() []store.Op {
		s.record.Status, s.record.Comment, s.record.Blocks = end.status, r.redactor.Text(end.comment), end.blocks
		s.record.Stages = s.stages
		s.record.Finished, s.record.Changed = timestamppb.Now(), countChanged(s.record.GetChanges())
		for _, job := range s.jobs {
			s.record.Changed += countChanged(job.GetChanges())
		}
		if s.onlyTests() {
			if end.status == succeeded {
				s.record.Comment += fmt.Sprintf(", only tested: %d would change", s.record.GetChanged())
			}
			s.record.Changed = 0
		}
		if end.badInput {
			r.record.BadInput = true
			return []store.Op{s.put(), putRun(r.record)}
		}
		return []store.Op{s.put()}
	}
	if err := s.update(record); err != nil {
		// Later steps must not build on what a restart would not know.
		if !end.blocks {
			end = verdict{status: failed, comment: err.Error(), blocks: true}
		}
		_ = s.update(func() []store.Op { // the failure is shown, and stored with the run's end at the latest
			r.unstored = append(r.unstored, s)
			return record()
		})
	}
	r.emit("step", s.id(), end.status)
}

func countChanged(changes []*hakubev1.Change) (n uint32) {
	for _, change := range changes {
		if len(change.GetChangesJson()) > 0 {
			n++
		}
	}
	return n
}
