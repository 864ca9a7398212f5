package state

import (
	"fmt"
	"time"

	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

type status int

const (
	succeeded status = iota
	failed
	// wouldRun is the status, in test mode, of a state that is not yet right.
	wouldRun
)

// result is what became of one state.
type result struct {
	status  status
	comment string
	changes *value.Dict
	// reacted says that the state did all that a trigger asks of it.
	reacted bool
	// skipped says that a guard or a requisite found no need for the state.
	skipped bool
	started time.Time
	took    time.Duration
}

func (r *result) timed(started time.Time) *result {
	r.started, r.took = started, time.Since(started)
	return r
}

func failure(err error) *result     { return &result{status: failed, comment: err.Error()} }
func skipped(reason string) *result { return &result{comment: reason, skipped: true} }

// changed reports whether the state triggers those that watch it.
func (r *result) changed() bool {
	return r.status == wouldRun || (r.status == succeeded && r.changes.Len() > 0)
}

// ledger collects results in Salt's shape, with secrets masked.
type ledger struct {
	redactor *pillar.Redactor
	entries  *value.Dict
	failed   bool
}

func (l *ledger) add(state *sls.State, r *result) {
	var outcome value.Value
	if r.status != wouldRun {
		outcome = r.status == succeeded
	}
	l.failed = l.failed || r.status == failed

	var changes value.Value = value.NewDict()
	if r.changes.Len() > 0 {
		changes = l.redactor.Value(r.changes)
	}
	// A key is masked part by part, so that it keeps its shape. Two that differed only in a secret must stay two.
	masked := *state
	masked.ID, masked.Name = l.redactor.Text(state.ID), l.redactor.Text(state.Name)
	if _, taken := l.entries.Get(masked.Key()); taken {
		masked.Name = fmt.Sprintf("%s (%d)", masked.Name, l.entries.Len())
	}
	l.entries.Set(masked.Key(), Dict(
		"name", masked.Name,
		"result", outcome,
		"changes", changes,
		"comment", l.redactor.Text(r.comment),
		"__id__", masked.ID,
		"__sls__", state.SLS,
		"__run_num__", l.entries.Len(),
		"start_time", r.started.Format("15:04:05.000000"),
		"duration", float64(r.took.Microseconds())/1000,
	))
}
