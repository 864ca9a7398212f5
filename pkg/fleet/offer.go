package fleet

import (
	"context"
	"time"

	"github.com/hakube/hakube/pkg/internal/pace"
	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// smallResult is the size up to which a result comes unasked. A larger one waits on
// its minion until there is room, so that a whole fleet's are never in memory at once.
const smallResult = 32 << 10

// NewIntake makes the room for large results that all sessions share.
func NewIntake() *pace.Room { return pace.NewRoom(64<<20, 10*time.Second) }

// takeOffer asks for a result when there is room, which is then held until the result is acknowledged.
func (f *Fleet) takeOffer(m *minion, s *session, offer *hakubev1.Offer) {
	jobID := offer.GetJobId()
	if f.awaiting(m, jobID) == nil {
		f.deliver(m, s, jobID, nil)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.offers[jobID] != nil {
		return
	}
	ctx, settle := context.WithCancel(s.ctx)
	s.offers[jobID] = settle
	go func() {
		s.lendRoom(ctx, jobID, min(int64(offer.GetSize()), wirecall.MaxMessage))
		s.mu.Lock()
		defer s.mu.Unlock()
		settle()
		delete(s.offers, jobID)
	}()
}

// lendRoom serves one offer of a session at a time, so that no minion can take all the room.
func (s *session) lendRoom(ctx context.Context, jobID string, size int64) {
	select {
	case s.offering <- struct{}{}:
		defer func() { <-s.offering }()
	case <-ctx.Done():
		return
	}
	over, giveBack, err := s.intake.Borrow(ctx, size)
	if err != nil {
		return
	}
	defer giveBack()
	s.send(&hakubev1.SessionResponse{Message: &hakubev1.SessionResponse_SendResult{SendResult: jobID}})
	select {
	case <-over:
	case <-ctx.Done():
	}
}
