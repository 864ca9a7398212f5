// Package job runs the calls that belong to no orchestration, and keeps a record of each.
package job

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// owner starts the id of every job here.
const owner = "call"

var errClosing = errors.New("the master is stopping")

// Desk is safe for concurrent use.
type Desk struct {
	dir     string
	keep    Retention
	fleet   *fleet.Fleet
	library *view.Library
	emit    func(tag string, data any)
	// ctx ends when the master stops. Jobs then stay as they are in their files.
	ctx     context.Context
	stop    context.CancelCauseFunc
	working sync.WaitGroup

	mu   sync.Mutex
	jobs map[string]*job
}

// Open reads the records in dir, and brings the jobs that were cut short to an end.
func Open(dir string, keep Retention, f *fleet.Fleet, library *view.Library, emit func(tag string, data any)) (*Desk, error) {
	d := &Desk{dir: dir, keep: cmp.Or(keep, DefaultRetention), fleet: f, library: library, emit: emit, jobs: map[string]*job{}}
	d.ctx, d.stop = context.WithCancelCause(context.Background())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := d.load(); err != nil {
		return nil, err
	}
	for _, j := range d.all() {
		if j.describe().GetFinished() == nil {
			d.working.Go(j.recover)
		}
	}
	d.working.Go(d.keepPruned)
	return d, nil
}

// Close leaves what minions are doing alone.
func (d *Desk) Close() {
	d.mu.Lock()
	d.stop(errClosing)
	d.mu.Unlock()
	d.working.Wait()
}

// all gives the jobs, the oldest first.
func (d *Desk) all() []*job {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.SortedFunc(maps.Values(d.jobs), func(a, b *job) int { return a.started.Compare(b.started) })
}

// List gives the records, the oldest first.
func (d *Desk) List() (records []*hakubev1.JobRecord) {
	d.prune()
	for _, j := range d.all() {
		records = append(records, j.describe())
	}
	return records
}

// find takes an id, or the start of one. The empty id is the newest job.
func (d *Desk) find(id string) (*job, error) {
	d.prune()
	found := slices.DeleteFunc(d.all(), func(j *job) bool { return !strings.HasPrefix(j.id, id) })
	switch {
	case len(found) == 0 && id == "":
		return nil, refusal.BadInput(`there is no job yet: "hkmaster run" starts one`)
	case len(found) == 0:
		return nil, refusal.BadInput(`there is no job %.80q: "hkmaster job list" shows those on record, and "hkmaster orch show" those of a run`, id)
	case len(found) > 1 && id != "":
		return nil, refusal.BadInput("the ids of %d jobs start with %q: give more of it", len(found), id)
	}
	return found[len(found)-1], nil
}

func (d *Desk) lookup(id string) *job {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.jobs[id]
}

// Claims tells whether a result that a minion keeps has yet to be recorded.
func (d *Desk) Claims(minion, jobID string) bool {
	j := d.lookup(jobID)
	return j != nil && j.awaits(minion)
}

// Wants tells whether a job that a minion is running is one of the desk's, and may go on.
func (d *Desk) Wants(jobID string) bool {
	j := d.lookup(jobID)
	return fleet.JobOwner(jobID) == owner && (j == nil || !j.describe().GetKilled())
}
