package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hakube/hakube/test/hktest"
)

const tenStates = `{% set folder = pillar.out ~ '/' ~ grains.id ~ '/app' %}
{{ folder }}:
  file.directory:
    - mode: '0755'
{% for n in range(9) %}
{{ folder }}/{{ n }}.conf:
  file.managed:
    - source: salt://app.conf.jinja
    - template: jinja
    - mode: '0644'
    - context: {number: {{ n }}}
    - require:
      - file: {{ folder }}
{% endfor %}
`

// BenchmarkFleet measures one master with its embedded bus, and 500 and then 5,000 minions.
func BenchmarkFleet(b *testing.B) {
	for _, size := range []int{500, 5000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) { measureFleet(b, size).report(b) })
	}
}

// figures are by unit.
type figures map[string]float64

func (f figures) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit, figure := range f {
		b.ReportMetric(figure, unit)
	}
}

func measureFleet(b *testing.B, size int) figures {
	master := hktest.StartMaster(b)
	c, found := startCrowd(b, master, size), figures{}
	master.Write("states/app.sls", tenStates)
	master.Write("states/app.conf.jinja", "name = {{ grains.id }}\nport = {{ pillar.port + number }}\n")
	master.Write("pillar/top.sls", "base: {'*': [app]}")
	master.Write("pillar/app.sls", "out: "+c.dir+"\nport: 8000\nowner: {{ grains.id }}\n")

	measure := func(name string, rounds int, work func()) {
		first, before, minionsBefore := master.Process, master.CPU(), c.cpu()
		found[name+"-s"] = median(rounds, work).Seconds()
		if master.Process != first {
			before = 0
		}
		found[name+"-master-cpu-s"] = (master.CPU() - before).Seconds() / float64(rounds)
		found[name+"-minions-cpu-s"] = (c.cpu() - minionsBefore).Seconds() / float64(rounds)
	}
	measure("ping", 9, c.ping)
	for _, name := range []string{"apply", "again"} {
		var result hktest.Result
		measure(name, 1, func() { result = master.Must("run", "*", "state.apply", "app", "--out", "json") })
		c.checkApplied(result, name == "apply")
	}
	peak := master.Peak()
	measure("restart", 1, func() {
		master.Kill()
		master.Serve()
		c.awaitHeard(time.Time{})
	})
	c.ping()
	found["master-peak-MiB"] = max(peak, master.Peak())
	return found
}

func (c *crowd) checkApplied(result hktest.Result, changes bool) {
	good := 0
	for _, states := range hktest.JSON[map[string]map[string]struct {
		Result  bool
		Changes map[string]any
	}](result) {
		for _, state := range states {
			if state.Result && len(state.Changes) > 0 == changes {
				good++
			}
		}
	}
	last, err := os.ReadFile(filepath.Join(c.dir, "minion-7", "app", "8.conf"))
	if good != 10*c.size || err != nil || string(last) != "name = minion-7\nport = 8008\n" {
		c.t.Fatalf("%d states of %d did as they should; one file holds %q, %v", good, 10*c.size, last, err)
	}
}

func median(rounds int, work func()) time.Duration {
	times := make([]time.Duration, rounds)
	for i := range times {
		started := time.Now()
		work()
		times[i] = time.Since(started)
	}
	slices.Sort(times)
	return times[rounds/2]
}
