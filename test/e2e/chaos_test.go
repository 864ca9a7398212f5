//go:build e2e && long && chaos

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hakube/hakube/test/chaos"
	"github.com/hakube/hakube/test/labtest"
)

// chaosPillar has short deadlines, so that a run soon gives up on a lasting fault.
const chaosPillar = `
reboot: {timeout: 40s}
update: {timeout: 40s, drain: {timeout: 40s}, hooks: {pre_reboot: [count]}}
`

const hookLog = "/var/log/hooks"

// TestChaos carries out the schedules that HK_CHAOS_SEED and HK_CHAOS_SCHEDULES name. See docs/faults.md.
func TestChaos(t *testing.T) {
	first, count := numberIn(t, "HK_CHAOS_SEED", "1"), numberIn(t, "HK_CHAOS_SCHEDULES", "30")
	var lines []string
	for seed := first; seed < first+count; {
		// A lab serves up to a removal, or a failure.
		var schedules []chaos.Schedule
		for next := seed; next < first+count && (next == seed || next%3 != 1); next++ {
			schedules = append(schedules, chaos.Draw(next))
		}
		from := seed
		t.Run(fmt.Sprint("lab ", from), func(t *testing.T) {
			c := startChaosLab(t, schedules)
			for _, s := range schedules {
				began, attempts := time.Now(), 0
				passed := t.Run(fmt.Sprint("seed ", s.Seed), func(t *testing.T) { c.carryOut(t, s, &attempts) })
				line := fmt.Sprintf("%s %3.0fs, %d attempts, %s", map[bool]string{true: "ok  ", false: "FAIL"}[passed], time.Since(began).Seconds(), attempts, s)
				if !passed {
					line += fmt.Sprintf("\n     replay it with: make chaos SEED=%d SCHEDULES=1; or after what this lab had been through: SEED=%d SCHEDULES=%d", s.Seed, from, s.Seed-from+1)
				}
				fmt.Println(line)
				if seed, lines = s.Seed+1, append(lines, line); !passed {
					return
				}
			}
		})
		if seed == from {
			t.Fatalf("no lab came up for the seed %d", seed)
		}
	}
	t.Log("\n" + strings.Join(lines, "\n"))
}

func numberIn(t *testing.T, variable, otherwise string) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv(variable), otherwise), 10, 63)
	if err != nil || n == 0 {
		t.Fatalf("%s must be a number from 1 on", variable)
	}
	return n
}

// startChaosLab gives the master a filesystem of its own, in memory, which a fault may fill.
func startChaosLab(t *testing.T, schedules []chaos.Schedule) cluster {
	version := newKubernetes
	if slices.ContainsFunc(schedules, func(s chaos.Schedule) bool { return s.Work == chaos.Upgrade }) {
		version = oldKubernetes
	}
	c := startCluster(t, strings.Join(chaos.Nodes, " "), "--workers", "1", "--kubernetes", version)
	t.Log("the lab is in", c.Dir)
	c.setPillar(t, chaosPillar)
	c.writeHook(t, "count", "echo ran >>"+hookLog+"; sleep 0.5")
	c.Sh(t, "admin", `systemctl stop hkmaster; cp -a `+masterData+` /root/data
		mount -t tmpfs -o mode=700,size=`+masterDisk+` tmpfs `+masterData+`; cp -a /root/data/. `+masterData+`; systemctl start hkmaster`)
	c.awaitMinions(t)
	if schedules[0].Work != chaos.Bootstrap {
		c.converge(t)
	}
	return c
}

// carryOut does a schedule's work through its faults, judges the history, and wants a cluster with nothing left to mend.
func (c cluster) carryOut(t *testing.T, s chaos.Schedule, attempts *int) {
	r := c.startRecording(t, s)
	defer func() {
		if *attempts = len(r.Attempts); t.Failed() {
			r.keepEvidence(t)
		}
	}()
	var command []string
	stay := slices.DeleteFunc(slices.Clone(chaos.Nodes), func(host string) bool { return slices.Contains(s.Targets, host) })
	switch s.Work {
	case chaos.Bootstrap:
		command = []string{"orch", "run", "kubernetes"}
	case chaos.Reboots:
		command = []string{"orch", "run", "update", "--pillar", fmt.Sprintf(`{"update": {"force": true, "target": "L@%s"}}`, strings.Join(s.Targets, ","))}
	case chaos.Upgrade:
		c.Must(t, "admin", "sed", "-i", "s/"+oldKubernetes+"/"+newKubernetes+"/", "/srv/hakube/pillar/lab.sls")
		command = []string{"orch", "run", "update"}
	case chaos.Removal:
		command, r.nodes = []string{"node", "remove", s.Targets[0]}, stay
	case chaos.DeadRemoval:
		r.killForGood(t, s.Targets[0])
		command, r.nodes = []string{"node", "remove", s.Targets[0], "--force"}, stay
	}
	r.work(t, command)
	if last := r.Attempts[len(r.Attempts)-1]; !last.Succeeded {
		t.Fatalf("after healing, %q does not finish: %s", last.Command, last.Error)
	}
	r.awaitCatchUp(t)
	r.awaitHealth(t)
	r.finishRecording(t)
	for _, breach := range r.Judge() {
		t.Error(breach)
	}
	r.wantInService(t)
	r.wantMembers(t, r.nodes[:len(masters)]...)
	r.wantConverged(t)
	if s.Work == chaos.Upgrade {
		r.wantVersion(t, newKubernetes)
	}
}

// TestChaosLabCutsOnlyWhatItIsTold checks the partitions that the schedules count on.
func TestChaosLabCutsOnlyWhatItIsTold(t *testing.T) {
	c := cluster{Lab: labtest.Start(t, "--bare", "--masters", "0", "--workers", "2")}
	reached := func() string {
		return c.Sh(t, "w1", "for host in 10 12; do ping -c1 -w2 10.77.0.$host >/dev/null && printf '%s ' $host; done; true")
	}
	c.MustRun(t, "partition", "w1", "--from", "admin")
	wantSame(t, "whom w1 reaches", "12", reached())
	c.MustRun(t, "partition", "w1", "--from", "w2")
	c.Reboot(t, "w1")
	wantSame(t, "whom w1 reaches after a reboot", "10", reached())
	c.MustRun(t, "heal", "w1")
	wantSame(t, "whom w1 reaches at last", "10 12", reached())
	wantSame(t, "the exit status for an unknown host", 2, c.Run("partition", "w1", "--from", "nobody").Status)
}
