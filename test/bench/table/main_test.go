package main

import (
	"strings"
	"testing"
)

func TestTheTableGivesMediansRangesAndVerdicts(t *testing.T) {
	found, err := read(strings.NewReader(`goos: linux
BenchmarkBootstrap/kubeadm-2    1  50 ready-s
BenchmarkBootstrap/in-place-2   1  30 ready-s
BenchmarkBootstrap/in-place-2   1  20 ready-s
BenchmarkBootstrap/in-place-2   1  24 ready-s
BenchmarkFleet/500-2            1  0.125 ping-s
BenchmarkFleet/5000-2           1  1.25 ping-s  9 apply-s
BenchmarkPing30/hakube-2        1  40 ping-ms
`))
	if err != nil {
		t.Fatal(err)
	}
	table := found.table(rows)
	for _, line := range []string{
		"in place | 24 s (20 to 30) | kubeadm 50 s (one run): 2.08 times ours | 2 times as fast | yes |",
		"processes | 40 ms (one run) | Salt not run | 50 times as fast | unknown |",
		"minions: `test.ping` | 1.25 s (one run) |  | 1 s | no |",
		"5,000: `test.ping` | 10-fold, from 0.125 s (one run) |  | 12-fold | yes |",
		"5,000: ten states | not run |  | 12-fold | unknown |",
	} {
		if !strings.Contains(table, line) {
			t.Errorf("no %q in\n%s", line, table)
		}
	}
}
