package pace

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// Room is lent in the order in which it is asked for, and only for a term, so
// that a borrower who stalls holds up no one for long. It is safe for concurrent use.
type Room struct {
	free *semaphore.Weighted
	size int64
	term time.Duration
}

// NewRoom makes room for size units.
func NewRoom(size int64, term time.Duration) *Room {
	return &Room{semaphore.NewWeighted(size), size, term}
}

// Borrow waits for n units, or for the whole room if that is less. They go back when
// giveBack is called or the term is over, and over is then closed.
func (r *Room) Borrow(ctx context.Context, n int64) (over <-chan struct{}, giveBack func(), err error) {
	n = min(n, r.size)
	if r.free.Acquire(ctx, n) != nil {
		return nil, nil, context.Cause(ctx)
	}
	ended := make(chan struct{})
	end := sync.OnceFunc(func() {
		close(ended)
		r.free.Release(n)
	})
	timer := time.AfterFunc(r.term, end)
	return ended, func() {
		timer.Stop()
		end()
	}, nil
}
