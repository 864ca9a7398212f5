package minion

import (
	"context"
	"sync"

	"github.com/hakube/hakube/pkg/internal/watchdog"
)

// submitToWatchdog has systemd restart a minion that can take no more jobs. It must be
// called once the jobs are open. Neither lock is held while the master is waited for.
func (m *minion) submitToWatchdog(ctx context.Context) {
	watchdog.Guard(ctx, func() {
		for _, lock := range []sync.Locker{&m.mu, &m.jobs.mu} {
			lock.Lock()
			lock.Unlock() //nolint:staticcheck // having had it is the point
		}
	})
}
