// Package pace limits how often, and how many at once, each of many callers may do a thing.
package pace

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Rate gives each key Burst turns, and one more at Every. It forgets keys that
// have been quiet, and is safe for concurrent use.
type Rate struct {
	Every time.Duration
	Burst int

	mu    sync.Mutex
	keys  map[string]*rate.Limiter
	swept time.Time
}

// Allow takes a turn, if the key has one left.
func (r *Rate) Allow(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if now.Sub(r.swept) > time.Minute {
		busy := map[string]*rate.Limiter{}
		for key, limiter := range r.keys {
			if limiter.TokensAt(now) < float64(r.Burst) {
				busy[key] = limiter
			}
		}
		r.keys, r.swept = busy, now
	}
	if r.keys[key] == nil {
		r.keys[key] = rate.NewLimiter(rate.Every(r.Every), r.Burst)
	}
	return r.keys[key].AllowN(now, 1)
}

// Places gives each key at most Each places at once. It is safe for concurrent use.
type Places struct {
	Each int

	mu    sync.Mutex
	taken map[string]int
}

// Take gives a place, if the key has one free. Calling leave again does nothing.
func (p *Places) Take(key string) (leave func(), ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.taken[key] >= p.Each {
		return nil, false
	}
	if p.taken == nil {
		p.taken = map[string]int{}
	}
	p.taken[key]++
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.taken[key]--; p.taken[key] == 0 {
			delete(p.taken, key)
		}
	}), true
}
