package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// stopGrace is how long a minion has to report that the job has stopped.
	stopGrace = 15 * time.Second
	// stopPatience is short, since a minion that is away stops the job when it returns.
	stopPatience = time.Second
)

var errKilled = errors.New("the job was killed")

// stopOn stops the job on a minion that it was sent to, and gives its result.
func (j *job) stopOn(id string) *hakubev1.JobResult {
	stop := &hakubev1.Job{Id: j.id, Stop: true, Timeout: durationpb.New(stopGrace)}
	result, err := (*hakubev1.JobResult)(nil), context.Cause(j.desk.ctx)
	if err == nil {
		result, err = j.desk.fleet.Run(j.desk.ctx, id, stop, fleet.Delivery{Patience: stopPatience})
	}
	if err != nil {
		result = &hakubev1.JobResult{Outcome: unreachable, Error: err.Error()}
	}
	if result.GetOutcome() == unreachable {
		result.Error += "; if the job still runs there, it is stopped when the minion returns"
	}
	return result
}

// Kill ends a job on its minions, and starts it on no more. That includes
// minions that the job has given up on, even if it has ended since.
func (d *Desk) Kill(id string) (*hakubev1.KillJobResponse, error) {
	if id == "" {
		return nil, refusal.BadInput("name the job to kill")
	}
	j, err := d.find(id)
	if err != nil {
		return nil, err
	}
	j.killing.Lock()
	defer j.killing.Unlock()
	before := j.snapshot()
	lost, err := j.lostMinions(before.size)
	if before.record.GetFinished() != nil && len(lost) == 0 {
		return nil, errors.Join(refusal.NotNow("job %s has already ended", j.id), err)
	}
	j.cancel(errKilled)
	err = errors.Join(err, j.amend(func(record *hakubev1.JobRecord) { record.Killed = true }))
	defer j.file.rest()

	response := &hakubev1.KillJobResponse{Unconfirmed: map[string]string{}}
	j.stopAll(lost, response)
	select {
	case <-j.ended:
	case <-d.ctx.Done():
		return nil, errClosing
	}
	after := j.snapshot()
	if err == nil {
		_, err = j.file.read(before.size, after.size, func(entry *hakubev1.JobEntry) error {
			if r := entry.GetResult(); r != nil {
				note(response, r.GetMinion(), r.GetResult())
			}
			return nil
		})
	}
	if err != nil {
		return nil, fmt.Errorf("the minions were told to stop the job, but its record cannot tell which did: %w", err)
	}
	slices.Sort(response.Stopped)
	slices.Sort(response.Skipped)
	response.Job = after.record
	return response, nil
}

// lostMinions gives those that were sent the job, and then did not answer.
func (j *job) lostMinions(size int64) (lost []string, err error) {
	sent := map[string]bool{}
	_, err = j.file.read(0, size, func(entry *hakubev1.JobEntry) error {
		sent[entry.GetSent()] = true
		if r := entry.GetResult(); r.GetResult().GetOutcome() == unreachable && sent[r.GetMinion()] {
			lost = append(lost, r.GetMinion())
		}
		return nil
	})
	return lost, err
}

func (j *job) stopAll(ids []string, response *hakubev1.KillJobResponse) {
	var mu sync.Mutex
	fleet.Batch{}.Each(ids, func(id string) bool {
		result := j.stopOn(id)
		j.desk.fleet.Acknowledge(id, j.id)
		mu.Lock()
		defer mu.Unlock()
		note(response, id, result)
		return true
	})
}

func note(response *hakubev1.KillJobResponse, id string, result *hakubev1.JobResult) {
	switch result.GetOutcome() {
	case unreachable:
		response.Unconfirmed[id] = result.GetError()
	case skipped:
		response.Skipped = append(response.Skipped, id)
	default:
		response.Stopped = append(response.Stopped, id)
	}
}
