package fleet

import (
	"context"
	"log/slog"
	"time"

	"github.com/hakube/hakube/pkg/bus"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// Anyone can apply, so only small grains are kept. An accepted minion reports them again.
	maxPendingGrains = 16 << 10
	maxPendingValues = 1000
	// pendingAge is how long an application stays once its minion has stopped asking.
	pendingAge = 24 * time.Hour
)

// Apply is Enrol, with the limits on what a caller with no token can make the master keep.
func (f *Fleet) Apply(request *hakubev1.EnrolRequest) (*hakubev1.EnrolResponse, error) {
	if given := request.GetGrainsJson(); request.GetToken() == "" && len(given) <= bus.MaxPayload && !smallGrains(given) {
		request.GrainsJson = nil
	}
	response, err := f.Enrol(request)
	if response.GetPending() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if m := f.minions[request.GetId()]; m != nil && m.session == nil {
			m.left = time.Now()
		}
	}
	return response, err
}

// smallGrains leaves it to Enrol to refuse those that are malformed.
func smallGrains(data []byte) bool {
	if len(data) > maxPendingGrains {
		return false
	}
	grains, err := parseGrains(data)
	if err != nil {
		return true
	}
	values, _ := measure(grains)
	return values <= maxPendingValues
}

// ExpireApplications forgets pending minions that no longer ask, until ctx ends.
func (f *Fleet) ExpireApplications(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Hour):
		}
		err := f.update(func(c *change) error {
			for id, m := range f.minions {
				if m.record.GetState() == pending && min(time.Since(m.left), time.Since(m.record.GetFirstSeen().AsTime())) > pendingAge {
					setEntry(c, f.minions, id, nil, store.Delete(store.Minions, id))
				}
			}
			return nil
		})
		if err != nil && ctx.Err() == nil {
			slog.Warn("cannot forget old applications", "error", err)
		}
	}
}
