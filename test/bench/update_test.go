//go:build e2e

package bench

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/hakube/hakube/test/labtest"
)

// ownStages wait for nothing but hakube's own requests and records.
var ownStages = []string{"lock", "cordon", "hand over", "check", "uncordon", "release"}

// BenchmarkUpdate times a forced update of three masters and two workers. It
// splits each node's turn into hakube's own overhead, a state run that changes
// nothing, and waiting for the node. "outside" is the run's time in no turn.
func BenchmarkUpdate(b *testing.B) {
	l := labtest.Start(b)
	converge(b, l)
	stages, outside := map[string]float64{}, 0.0
	for b.Loop() {
		var run struct {
			Seconds float64
			Steps   []struct {
				ID      string
				Changes []struct{ Changes json.RawMessage }
			}
		}
		decode(b, []byte(l.Must(b, "admin", "hkmaster", "orch", "run", "update", "--out", "json", "--pillar", `{"update": {"force": true}}`)), &run)
		outside += run.Seconds
		rebooted := 0
		for _, step := range run.Steps {
			if step.ID != "Roll the nodes" {
				continue
			}
			for _, change := range step.Changes {
				var turn struct {
					Rebooted bool
					Seconds  map[string]float64
				}
				if decode(b, change.Changes, &turn); turn.Rebooted && len(turn.Seconds) > 0 {
					rebooted++
				}
				for stage, seconds := range turn.Seconds {
					stages[stage] += seconds
					outside -= seconds
				}
			}
		}
		if rebooted != len(nodes) {
			b.Fatalf("the run has the times of %d reboots, want %d", rebooted, len(nodes))
		}
	}

	shares := map[string]float64{}
	for stage := range stages {
		stages[stage] /= float64(b.N * len(nodes))
		switch {
		case slices.Contains(ownStages, stage):
			shares["own"] += stages[stage]
		case stage == "states":
			shares["states"] += stages[stage]
		default:
			shares["waiting"] += stages[stage]
		}
	}
	for share, seconds := range shares {
		b.ReportMetric(seconds, share+"-s/node")
	}
	b.ReportMetric(outside/float64(b.N), "outside-s/op")
	b.Logf("seconds a node: %.3v", stages)
}

func decode(b *testing.B, text []byte, into any) {
	if err := json.Unmarshal(text, into); err != nil {
		b.Fatalf("%v in:\n%s", err, text)
	}
}
