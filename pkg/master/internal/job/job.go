package job

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	failed      = hakubev1.Outcome_OUTCOME_FAILED
	interrupted = hakubev1.Outcome_OUTCOME_INTERRUPTED
	unreachable = hakubev1.Outcome_OUTCOME_UNREACHABLE
	skipped     = hakubev1.Outcome_OUTCOME_SKIPPED
)

// job is one call on the minions of a target.
type job struct {
	desk     *Desk
	id       string
	started  time.Time
	readOnly bool
	file     *file
	// ctx ends when the job is killed, or the master stops.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// ended is closed once the record is final.
	ended chan struct{}
	// killing lets one operator kill it at a time.
	killing sync.Mutex
	// recorded bounds the file.
	recorded fleet.Allowance

	mu     sync.Mutex
	record *hakubev1.JobRecord
	// open holds the minions that have no result yet, and whether the job was sent to each.
	open map[string]bool
	// changed, if anyone waits on it, is closed when an entry is added.
	changed chan struct{}
}

func (d *Desk) newJob(record *hakubev1.JobRecord, minions []string) *job {
	j := &job{
		desk: d, id: record.GetId(), started: record.GetStarted().AsTime(), readOnly: record.GetReadOnly(), record: record,
		file: &file{path: filepath.Join(d.dir, record.GetId()+suffix)}, ended: make(chan struct{}), open: make(map[string]bool, len(minions)),
	}
	j.ctx, j.cancel = context.WithCancelCause(d.ctx)
	for _, id := range minions {
		j.open[id] = false
	}
	return j
}

func (j *job) describe() *hakubev1.JobRecord {
	j.mu.Lock()
	defer j.mu.Unlock()
	return proto.CloneOf(j.record)
}

func (j *job) awaits(minion string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	_, open := j.open[minion]
	return open
}

// apply takes an entry into account. The caller holds the lock.
func (j *job) apply(entry *hakubev1.JobEntry) {
	if id := entry.GetSent(); id != "" {
		j.open[id] = true
	}
	if result := entry.GetResult(); result != nil {
		delete(j.open, result.GetMinion())
		if j.record.Outcomes == nil {
			j.record.Outcomes = map[string]uint32{}
		}
		j.record.Outcomes[result.GetResult().GetOutcome().Word()]++
	}
}

// add records an entry: durably, unless the job changes nothing.
func (j *job) add(entry *hakubev1.JobEntry) error {
	j.mu.Lock()
	j.apply(entry)
	j.addLocked(entry)
	j.mu.Unlock()
	return j.settle()
}

// amend records a change to the job itself.
func (j *job) amend(edit func(*hakubev1.JobRecord)) error {
	j.mu.Lock()
	edit(j.record)
	j.addLocked(&hakubev1.JobEntry{Record: j.record})
	j.mu.Unlock()
	if _, err := j.file.flush(); err != nil {
		return err
	}
	return j.settle()
}

func (j *job) addLocked(entry *hakubev1.JobEntry) {
	if j.file.add(entry); j.changed != nil {
		close(j.changed)
		j.changed = nil
	}
}

func (j *job) settle() error {
	if j.readOnly {
		return nil
	}
	return j.file.sync()
}

// end closes the record, unless the master is stopping.
func (j *job) end(cutShort bool) {
	defer j.file.rest()
	if j.desk.ctx.Err() != nil {
		return
	}
	err := j.amend(func(record *hakubev1.JobRecord) { record.Finished, record.CutShort = timestamppb.Now(), cutShort })
	if err != nil {
		slog.Error("a job is not on record", "job", j.id, "error", err)
	}
	j.cancel(nil)
	close(j.ended)
	j.announce("finished")
	j.desk.prune()
}

// event holds neither arguments nor returns, which may be secret.
type event struct {
	Job      string            `json:"job"`
	Function string            `json:"function"`
	Minions  uint32            `json:"minions"`
	Outcomes map[string]uint32 `json:"outcomes,omitempty"`
}

func (j *job) announce(what string) {
	record := j.describe()
	j.desk.emit("job/"+j.id+"/"+what, event{j.id, record.GetFunction(), record.GetMinions(), record.GetOutcomes()})
}
