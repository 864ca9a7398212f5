package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hakube/hakube/test/hktest"
)

// rival is hakube or Salt, with a process for each minion, and all of them answering.
type rival struct {
	master  *hktest.Process
	minions []*hktest.Process
	// states is its file root.
	states string
	// These are whole commands, which print JSON.
	ping        func() hktest.Result
	orchestrate func(name string) hktest.Result
}

func startHakube(b *testing.B, size int) rival {
	m := hktest.StartMaster(b)
	r := rival{
		master: m.Process, states: m.Path("states"),
		ping:        func() hktest.Result { return m.Run("run", "*", "test.ping", "--out", "json") },
		orchestrate: func(name string) hktest.Result { return m.Run("orch", "run", name, "--out", "json") },
	}
	ids := make([]string, size)
	for i := range ids {
		ids[i] = fmt.Sprint("minion-", i)
	}
	for _, n := range m.Enrol(ids...) {
		r.minions = append(r.minions, n.Process)
	}
	r.ping().Exits(0)
	return r
}

// besideSalt takes the same figures of each, one after the other, and gives Salt's also over hakube's.
func besideSalt(b *testing.B, size int, measure func(*testing.B, rival) figures) {
	var ours figures
	b.Run("hakube", func(b *testing.B) {
		ours = measure(b, startHakube(b, size))
		ours.report(b)
	})
	b.Run("salt", func(b *testing.B) {
		if !haveSalt(b) {
			b.SkipNow()
		}
		theirs := measure(b, startSalt(b, size))
		theirs.report(b)
		for unit, figure := range ours {
			b.ReportMetric(theirs[unit]/figure, unit+"-salt/hakube")
		}
	})
}

// BenchmarkPing30 times the whole command that pings 30 minion processes.
func BenchmarkPing30(b *testing.B) {
	const size = 30
	besideSalt(b, size, func(b *testing.B, r rival) figures {
		return figures{"ping-ms": 1000 * median(15, func() {
			if answers := hktest.JSON[map[string]bool](r.ping().Exits(0)); len(answers) != size {
				b.Fatalf("%d minions answered", len(answers))
			}
		}).Seconds()}
	})
}

// BenchmarkStep gives the cost of one more step, from whole commands that run a chain of 1 and of 41. Each step pings one minion.
func BenchmarkStep(b *testing.B) {
	const more = 40
	besideSalt(b, 1, func(b *testing.B, r rival) figures {
		hktest.Check(b, os.MkdirAll(filepath.Join(r.states, "orch"), 0o755))
		chain := func(steps int) time.Duration {
			name := fmt.Sprint("chain", steps)
			hktest.Check(b, os.WriteFile(filepath.Join(r.states, "orch", name+".sls"), []byte(chainOf(steps)), 0o644))
			return median(5, func() { r.orchestrate(name).Exits(0, fmt.Sprintf(`"step%d"`, steps-1)) })
		}
		return figures{"step-ms": 1000 * (chain(1+more) - chain(1)).Seconds() / more}
	})
}

func chainOf(steps int) string {
	var text strings.Builder
	for i := range steps {
		fmt.Fprintf(&text, "step%d:\n  salt.function:\n    - name: test.ping\n    - tgt: '*'\n", i)
		if i > 0 {
			fmt.Fprintf(&text, "    - require:\n      - salt: step%d\n", i-1)
		}
	}
	return text.String()
}

// BenchmarkIdle gives the PSS of a master and its only minion, which so shares its program
// with no other. It does so once they have answered a ping, and again two heartbeats later.
func BenchmarkIdle(b *testing.B) {
	besideSalt(b, 1, func(_ *testing.B, r rival) figures {
		found := figures{"master-at-once-MiB": r.master.PSS(), "minion-at-once-MiB": r.minions[0].PSS()}
		time.Sleep(31 * time.Second)
		found["master-MiB"], found["minion-MiB"] = r.master.PSS(), r.minions[0].PSS()
		return found
	})
}
