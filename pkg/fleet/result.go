package fleet

import (
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// deliver hands a result, if there is one, to whoever awaits it from this very
// minion. One that nobody wants any more is acknowledged, so that it is dropped.
func (f *Fleet) deliver(m *minion, s *session, jobID string, result *hakubev1.JobResult) {
	results := f.awaiting(m, jobID)
	if results == nil {
		if len(jobID) > maxHelloField {
			return // no job has such an id, and echoing it would take the master's memory
		}
		// Noted before asking, or a run that ends in between would miss it.
		if s.noteUnasked(jobID); !s.claimed(jobID) {
			s.acknowledge(jobID)
		}
	} else if result != nil {
		if result.GetOutcome() != hakubev1.Outcome_OUTCOME_SUCCEEDED && result.GetOutcome() != hakubev1.Outcome_OUTCOME_INTERRUPTED {
			result.Outcome = hakubev1.Outcome_OUTCOME_FAILED
		}
		if len(result.GetError()) > wirecall.MaxError {
			result.Error = strings.ToValidUTF8(result.GetError()[:wirecall.MaxError], "")
		}
		result.ProtoReflect().SetUnknown(nil)
		select {
		case results <- result:
		default: // a repeat
		}
	}
}

// Acknowledge lets a minion forget a job. The job must not be sent again.
func (f *Fleet) Acknowledge(id, jobID string) {
	if s := f.sessionOf(id); s != nil {
		s.acknowledge(jobID)
	}
}

// DropUnclaimed acknowledges the results that minions have kept only for runs
// that have since ended, as after an acknowledgement that a crash swallowed.
func (f *Fleet) DropUnclaimed() {
	sessions := map[*minion]*session{}
	f.mu.RLock()
	for _, m := range f.minions {
		if m.session != nil {
			sessions[m] = m.session
		}
	}
	f.mu.RUnlock()
	for m, s := range sessions {
		s.mu.Lock()
		unasked := slices.Collect(maps.Keys(s.unasked))
		s.mu.Unlock()
		for _, jobID := range unasked {
			f.deliver(m, s, jobID, nil)
		}
	}
}

func (s *session) noteUnasked(jobID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unasked) < maxQueued {
		s.unasked[jobID] = true
	}
}

func (s *session) acknowledge(jobID string) {
	s.mu.Lock()
	delete(s.unasked, jobID)
	if settle := s.offers[jobID]; settle != nil {
		settle()
	}
	s.mu.Unlock()
	s.send(&hakubev1.SessionResponse{Message: &hakubev1.SessionResponse_Acknowledge{Acknowledge: jobID}})
}
