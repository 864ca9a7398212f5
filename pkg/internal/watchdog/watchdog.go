// Package watchdog tells systemd that a daemon is ready, and then that it is not deadlocked.
package watchdog

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

// beatsPerPeriod lets a loaded machine miss all but one.
const beatsPerPeriod = 10

// Dog does nothing in a process that systemd did not start.
type Dog struct {
	log *slog.Logger
	// period is WatchdogSec, or zero.
	period time.Duration
	send   func(state string) error
	onDisk func() bool
	probe  atomic.Pointer[func()]
}

type dogKey struct{}

// Claim takes systemd's variables out of the environment, so that no command that the
// daemon runs can speak for it, or believes itself watched. The context is for Guard.
func Claim(ctx context.Context, log *slog.Logger) (context.Context, *Dog) {
	d, socket := &Dog{log: log, onDisk: waitsForDisk}, os.Getenv("NOTIFY_SOCKET")
	period, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		log.Warn("systemd's watchdog is not fed", "error", err)
	}
	for _, name := range []string{"NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID"} {
		_ = os.Unsetenv(name) // fails only for a malformed name
	}
	if socket != "" {
		d.period, d.send = period, func(state string) error { return notify(socket, state) }
	}
	return context.WithValue(ctx, dogKey{}, d), d
}

// Guard has the watchdog of ctx, if there is one, fed only while probe returns. probe
// takes and frees locks, and must wait for no peer.
func Guard(ctx context.Context, probe func()) {
	if d, ok := ctx.Value(dogKey{}).(*Dog); ok {
		d.probe.Store(&probe)
	}
}

// Ready says that the daemon is up, and feeds the watchdog from then on, until ctx ends.
func (d *Dog) Ready(ctx context.Context) {
	if d.send == nil {
		return
	}
	if err := d.send(daemon.SdNotifyReady); err != nil {
		d.log.Warn("cannot notify systemd", "error", err)
	}
	if d.period > 0 {
		go d.feed(ctx)
	}
}

// feed never logs, since a journal that is stuck would then get the daemon killed.
func (d *Dog) feed(ctx context.Context) {
	beat := time.NewTicker(max(d.period/beatsPerPeriod, time.Millisecond))
	defer beat.Stop()
	for returned := d.startProbe(); ; {
		select {
		case <-ctx.Done():
			return
		case <-beat.C:
		}
		select {
		case <-returned:
			returned = d.startProbe()
		default:
			// A restart would not mend a lock that is held across a slow write.
			if !d.onDisk() {
				continue
			}
		}
		_ = d.send(daemon.SdNotifyWatchdog) // the next beat tries again
	}
}

func (d *Dog) startProbe() (returned chan struct{}) {
	returned = make(chan struct{})
	go func() {
		defer close(returned)
		if probe := d.probe.Load(); probe != nil {
			(*probe)()
		}
	}()
	return returned
}

// waitsForDisk tells whether a thread of this process is in uninterruptible sleep.
func waitsForDisk() bool {
	threads, _ := filepath.Glob("/proc/self/task/*/status") // the pattern is sound
	for _, path := range threads {
		if status, _ := os.ReadFile(path); bytes.Contains(status, []byte("\nState:\tD")) {
			return true
		}
	}
	return false
}

// notify does not use go-systemd's, which wants the socket's name in the environment.
func notify(socket, state string) error {
	conn, err := net.Dial("unixgram", socket)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	_, err = conn.Write([]byte(state))
	return err
}
