package minion

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// spentJobs is how many acknowledged ids are remembered. The master does
	// not send those again unless it has lost writes.
	spentJobs = 1024
	// interruptGrace is how long jobs get to stop when the minion does.
	interruptGrace = 5 * time.Second
)

var (
	errInterrupted = errors.New("the minion stopped before the job ended")
	errStopped     = errors.New("the master stopped the job")
)

// jobs records what this process has started, and keeps results, also those of
// earlier processes, until the master acknowledges them.
type jobs struct {
	minion  *minion
	ctx     context.Context
	cancel  context.CancelCauseFunc
	working sync.WaitGroup

	mu    sync.Mutex
	known map[string]*job
	spent []string
}

type job struct {
	stop context.CancelCauseFunc
	// result is nil while the job runs.
	result *hakubev1.JobResult
	// harmless jobs change nothing, so they cost no write and may be forgotten.
	harmless bool
}

// openJobs gives its jobs the values of ctx, but only interrupt ends them.
func openJobs(ctx context.Context, m *minion) (*jobs, error) {
	j := &jobs{minion: m, known: map[string]*job{}}
	j.ctx, j.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	files, err := os.ReadDir(m.folder.path("results"))
	for _, file := range files {
		path, result := m.folder.path("results", file.Name()), new(hakubev1.JobResult)
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if proto.Unmarshal(data, result) == nil && result.GetJobId() == file.Name() {
			j.known[file.Name()] = &job{result: result}
		} else if err := os.Remove(path); err != nil { // half written, so its job counts as interrupted
			return nil, err
		}
	}
	return j, err
}

// take starts a job, unless it has been started before or is bound to another
// process. It is safe to give it the same job any number of times.
func (j *jobs) take(request *hakubev1.Job) {
	if answer := j.start(request); answer != nil {
		j.minion.sendResult(answer)
	}
}

func (j *jobs) start(request *hakubev1.Job) (answer *hakubev1.JobResult) {
	id := request.GetId()
	if err := pki.CheckID(id); err != nil {
		return &hakubev1.JobResult{JobId: id, Outcome: hakubev1.Outcome_OUTCOME_FAILED, Error: "the job id " + err.Error(), Refused: true}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if known := j.known[id]; known != nil {
		if known.result == nil && request.GetStop() {
			known.stop(errStopped)
		}
		return known.result
	}
	if request.GetStop() || request.GetRecall() || request.GetInstance() != j.minion.instance || slices.Contains(j.spent, id) {
		return &hakubev1.JobResult{JobId: id, Outcome: hakubev1.Outcome_OUTCOME_INTERRUPTED, Error: errInterrupted.Error()}
	}
	ctx, stop := context.WithCancelCause(j.ctx)
	started := &job{stop: stop, harmless: j.minion.registry.ReadOnly(request.GetCall().GetFunction())}
	j.known[id] = started
	j.working.Go(func() {
		defer stop(nil)
		j.run(ctx, started, request)
	})
	return nil
}

func (j *jobs) run(ctx context.Context, started *job, request *hakubev1.Job) {
	m := j.minion
	if !started.harmless {
		m.log.Info("job started", "job", request.GetId(), "call", request.GetCall().GetFunction())
	}
	result, afterwards := m.execute(ctx, request)
	if !started.harmless {
		data, err := proto.Marshal(result)
		if err == nil {
			err = m.folder.write(data, "results", request.GetId())
		}
		if err != nil {
			m.log.Error("a result will not outlive this process", "job", request.GetId(), "error", err)
		}
		m.log.Info("job ended", "job", request.GetId(), "function", request.GetCall().GetFunction(), "outcome", result.GetOutcome().Word())
	}
	j.mu.Lock()
	started.result = result
	j.mu.Unlock()
	m.sendResult(result)
	for _, work := range afterwards {
		if err := work(j.ctx); err != nil && j.ctx.Err() == nil {
			m.log.Error("work after a job failed", "job", request.GetId(), "error", err)
		}
	}
}

// forget drops a result. A job that still runs is left alone.
func (j *jobs) forget(id string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	known := j.known[id]
	if known == nil || known.result == nil {
		return
	}
	if delete(j.known, id); known.harmless {
		return
	}
	j.spent = append(j.spent[max(0, len(j.spent)+1-spentJobs):], id)
	if err := os.Remove(j.minion.folder.path("results", id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		j.minion.log.Warn("cannot remove a result", "job", id, "error", err)
	}
}

// result is nil for a job that still runs, or is forgotten.
func (j *jobs) result(id string) *hakubev1.JobResult {
	j.mu.Lock()
	defer j.mu.Unlock()
	if known := j.known[id]; known != nil {
		return known.result
	}
	return nil
}

func (j *jobs) list() (kept, running []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for id, known := range j.known {
		if known.result != nil {
			kept = append(kept, id)
		} else {
			running = append(running, id)
		}
	}
	return kept, running
}

// interrupt stops all jobs. One that does not stop in time leaves no result,
// which the next process reports as interrupted too.
func (j *jobs) interrupt() {
	j.cancel(errInterrupted)
	stopped := make(chan struct{})
	go func() {
		j.working.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(interruptGrace):
	}
}
