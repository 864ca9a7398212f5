package bus

import (
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	leastPause   = time.Second
	firstSpread  = 4 * time.Second
	widestSpread = 32 * time.Second
)

// retries try one server after another, at random within a spread that doubles with each failure.
// NATS by itself goes straight to the next server, so all the clients of one that died would call on the
// master at once. An answer that takes over 2 s is wasted: the server's first ping then ends the attempt.
type retries struct {
	turn   int
	spread atomic.Int64
}

func (r *retries) next(servers []nats.Server, _ nats.ServerInfo) (*nats.Server, time.Duration) {
	spread := min(max(2*time.Duration(r.spread.Load()), firstSpread), widestSpread)
	r.spread.Store(int64(spread))
	r.turn++
	return &servers[r.turn%len(servers)], leastPause + rand.N(spread)
}

// reset may be called while next is.
func (r *retries) reset() { r.spread.Store(0) }
