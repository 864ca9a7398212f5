package minion

import (
	"net"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/value"
)

// facts are the grains as last collected, which costs more than most jobs do.
type facts struct {
	// mu also keeps an older collection from replacing a newer.
	mu     sync.Mutex
	grains *value.Dict
	// collected is zero once they are known to be out of date.
	collected time.Time
	signs     string
}

// grainsWithin gives the grains, collected afresh if they are older than age. They are shared, and must not be changed.
func (l *link) grainsWithin(age time.Duration) *value.Dict {
	l.facts.mu.Lock()
	defer l.facts.mu.Unlock()
	if f := &l.facts; f.collected.IsZero() || time.Since(f.collected) >= age {
		f.collected, f.signs, f.grains = time.Now(), l.host.Signs(), l.host.Collect(l.id)
		master, _, _ := net.SplitHostPort(l.address) // masterAddress made it
		f.grains.Set("master", master)
	}
	return l.facts.grains
}

// outdateGrains has the next reader collect them.
func (l *link) outdateGrains() {
	l.facts.mu.Lock()
	defer l.facts.mu.Unlock()
	l.facts.collected = time.Time{}
}

// noticeSigns outdates the grains if a stored one, or the need of a reboot, has changed.
func (l *link) noticeSigns() {
	l.facts.mu.Lock()
	defer l.facts.mu.Unlock()
	if l.host.Signs() != l.facts.signs {
		l.facts.collected = time.Time{}
	}
}
