//go:build e2e && long && chaos

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hakube/hakube/test/chaos"
)

const (
	masterData = "/var/lib/hkmaster"
	masterDisk = "4g"
	// fillDisk shrinks the filesystem to little more than it holds, so that little is left to fill.
	fillDisk = `cd ` + masterData + `; [ "$(stat -f -c %T .)" = tmpfs ]
		mount -o remount,size=$(($(df -k --output=used . | tail -1) + 65536))k ` + masterData + `
		! cat /dev/zero >filler 2>/dev/null`
	freeDisk = `rm ` + masterData + `/filler; mount -o remount,size=` + masterDisk + ` ` + masterData
	// mostWritesWhenFull is far beyond what the database's free pages can take.
	mostWritesWhenFull = 5000
)

// inject first heals an earlier fault on the same host, but for a full disk, on which the master may die too.
func (r *recording) inject(t *testing.T, f chaos.Fault) {
	r.healWhere(t, func(other chaos.Injection) bool {
		return other.Host == f.Host && (other.Kind != chaos.FillDisk || f.Kind != chaos.KillMaster)
	})
	began := time.Now()
	peers := slices.DeleteFunc(slices.Clone(chaos.Nodes), func(host string) bool { return host == f.Host })
	switch f.Kind {
	case chaos.KillMaster:
		r.once(t, f.Host, killUnit("hkmaster"))
	case chaos.KillMinion:
		r.once(t, f.Host, killUnit("hkminion"))
	case chaos.FillDisk:
		r.once(t, f.Host, fillDisk)
		r.useUpFreePages(t)
	case chaos.Crash:
		r.MustRun(t, "crash", f.Host)
	case chaos.CutMaster:
		r.MustRun(t, "partition", f.Host, "--from", chaos.Admin)
	case chaos.CutPeers:
		r.MustRun(t, "partition", f.Host, "--from", strings.Join(peers, ","))
	case chaos.CutOff:
		r.MustRun(t, "partition", f.Host)
	}
	r.Faults = append(r.Faults, chaos.Injection{Fault: f, Began: began, From: time.Now()})
	t.Logf("%s %s", time.Now().UTC().Format(time.TimeOnly), f)
}

// killUnit keeps systemd from starting the unit again.
func killUnit(name string) string {
	return "systemctl kill --kill-whom=main --signal=KILL " + name + "; systemctl stop " + name
}

// once runs a script as soon as the host can, which may be in the midst of a reboot.
func (r *recording) once(t *testing.T, host, script string) {
	t.Helper()
	r.Await(t, host+" to run "+script, time.Minute, func() error { return r.Exec(host, "sh", "-ec", script).Err() })
}

// useUpFreePages lets a full disk tell at once, since the database has room of its own. Large tokens go first, to be quick.
func (r *recording) useUpFreePages(t *testing.T) {
	var roles []string
	for i := range 50 {
		roles = append(roles, fmt.Sprintf("ballast-%040d", i))
	}
	for _, roles := range [][]string{roles, nil} {
		var err error
		for n := 0; err == nil && n < mostWritesWhenFull; n++ {
			err = r.writeToken(t.Context(), roles...)
		}
		if err == nil || !strings.Contains(err.Error(), "no space left on device") {
			t.Fatalf("a write to the master with a full disk gave: %v", err)
		}
	}
}

func (r *recording) healWhere(t *testing.T, due func(chaos.Injection) bool) {
	for i := range r.Faults {
		f := &r.Faults[i]
		if !f.To.IsZero() || !due(*f) {
			continue
		}
		switch f.To = time.Now(); f.Kind {
		case chaos.KillMaster:
			r.once(t, f.Host, "systemctl start hkmaster")
		case chaos.KillMinion:
			r.once(t, f.Host, "systemctl start --no-block hkminion")
		case chaos.FillDisk:
			r.once(t, f.Host, freeDisk)
		case chaos.Crash:
			r.MustRun(t, "start", f.Host)
		default:
			r.MustRun(t, "heal", f.Host)
		}
		f.Healed = time.Now()
	}
}

// killForGood is no fault of the schedule's, and so excuses no failure.
func (r *recording) killForGood(t *testing.T, host string) {
	r.readJournal(host)
	r.MustRun(t, "crash", host)
	now := time.Now()
	r.Faults = append(r.Faults, chaos.Injection{Fault: chaos.Fault{Kind: chaos.Crash, Host: host}, Began: now, From: now, To: now})
	r.dead = host
}

// servicesAnswer passes over a service that is not running, as one that the run has stopped.
const servicesAnswer = `
	! systemctl is-active -q etcd || ` + etcdctl + ` endpoint health --command-timeout 2s
	! systemctl is-active -q kube-apiserver || curl -sSf -m 2 --cacert ` + pki + `ca.crt https://127.0.0.1:6444/readyz`

// awaitRecovery is the operator's look at what was mended: every minion answers, and so do the services of the masters that were hit.
func (r *recording) awaitRecovery(t *testing.T, faults []chaos.Injection) {
	alive := "* and not " + r.dead
	if r.dead == "" {
		alive = "*"
	}
	r.Await(t, "the minions", patience, func() error { return r.hk("run", alive, "test.ping", "--timeout", "2").Err() })
	for _, f := range faults {
		if r.Schedule.Work != chaos.Bootstrap && slices.Contains(masters, f.Host) && slices.Contains(r.nodes, f.Host) {
			r.once(t, f.Host, servicesAnswer)
		}
	}
}

// awaitBudgets waits out the two minutes for which Kubernetes holds a broken eviction against
// a budget. A drain's default timeout outlasts them, but the one set here does not.
func (r *recording) awaitBudgets(t *testing.T) {
	r.Await(t, "the disruption budgets", patience, func() error {
		charged := r.Run("kubectl", "get", "poddisruptionbudgets", "-A", "-o", "jsonpath={.items[*].status.disruptedPods}")
		if pods := strings.TrimSpace(charged.Stdout); pods != "" {
			return fmt.Errorf("they count as gone %s", pods)
		}
		return charged.Err()
	})
}
