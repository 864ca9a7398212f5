package orchestrate

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// patience covers a restart of either daemon.
	patience = 30 * time.Second
	// stopGrace is how long a cancelled job has to report that it stopped.
	stopGrace = 15 * time.Second
	// maxAttempts bounds the tries of a state job whose minion keeps restarting.
	maxAttempts = 3
)

// task is the work that a step gives to each minion.
type task struct {
	// part tells it from the step's other tasks.
	part    string
	call    *hakubev1.Call
	timeout time.Duration
	test    bool
	// states marks a state run: safe to repeat, and returning a result per state.
	states bool
	// view is that under which it runs.
	view *view.View
	// secrets are masked in results, with those of the minion's pillar.
	secrets *value.Dict
}

// Ask calls a function that changes nothing, or that is safe to repeat. It is not journalled.
func (s *Step) Ask(ctx context.Context, id, function string, kwargs *value.Dict, timeout time.Duration) (*hakubev1.JobResult, error) {
	call, err := wirecall.New(function, nil, kwargs)
	if err != nil {
		return nil, err
	}
	job := &hakubev1.Job{Id: fleet.NewJobID(s.run.id), Call: call, Timeout: durationpb.New(timeout)}
	if job.Context, err = s.View.Context(id, function); err != nil {
		return nil, err
	}
	f := s.run.engine.options.Fleet
	defer f.Acknowledge(id, job.GetId())
	return f.Run(ctx, id, job, fleet.Delivery{Patience: patience})
}

// work brings one minion's part of the step to an end, from wherever the
// journal shows it. An error means that it has none.
func (s *Step) work(ctx context.Context, id string, t task) (*hakubev1.StepJob, error) {
	for {
		s.run.mu.Lock()
		entry := s.jobs[jobName(id, t.part)]
		s.run.mu.Unlock()
		if entry == nil || t.deservesAnother(entry) {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			entry = &hakubev1.StepJob{
				Minion: id, Part: t.part, JobId: fleet.NewJobID(s.run.id), Attempt: entry.GetAttempt() + 1, Started: timestamppb.Now(), Changes: lasting(entry),
			}
		} else if entry.GetOutcome() != jobRunning {
			return entry, nil
		}
		if err := s.attempt(ctx, proto.CloneOf(entry), t); err != nil {
			return nil, err
		}
	}
}

// deservesAnother tells whether a job that has ended is to be followed by a new one.
func (t task) deservesAnother(job *hakubev1.StepJob) bool {
	if job.GetRecalled() { // a resumed run repeats what did not succeed
		return job.GetOutcome() == jobFailed || job.GetOutcome() == jobInterrupted
	}
	return job.GetOutcome() == jobInterrupted && t.states && job.GetAttempt() < maxAttempts
}

// attempt journals a job before it is sent, and its result before the minion
// may forget it.
func (s *Step) attempt(ctx context.Context, entry *hakubev1.StepJob, t task) error {
	id, f := entry.GetMinion(), s.run.engine.options.Fleet
	job := &hakubev1.Job{Id: entry.GetJobId(), Instance: entry.GetInstance(), Call: t.call, Timeout: durationpb.New(t.timeout), Test: t.test}
	var err error
	if entry.GetRecalled() {
		job.Call, job.Recall = nil, true
	} else if job.Context, err = t.view.Context(id, t.call.GetFunction()); err != nil {
		t.absorb(entry, &hakubev1.JobResult{Outcome: jobFailed, Error: err.Error(), Refused: true}, s.run.renderer.Pillar)
		return s.putJob(entry)
	}
	how := fleet.Delivery{Patience: patience, Bound: func(job *hakubev1.Job) error {
		entry.Instance = job.GetInstance()
		return s.putJob(entry)
	}}
	result, err := f.Run(ctx, id, job, how)
	if errors.Is(err, errCancelled) && job.GetInstance() != "" {
		result, err = s.stopJob(id, job)
	}
	if err != nil {
		return err
	}
	t.absorb(entry, result, s.run.renderer.Pillar)
	shrink(entry, &s.returns)
	if err := s.putJob(entry); err != nil {
		return err
	}
	if cutOff(entry) {
		// The minion may have come back just before the journal gave the job up. It keeps the result for a resume.
		f.Stop(id, job.GetId())
	} else {
		f.Acknowledge(id, job.GetId())
	}
	return nil
}

// cutOff tells that a job was given up after it may have started.
func cutOff(job *hakubev1.StepJob) bool {
	return job.GetOutcome() == jobUnreachable && job.GetInstance() != ""
}

// stopJob waits for a cancelled job to stop, so that the next run does not overlap it.
func (s *Step) stopJob(id string, job *hakubev1.Job) (*hakubev1.JobResult, error) {
	e := s.run.engine
	stop := &hakubev1.Job{Id: job.GetId(), Instance: job.GetInstance(), Stop: true, Timeout: durationpb.New(stopGrace)}
	return e.options.Fleet.Run(e.ctx, id, stop, fleet.Delivery{Patience: stopGrace})
}

// putJob leaves the step's jobs as the journal has them, also if it fails.
func (s *Step) putJob(entry *hakubev1.StepJob) error {
	entry = proto.CloneOf(entry)
	name := jobName(entry.GetMinion(), entry.GetPart())
	var stored *hakubev1.StepJob
	err := s.update(func() []store.Op {
		if s.run.test {
			entry.Changes = slices.DeleteFunc(entry.Changes, func(c *hakubev1.Change) bool { return s.foretold(entry.GetMinion(), c) })
		}
		stored, s.jobs[name] = s.jobs[name], entry
		return []store.Op{store.Put(store.Jobs, s.key(name), entry)}
	})
	if err != nil {
		s.note(func(*hakubev1.Step) {
			if s.jobs[name] = stored; stored == nil {
				delete(s.jobs, name)
			}
		})
	}
	return err
}
