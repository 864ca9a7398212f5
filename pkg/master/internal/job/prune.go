package job

import (
	"errors"
	"io/fs"
	"log/slog"
	"slices"
	"time"
)

// Retention bounds the records of jobs that have ended.
type Retention struct {
	// Age counts from a job's end.
	Age time.Duration
	// Count and Bytes hold for read-only jobs and for the others apart, so that a
	// monitor's pings do not push out what was changed. The newest of each is spared.
	Count int
	Bytes int64
}

// DefaultRetention is a week, a thousand jobs, and 256 MiB.
var DefaultRetention = Retention{Age: 7 * 24 * time.Hour, Count: 1000, Bytes: 256 << 20}

// keepPruned sees to a master on which nobody runs or looks at jobs.
func (d *Desk) keepPruned() {
	for {
		d.prune()
		select {
		case <-d.ctx.Done():
			return
		case <-time.After(time.Hour):
		}
	}
}

func (d *Desk) prune() {
	type usage struct {
		count int
		bytes int64
	}
	used := map[bool]usage{}
	for _, j := range slices.Backward(d.all()) {
		j.mu.Lock()
		finished := j.record.GetFinished()
		j.mu.Unlock()
		if finished == nil {
			continue
		}
		size, _ := j.file.flush()
		total := usage{used[j.readOnly].count + 1, used[j.readOnly].bytes + size}
		used[j.readOnly] = total
		if time.Since(finished.AsTime()) > d.keep.Age || total.count > 1 && (total.count > d.keep.Count || total.bytes > d.keep.Bytes) {
			d.drop(j)
		}
	}
}

func (d *Desk) drop(j *job) {
	d.mu.Lock()
	delete(d.jobs, j.id)
	d.mu.Unlock()
	if err := j.file.discard(errors.New("its record has expired")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("cannot remove the record of a job", "job", j.id, "error", err)
	}
}
