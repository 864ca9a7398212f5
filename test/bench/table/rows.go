package main

import (
	"fmt"
	"strings"
)

// row has one target: atMost, in the figure's unit, or timesFaster than the peer.
type row struct {
	work string
	ours figure
	// peer is the benchmark that gives the same figure for another tool.
	peer string
	// base is a smaller size of the same benchmark. With one, the row is about the growth of the median.
	base                string
	atMost, timesFaster float64
}

func (r row) peerName() string {
	if strings.HasSuffix(r.peer, "/salt") {
		return "Salt"
	}
	return "kubeadm"
}

func (r row) target() string {
	switch {
	case r.timesFaster == 1:
		return "no slower"
	case r.timesFaster > 0:
		return fmt.Sprint(r.timesFaster, " times as fast")
	case r.base != "":
		return fmt.Sprint(r.atMost, "-fold")
	}
	return fmt.Sprint(r.atMost, " ", r.ours.measure())
}

var rows = []row{
	{work: "To five Ready nodes, programs and images in place", ours: figure{"Bootstrap/in-place", "ready-s"}, peer: "Bootstrap/kubeadm", timesFaster: 2},
	{work: "... and on to the command's end", ours: figure{"Bootstrap/in-place", "ended-s"}, peer: "Bootstrap/kubeadm", timesFaster: 2},
	{work: "To five Ready nodes, all sent from the master", ours: figure{"Bootstrap/sent", "ready-s"}, peer: "Bootstrap/kubeadm", timesFaster: 1},
	{work: "... and on to the command's end", ours: figure{"Bootstrap/sent", "ended-s"}, peer: "Bootstrap/kubeadm", timesFaster: 1},
	{work: "`orch run kubernetes` with nothing to change", ours: figure{"SecondRun", "run-s"}, atMost: 1},
	{work: "`test.ping` of 30 minion processes", ours: figure{"Ping30/hakube", "ping-ms"}, peer: "Ping30/salt", timesFaster: 50},
	{work: "One more orchestration step", ours: figure{"Step/hakube", "step-ms"}, peer: "Step/salt", timesFaster: 30},
	{work: "An idle minion", ours: figure{"Idle/hakube", "minion-MiB"}, peer: "Idle/salt", atMost: 20},
	{work: "An idle master", ours: figure{"Idle/hakube", "master-MiB"}, peer: "Idle/salt", atMost: 60},
	{work: "5,000 minions: `test.ping`", ours: figure{"Fleet/5000", "ping-s"}, atMost: 1},
	{work: "5,000 minions: ten states", ours: figure{"Fleet/5000", "apply-s"}, atMost: 15},
	{work: "5,000 minions: all back after a restart", ours: figure{"Fleet/5000", "restart-s"}, atMost: 30},
	{work: "5,000 minions: the master's peak memory", ours: figure{"Fleet/5000", "master-peak-MiB"}, atMost: 1536},
	{work: "From 500 to 5,000: `test.ping`", ours: figure{"Fleet/5000", "ping-s"}, base: "Fleet/500", atMost: 12},
	{work: "From 500 to 5,000: ten states", ours: figure{"Fleet/5000", "apply-s"}, base: "Fleet/500", atMost: 12},
	{work: "From 500 to 5,000: all back", ours: figure{"Fleet/5000", "restart-s"}, base: "Fleet/500", atMost: 12},
	{work: "From 500 to 5,000: memory", ours: figure{"Fleet/5000", "master-peak-MiB"}, base: "Fleet/500", atMost: 12},
}
