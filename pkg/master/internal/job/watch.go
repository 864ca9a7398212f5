package job

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// resultsPerMessage is in bytes; results that are ready together travel together.
const resultsPerMessage = 1 << 20

// snapshot is a job at one moment.
type snapshot struct {
	record *hakubev1.JobRecord
	open   map[string]bool
	// size is that of the file, unless err tells why it is incomplete.
	size    int64
	err     error
	changed <-chan struct{}
}

func (j *job) snapshot() snapshot {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.changed == nil {
		j.changed = make(chan struct{})
	}
	s := snapshot{record: proto.CloneOf(j.record), open: maps.Clone(j.open), changed: j.changed}
	s.size, s.err = j.file.flush()
	return s
}

// Watch sends a job's record, the results that have come, with wait those that
// are yet to, and last the record again.
func (d *Desk) Watch(ctx context.Context, id string, wait bool, send func(*hakubev1.WatchJobResponse) error) error {
	j, err := d.find(id)
	if err != nil {
		return err
	}
	if err := send(&hakubev1.WatchJobResponse{Job: j.describe()}); err != nil {
		return err
	}
	for done := int64(0); ; {
		now := j.snapshot()
		if err := j.sendResults(done, now.size, send); now.err != nil {
			return fmt.Errorf("job %s could not be recorded: %w", j.id, now.err)
		} else if err != nil {
			return err
		}
		if done = now.size; !wait || now.record.GetFinished() != nil {
			return send(now.standing())
		}
		select {
		case <-now.changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (j *job) sendResults(from, to int64, send func(*hakubev1.WatchJobResponse) error) error {
	var ready []*hakubev1.MinionResult
	size := 0
	flush := func() error {
		response := &hakubev1.WatchJobResponse{Results: ready}
		ready, size = nil, 0
		return send(response)
	}
	_, err := j.file.read(from, to, func(entry *hakubev1.JobEntry) error {
		if result := entry.GetResult(); result != nil {
			if ready, size = append(ready, result), size+proto.Size(result); size > resultsPerMessage {
				return flush()
			}
		}
		return nil
	})
	if err == nil && len(ready) > 0 {
		return flush()
	}
	return err
}

func (s snapshot) standing() *hakubev1.WatchJobResponse {
	response := &hakubev1.WatchJobResponse{Job: s.record}
	for _, id := range slices.Sorted(maps.Keys(s.open)) {
		if s.open[id] {
			response.Running = append(response.Running, id)
		} else {
			response.Queued = append(response.Queued, id)
		}
	}
	return response
}
