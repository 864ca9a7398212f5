package watchdog

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyADeadlockStarvesTheWatchdog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const period = time.Minute
		var beats atomic.Int32
		var locked, onDisk atomic.Bool
		d := &Dog{period: period, onDisk: onDisk.Load, send: func(state string) error {
			if state == "WATCHDOG=1" {
				beats.Add(1)
			}
			return nil
		}}
		ctx, freed := context.WithValue(t.Context(), dogKey{}, d), make(chan struct{})
		fed := func(when string, want bool) {
			t.Helper()
			time.Sleep(period / 2)
			beats.Store(0)
			if time.Sleep(period); (beats.Load() > 0) != want {
				t.Errorf("%s there were %d beats in a period", when, beats.Load())
			}
		}
		d.Ready(ctx)
		fed("with nothing to guard yet", true)
		Guard(ctx, func() {
			if locked.Load() {
				<-freed
			}
		})
		fed("with the lock free", true)
		locked.Store(true)
		fed("with the lock held", false)
		onDisk.Store(true)
		fed("with the lock held across a slow write", true)
		onDisk.Store(false)
		close(freed)
		fed("with the lock free again", true)
	})
}
