//go:build e2e

package e2e

import (
	"fmt"
	"testing"
)

const (
	runningMinion = "sha256sum </proc/$(systemctl show -P MainPID hkminion)/exe"
	// hangingMinion heeds neither the master nor TERM.
	hangingMinion = `printf '#!/bin/sh\ntrap "" TERM\nexec sleep 999\n'`
)

// storeMinion stores what a command prints as a version of hkminion, and gives its digest as sha256sum prints it.
func (c cluster) storeMinion(t *testing.T, version, command string) string {
	t.Helper()
	return c.Sh(t, "admin", "("+command+") >/root/next; hkmaster artifact add hkminion "+version+" /root/next >&2; sha256sum </root/next")
}

func updateMinions(version, timeout string, more ...string) []string {
	pillar := fmt.Sprintf(`{"update_minions": {"version": %q, "timeout": %q, "batch": 2}}`, version, timeout)
	return append([]string{"run", "update-minions", "--pillar", pillar}, more...)
}

func (c cluster) wantMinions(t *testing.T, digest string) {
	t.Helper()
	for _, host := range c.nodes {
		wantLabOutput(t, c.Lab, host, map[string]string{
			runningMinion: digest,
			"find /usr/bin /usr/local/bin /opt /etc/systemd -name '.hkminion*' -o -name 'hkminion-guard*'": "",
		})
	}
}

func (c cluster) checkMinionUpdate(t *testing.T) {
	wantSame(t, "changes with nothing new", 0, c.orch(t, 0, "run", "update-minions").Changed)
	old, daemons := c.Sh(t, "m1", runningMinion), c.processes(t, c.nodes...)
	good := c.storeMinion(t, "2.0", "cat /usr/local/bin/hkminion; echo 2")
	wantSame(t, "changes in a test", 3, c.orch(t, 0, updateMinions("2.0", "1m", "--test")...).Changed)
	c.wantMinions(t, old)

	// The master dies before the canary has restarted, and stays away until that has given up on it.
	c.WriteFile(t, "m1", "/run/systemd/system/hkminion.service.d/hold.conf", "[Service]\nExecStartPre=sh -c 'until [ -e /run/go ]; do sleep .1; done'\n")
	c.orch(t, 0, updateMinions("2.0", "10s", "--detach")...)
	c.Await(t, "the canary to stop", patience, func() error {
		return c.Exec("m1", "sh", "-c", "systemctl show -P SubState hkminion | grep start-pre").Err()
	})
	c.Sh(t, "admin", "systemctl kill --signal KILL hkmaster; systemctl stop hkmaster")
	c.Sh(t, "m1", "touch /run/go")
	c.Await(t, "the canary to go back", patience, func() error {
		return c.Exec("m1", "sh", "-ec", `grep "did not answer" /var/lib/hkminion/update/verdict; test "$(`+runningMinion+`)" = "$0"`, old).Err()
	})
	c.Sh(t, "admin", "systemctl start hkmaster")
	c.awaitMinions(t)
	wantSame(t, "changes", 3, c.orch(t, 0, "watch").Changed)
	c.wantMinions(t, good)
	wantSame(t, "the cluster's daemons", daemons, c.processes(t, c.nodes...))
	wantSame(t, "changes in a second run", 0, c.orch(t, 0, updateMinions("2.0", "1m")...).Changed)
}

func (c cluster) checkBadMinionUpdates(t *testing.T) {
	good := c.Sh(t, "m1", runningMinion)
	others := c.onEach(t, c.nodes[1:], "pgrep -x hkminion")
	for i, bad := range []struct{ program, timeout, reason string }{
		{"echo no program", "1m", "did not start"},
		{`printf '#!/bin/sh\nexit 3\n'`, "1m", "did not start"},
		{hangingMinion, "3s", "within 3s"},
	} {
		version := fmt.Sprint("3.", i)
		c.storeMinion(t, version, bad.program)
		wantText(t, c.orch(t, 1, updateMinions(version, bad.timeout)...).text, "m1: it went back to its old program", bad.reason, "2 not tried")
		c.wantMinions(t, good)
	}
	wantSame(t, "the minions after the canary", others, c.onEach(t, c.nodes[1:], "pgrep -x hkminion"))

	// The power fails while the bad program is in place.
	c.orch(t, 0, "run", "update-minions", "--detach", "--pillar", `{"update_minions": {"version": "3.2", "tgt": "w1"}}`)
	c.Await(t, "the bad program", patience, func() error { return c.Exec("w1", "grep", "-q", "^exec sleep 999", "/usr/local/bin/hkminion").Err() })
	c.MustRun(t, "crash", "w1")
	c.MustRun(t, "start", "w1")
	wantText(t, c.orch(t, 1, "watch").text, "w1: it went back to its old program", "rebooted")
	wantLabOutput(t, c.Lab, "w1", map[string]string{"systemctl is-active hk-podnet kubelet": "active\nactive"})
	c.wantMinions(t, good)
}
