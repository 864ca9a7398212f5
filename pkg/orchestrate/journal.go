package orchestrate

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	pending   = hakubev1.Status_STATUS_PENDING
	running   = hakubev1.Status_STATUS_RUNNING
	succeeded = hakubev1.Status_STATUS_SUCCEEDED
	failed    = hakubev1.Status_STATUS_FAILED
	cancelled = hakubev1.Status_STATUS_CANCELLED
	skipped   = hakubev1.Status_STATUS_SKIPPED
	wouldRun  = hakubev1.Status_STATUS_WOULD_RUN

	jobRunning     = hakubev1.Outcome_OUTCOME_UNSPECIFIED
	jobSucceeded   = hakubev1.Outcome_OUTCOME_SUCCEEDED
	jobFailed      = hakubev1.Outcome_OUTCOME_FAILED
	jobInterrupted = hakubev1.Outcome_OUTCOME_INTERRUPTED
	jobUnreachable = hakubev1.Outcome_OUTCOME_UNREACHABLE
)

// runKey pads the id, so that keys sort as numbers do.
func runKey(id string) string { return fmt.Sprintf("%010s", id) }

func stepKey(runID string, index uint32) string { return fmt.Sprintf("%s/%06d", runKey(runID), index) }

func putRun(record *hakubev1.Run) store.Op {
	return store.Put(store.Runs, runKey(record.GetId()), record)
}

func putInput(runID string, input *hakubev1.RunInput) store.Op {
	return store.Put(store.Inputs, runKey(runID), input)
}

func (s *Step) put() store.Op {
	return store.Put(store.Steps, stepKey(s.run.id, s.record.GetIndex()), s.record)
}

// key is that of one of the step's jobs or memos.
func (s *Step) key(name string) string { return stepKey(s.run.id, s.index) + "/" + name }

// jobName tells a step's jobs apart.
func jobName(minion, part string) string { return path.Join(minion, part) }

// update edits the run under its lock, wakes its watchers, and returns once the
// writes that edit gives are durable. Nothing may act on an edit before then.
func (r *run) update(edit func() []store.Op) error {
	r.mu.Lock()
	durable := r.engine.options.Store.Submit(edit()...)
	r.revision++
	close(r.changed)
	r.changed = make(chan struct{})
	r.mu.Unlock()
	return durable()
}

func (s *Step) update(edit func() []store.Op) error {
	return s.run.update(func() []store.Op {
		s.revision = s.run.revision + 1
		return edit()
	})
}

// note makes an edit that is shown at once, and stored when the step ends.
func (s *Step) note(edit func(*hakubev1.Step)) {
	_ = s.update(func() []store.Op { // writes nothing, so cannot fail
		edit(s.record)
		return nil
	})
}

func (e *Engine) loadSteps(runID string) ([]*hakubev1.Step, error) {
	steps, err := store.List[hakubev1.Step](e.options.Store, store.Steps, runKey(runID)+"/")
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		if step.Jobs, err = store.List[hakubev1.StepJob](e.options.Store, store.Jobs, stepKey(runID, step.GetIndex())+"/"); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// reload rebuilds a run from its stored files and its journal.
func (e *Engine) reload(record *hakubev1.Run) (*run, error) {
	if id, _ := strconv.Atoi(record.GetId()); !record.GetTest() && id < e.lastOrdered {
		return nil, fmt.Errorf("run %d has superseded it", e.lastOrdered)
	}
	var input hakubev1.RunInput
	if err := e.options.Store.Get(store.Inputs, runKey(record.GetId()), &input); err != nil {
		return nil, err
	}
	files, err := e.options.Library.Load(&input)
	if err != nil {
		return nil, err
	}
	r, err := e.newRun(record, &input, files)
	if err != nil {
		return nil, err
	}
	journal, err := e.loadSteps(r.id)
	if err != nil {
		return nil, err
	}
	same := func(s *Step, was *hakubev1.Step) bool {
		return s.record.GetId() == was.GetId() && s.record.GetFunction() == was.GetFunction()
	}
	if !slices.EqualFunc(r.steps, journal, same) {
		return nil, fmt.Errorf("%s no longer renders to the steps that it had", record.GetName())
	}
	for i, s := range r.steps {
		for _, job := range journal[i].GetJobs() {
			s.jobs[jobName(job.GetMinion(), job.GetPart())] = job
		}
		s.record, journal[i].Jobs = journal[i], nil
	}
	return r, nil
}

// snapshot copies a step for a watcher; the caller holds the run's lock. Unless it is detailed,
// jobs and stages are left out until the step ends, so that watching costs little per job.
func (s *Step) snapshot(detailed bool) *hakubev1.Step {
	step := proto.CloneOf(s.record)
	if step.GetStatus() == running && !detailed {
		return step
	}
	if step.GetStatus() == running {
		step.Stages = slices.Clone(s.stages)
	}
	for _, name := range slices.Sorted(maps.Keys(s.jobs)) {
		step.Jobs = append(step.Jobs, s.jobs[name])
	}
	return step
}
