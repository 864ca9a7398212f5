package job

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// returnPatience is how long minions have to find a master that has restarted.
const returnPatience = 30 * time.Second

var errRestarted = errors.New("the master stopped before this minion's turn")

// load reads the folder. A record that is damaged costs only itself.
func (d *Desk) load() error {
	entries, err := os.ReadDir(d.dir)
	for _, entry := range entries {
		id, ours := strings.CutSuffix(entry.Name(), suffix)
		info, err := entry.Info()
		if !ours || err != nil {
			continue
		}
		f := &file{path: filepath.Join(d.dir, entry.Name()), written: info.Size()}
		if j, err := d.loadJob(id, f); err == nil {
			d.jobs[id] = j
		} else if slog.Warn("the record of a job cannot be read", "job", id, "error", err); errors.Is(err, errTorn) {
			_ = f.discard(err) // or else the next start does
		}
	}
	return err
}

func (d *Desk) loadJob(id string, f *file) (j *job, err error) {
	if record := f.last().GetRecord(); record.GetFinished() != nil && record.GetId() == id {
		j = d.newJob(record, nil)
	} else if j, err = d.replay(id, f); err != nil {
		return nil, err
	}
	if j.file = f; j.record.GetFinished() != nil {
		j.cancel(nil)
		close(j.ended)
	}
	return j, nil
}

// replay reads a whole file, and cuts off what a crash left of its last entry.
func (d *Desk) replay(id string, f *file) (j *job, err error) {
	f.written, err = f.read(0, f.written, func(entry *hakubev1.JobEntry) error {
		switch record := entry.GetRecord(); {
		case j == nil && record.GetId() != id:
			return errTorn
		case j == nil:
			j = d.newJob(record, entry.GetMinions())
		case record != nil:
			j.record = record
		}
		j.apply(entry)
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, errTorn):
		return nil, err
	case j == nil:
		return nil, errTorn
	}
	return j, os.Truncate(f.path, f.written)
}

// recover ends a job that the last master left unfinished. It collects the results
// of the minions that were at work. It starts no more: the arguments were never stored.
func (j *job) recover() {
	now := j.snapshot()
	if now.record.GetKilled() {
		j.cancel(errKilled)
	}
	standing, v := now.standing(), j.desk.library.Now()
	if j.readOnly { // its minions keep no result, and its file may lack the latest entries
		for id := range now.open {
			j.keep(id, &hakubev1.JobResult{Outcome: interrupted, Error: "the master stopped before the result was recorded"}, false)
		}
		j.end(len(now.open) > 0)
		return
	}
	for _, id := range standing.GetQueued() {
		j.keep(id, notStarted(errRestarted), false)
	}
	fleet.Batch{}.Each(standing.GetRunning(), func(id string) bool {
		if result := j.recall(id, now.record.GetTimeout().AsDuration()); j.desk.ctx.Err() == nil {
			kept := redact(result, now.record.GetFunction(), &secrets{view: v, minion: id})
			if hadKeywordValues(now.record) {
				withholdAll(kept)
			}
			j.keep(id, kept, true)
		}
		return true
	})
	j.end(j.describe().GetOutcomes()[skipped.Word()] > 0)
}

func (j *job) recall(id string, timeout time.Duration) *hakubev1.JobResult {
	recall := &hakubev1.Job{Id: j.id, Recall: true, Timeout: durationpb.New(max(timeout, returnPatience))}
	result, err := j.desk.fleet.Run(j.ctx, id, recall, fleet.Delivery{Patience: returnPatience})
	if err != nil {
		return j.stopOn(id)
	}
	if result.GetOutcome() == unreachable {
		result.Error = "the master restarted during the job, which may or may not have run: " + result.GetError()
	}
	return result
}
