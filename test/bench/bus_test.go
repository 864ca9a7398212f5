package bench

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hakube/hakube/test/hktest"
)

// BenchmarkExternalBus runs 10,000 minions on three nats-server processes, and kills the one that the
// master uses in the midst of a job. It fails if a job is lost, or if any minion is ever shown as disconnected.
func BenchmarkExternalBus(b *testing.B) {
	const size = 10_000
	master := hktest.StartMaster(b)
	servers := master.MoveBus(3)
	started := time.Now()
	c := startCrowd(b, master, size)
	found := figures{"enrol-s": time.Since(started).Seconds(), "ping-s": median(5, c.ping).Seconds()}

	events := master.Start("events", "minion/*/*connected")
	events.AwaitLog("following events")
	job := strings.TrimSpace(master.Must("run", "*", "grains.setval", "mark", "set", "--async").Stdout)
	var victim *hktest.BusServer
	for _, s := range servers {
		if strings.Contains(master.Log(), "server=tls://"+s.Address) {
			victim = s
		}
	}
	found["server-peak-MiB"] = victim.Peak()
	victim.Kill()
	killed := time.Now()
	found["ping-meanwhile-s"] = median(1, c.ping).Seconds()
	master.Must("job", "show", "--wait", job)
	c.awaitHeard(killed)
	found["all-heard-s"] = time.Since(killed).Seconds()
	// Some of these reports went to the dead server, and must have been made again.
	hktest.Await(b, "every minion's new grain", func() error {
		return hktest.Contains(master.Run("run", "not G@mark:set", "test.ping").Text(), "no minion matches")
	})
	found["all-grains-s"] = time.Since(killed).Seconds()
	c.ping()
	events.Signal(syscall.SIGINT)
	if lost := events.Wait().Stdout; lost != "" {
		b.Fatalf("sessions came or went:\n%.1000s", lost)
	}
	found["master-peak-MiB"] = master.Peak()
	found.report(b)
}
