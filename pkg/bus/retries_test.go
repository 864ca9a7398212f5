package bus

import (
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

func TestAFleetReturnsMoreThinlyAfterEachFailure(t *testing.T) {
	servers, fleet := make([]nats.Server, 3), make([]retries, 1000)
	attempt := func(server int, spread time.Duration) {
		t.Helper()
		pauses := make([]time.Duration, len(fleet))
		for i := range fleet {
			var chosen *nats.Server
			if chosen, pauses[i] = fleet[i].next(servers, nats.ServerInfo{}); chosen != &servers[server] {
				t.Fatalf("it is the turn of server %d", server)
			}
		}
		first, last := slices.Min(pauses), slices.Max(pauses)
		if first < time.Second || last > time.Second+spread || last-first < spread*3/4 {
			t.Fatalf("pauses from %s to %s, for a spread of %s", first, last, spread)
		}
	}
	for i, seconds := range []int{4, 8, 16, 32, 32} {
		attempt((i+1)%3, time.Duration(seconds)*time.Second)
	}
	for i := range fleet {
		fleet[i].reset()
	}
	attempt(0, 4*time.Second)
}
