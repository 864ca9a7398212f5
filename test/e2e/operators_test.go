//go:build e2e && long

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestLongOperators(t *testing.T) {
	const secret = "marker-5d90ab"
	c := startCluster(t, "m1", "--masters", "1", "--workers", "0")
	c.setPillar(t, "db_password: "+secret+"\n")
	if c.Exec("m1", "test", "-x", "/usr/local/bin/hkmaster").Status != 0 {
		c.Install(t, "hkmaster", "m1")
	}
	address := c.Sh(t, "admin", "ip -4 -br address show eth0 | grep -o '10[.][0-9.]*'")
	c.Sh(t, "admin", "hkmaster operator add alice --address "+address+":7443 >/root/alice.pem")
	wantSame(t, "the credential's mode", "600", c.Must(t, "admin", "stat", "-c", "%a", "/root/alice.pem"))
	c.WriteFile(t, "m1", "/root/alice.pem", c.Must(t, "admin", "cat", "/root/alice.pem")+"\n")
	c.Sh(t, "m1", "cd /root; export HK_CREDENTIAL=alice.pem; hkmaster operator add viewer --read-only >viewer.pem; hkmaster orch run kubernetes")
	as := func(t *testing.T, name, command string) string {
		t.Helper()
		return c.Sh(t, "m1", "hkmaster --credential /root/"+name+".pem "+command)
	}

	t.Run("from another host", func(t *testing.T) {
		wantText(t, as(t, "viewer", "status"), "1 of 1 connected", "leader")
		wantText(t, as(t, "viewer", "orch show"), "succeeded")
		wantText(t, c.Exec("m1", "hkmaster", "--credential", "/root/viewer.pem", "kubeconfig").Stderr, "read-only")
		wantText(t, as(t, "alice", "kubeconfig"), "client-key-data")
		// As after a login as nobody, and sudo.
		if c.Exec("admin", "sh", "-c", "echo 65534 >/proc/self/loginuid && exec hkmaster run m1 test.ping").Status == 0 {
			wantText(t, as(t, "viewer", "audit --operator nobody"), "local:nobody", "root, pid", "test.ping")
		} else {
			t.Log("this kernel keeps no login uid")
		}
		trail := as(t, "viewer", "audit")
		t.Log(trail)
		wantText(t, trail, "local:", "viewer", "refused")
		wantText(t, as(t, "viewer", "audit --operator alice --node m1"), "orch run kubernetes", "succeeded")
	})

	t.Run("bundle", func(t *testing.T) {
		c.WriteFile(t, "m1", "/etc/systemd/system/kube-proxy.service.d/leak.conf", "[Service]\nExecStartPre=echo logging in with "+secret+"\n")
		c.Sh(t, "m1", "systemctl daemon-reload; systemctl restart kube-proxy; journalctl --sync")
		t.Log(as(t, "alice", "support-bundle /root/b.tar.gz 2>&1"))
		t.Log(c.Sh(t, "m1", "cd /root; tar xf b.tar.gz; cd hakube-support; wc -c $(find . -type f); grep -rh redacted . | cut -c1-300 | head -20"))
		logs := c.Sh(t, "m1", "cd /root/hakube-support; cat master/hkmaster.log; cd nodes/m1; cat hkminion.log etcd.log kubelet.log kube-apiserver.log kube-proxy.log")
		for _, part := range []string{"msg=serving", "msg=connected", "logging in with <redacted>"} {
			wantSame(t, "the logs have "+part, true, strings.Contains(logs, part))
		}
		wantSame(t, "files with the secret", "", c.Exec("m1", "grep", "-rl", secret, "/root/hakube-support").Stdout)
	})

	t.Run("watchdog", func(t *testing.T) {
		daemons := map[string]string{"admin": "hkmaster", "m1": "hkminion"}
		for host, unit := range daemons {
			wantSame(t, "the watchdog of "+unit, "5min", c.Must(t, host, "systemctl", "show", "--value", "-p", "WatchdogUSec", unit))
			c.WriteFile(t, host, "/etc/systemd/system/"+unit+".service.d/quick.conf", "[Service]\nWatchdogSec=5\n")
			c.Sh(t, host, "systemctl daemon-reload; systemctl restart "+unit)
		}
		restarts := func(host string) string {
			return c.Must(t, host, "systemctl", "show", "--value", "-p", "NRestarts", daemons[host])
		}
		// Each stop takes a whole period, through which the other daemon has no peer, and must live.
		for _, turn := range []struct{ host, other, othersRestarts string }{{"admin", "m1", "0"}, {"m1", "admin", "1"}} {
			unit := daemons[turn.host]
			c.awaitMinions(t)
			c.Must(t, turn.host, "systemctl", "kill", "--kill-whom=main", "--signal=STOP", unit)
			c.Await(t, unit+" to be restarted", time.Minute, func() error {
				if count := restarts(turn.host); count != "1" {
					return fmt.Errorf("%s restarts", count)
				}
				return c.Exec(turn.host, "systemctl", "is-active", unit).Err()
			})
			wantText(t, c.Sh(t, turn.host, "journalctl -u "+unit+" | grep -i 'watchdog timeout'"), unit)
			wantSame(t, "restarts on "+turn.other, turn.othersRestarts, restarts(turn.other))
		}
		c.awaitMinions(t)
	})

	t.Run("metrics", func(t *testing.T) {
		c.WriteFile(t, "admin", "/etc/systemd/system/hkmaster.service.d/metrics.conf", "[Service]\nExecStart=\n"+
			"ExecStart=/usr/local/bin/hkmaster serve --file-root /srv/hakube/states --pillar-root /srv/hakube/pillar --metrics-listen 127.0.0.1:9743\n")
		c.Sh(t, "admin", "systemctl daemon-reload; systemctl restart hkmaster")
		c.awaitMinions(t)
		c.Must(t, "admin", "hkmaster", "snapshot", "take")
		served := c.Must(t, "admin", "bash", "-ec", `exec 3<>/dev/tcp/127.0.0.1/9743; printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; grep '^hakube_\|^promhttp' <&3`)
		t.Log(served)
		wantText(t, served, "hakube_cluster_nodes 1", `{kind="leaf"} 1.`, "hakube_last_snapshot_timestamp_seconds 1.", `{cause="gathering"} 0`)
	})
}
