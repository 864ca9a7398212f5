package fleet

import (
	"fmt"
	"sync"
)

// maxReturns is how much of its large returns one job may have kept.
const maxReturns = 256 << 20

// LeftOut stands, as JSON, for a return that was too much.
func LeftOut(size int) []byte {
	return fmt.Appendf(nil, `"<left out: these %d bytes would take the job's returns over %d MiB; ask fewer minions, or for less>"`, size, maxReturns>>20)
}

// Allowance bounds the sum of what the minions of one job return. Small returns always
// fit, so no minion's verdict is crowded out. The zero value is ready, and safe for concurrent use.
type Allowance struct {
	mu   sync.Mutex
	used int
}

// Take tells whether there is room for a return, and counts it if so.
func (a *Allowance) Take(size int) bool {
	if size <= smallResult {
		return true
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.used+size > maxReturns {
		return false
	}
	a.used += size
	return true
}

// Free undoes Take, for a return that is no longer held.
func (a *Allowance) Free(size int) {
	if size > smallResult {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.used -= size
	}
}
