package state

import (
	"slices"
	"sync"

	"github.com/hakube/hakube/pkg/sls"
)

// finished lists, by function, the states of a run that were not skipped and did not fail.
type finished struct {
	mu     sync.Mutex
	states map[string][]*sls.State
}

func (f *finished) add(s *step) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.states == nil {
		f.states = map[string][]*sls.State{}
	}
	f.states[s.definition.name] = append(f.states[s.definition.name], s.State)
}

// Finished returns the earlier states of this run that have that function, were not skipped and did not fail.
func (e *Env) Finished(function string) []*sls.State {
	if e.finished == nil {
		return nil
	}
	e.finished.mu.Lock()
	defer e.finished.mu.Unlock()
	return slices.Clip(e.finished.states[function])
}
