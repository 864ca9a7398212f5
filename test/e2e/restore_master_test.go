//go:build e2e && long

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	masterName = "hkmaster.lab.test"
	backupKey  = "/root/backup.key"
	backupDir  = "/var/backups/hakube"
)

// TestLongTheMasterIsLost has the cluster do without a master, and then take to another.
func TestLongTheMasterIsLost(t *testing.T) {
	c := startCluster(t, "m1 m2 m3 w1", "--masters", "3", "--workers", "1")
	c.nameMaster(t, "admin", c.nodes...)
	c.onEach(t, c.nodes, "sed -i 's/^master:.*/master: "+masterName+"/' /etc/hakube/minion.yaml; systemctl restart hkminion")
	recipient := c.Must(t, "admin", "hkmaster", "backup", "keygen", backupKey)
	c.setPillar(t, fmt.Sprintf("backup: {dir: %s, recipients: [%s]}\ncertificates: {lifetime: 720h}\n", backupDir, recipient))
	c.awaitMinions(t)
	c.converge(t)
	c.wantWorkload(t, "w1", "w1")
	c.awaitScheduledBackup(t, "admin")
	c.Await(t, "w1's minion to take the applied lifetime", patience, func() error {
		return c.Exec("w1", "sh", "-c", "journalctl -u hkminion | grep 'certificate renewed.*expires="+time.Now().UTC().Add(720*time.Hour).Format("2006-01")+"'").Err()
	})
	if t.Run("every node crashes with no master", c.checkCrashWithNoMaster) {
		t.Run("another host takes over", c.checkTakeOver)
	}
}

// nameMaster points the master's name at a host, as DNS would.
func (c cluster) nameMaster(t *testing.T, master string, on ...string) {
	t.Helper()
	address := c.Sh(t, master, `ip -o -4 address show eth0 | sed 's|.* inet \([0-9.]*\)/.*|\1|'`)
	c.onEach(t, on, fmt.Sprintf("sed -i '/ %[2]s$/d' /etc/hosts; echo '%[1]s %[2]s' >>/etc/hosts", address, masterName))
}

func (c cluster) awaitScheduledBackup(t *testing.T, master string) {
	t.Helper()
	c.Await(t, "a scheduled backup on "+master, patience, func() error { return c.Exec(master, "sh", "-c", "ls "+backupDir+"/hakube-*.age").Err() })
}

func (c cluster) checkCrashWithNoMaster(t *testing.T) {
	c.Must(t, "admin", "systemctl", "stop", "hkmaster")
	for _, command := range []string{"crash", "start"} {
		for _, node := range c.nodes {
			c.MustRun(t, command, node)
		}
	}
	for _, master := range c.nodes[:3] {
		c.Await(t, "etcd and the API server of "+master, patience, func() error {
			return c.Exec(master, "sh", "-ec", etcdctl+"endpoint health; kubectl --kubeconfig /etc/hk/admin.kubeconfig --server https://127.0.0.1:6444 get --raw /readyz").Err()
		})
	}
	c.wantVoters(t, c.nodes[:3]...)
	boots := c.onEach(t, c.nodes, "cat /proc/sys/kernel/random/boot_id")
	c.Await(t, "every node to be Ready in its new boot", patience, func() (err error) {
		for name, node := range c.liveNodes(t) {
			if node.Status.NodeInfo.BootID != boots[name] || !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
				return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
			}) {
				err = errors.Join(err, fmt.Errorf("%s is not", name))
			}
		}
		return err
	})
	c.awaitPage(t)
	// A master reaches the worker's pod only over the pod network.
	for _, master := range c.nodes[:3] {
		c.Await(t, "the page from "+master, patience, func() error {
			pod := c.Kubectl(t, "get", "pod", "web", "-o", "jsonpath={.status.podIP}")
			return c.Exec(master, "timeout", "5", "bash", "-ec", "exec 3<>/dev/tcp/"+pod+`/8080; printf 'GET / HTTP/1.0\r\n\r\n' >&3; grep hello <&3`).Err()
		})
	}
	c.Must(t, "admin", "systemctl", "start", "hkmaster")
	c.awaitMinions(t)
}

func (c cluster) checkTakeOver(t *testing.T) {
	const spare, file = "spare", "/root/backup.age"
	c.MustRun(t, "add", spare)
	c.Must(t, spare, "systemctl", "disable", "--now", "hkminion")
	c.Must(t, "admin", "hkmaster", "minion", "delete", spare)
	c.Must(t, "admin", "hkmaster", "snapshot", "take")
	wantText(t, c.Must(t, "admin", "hkmaster", "backup", file), "with the etcd snapshot")
	for _, path := range []string{file, backupKey} {
		c.WriteFile(t, spare, path, c.Exec("admin", "cat", path).Stdout)
	}
	c.copyReleases(t, spare)
	t.Log(c.Must(t, spare, "hkmaster", "restore", file, "--identity", backupKey, "--file-root", "/srv/hakube/states", "--pillar-root", "/srv/hakube/pillar"))
	c.Must(t, spare, "systemctl", "enable", "--now", "hkmaster")
	c.Must(t, spare, "hkmaster", "snapshot", "verify")
	awaitMinions := func() {
		c.Await(t, "every minion on the new master", patience, func() error { return c.Exec(spare, "hkmaster", "run", "*", "test.ping", "--timeout", "2").Err() })
	}
	awaitSuperseded := func(host, unit string) {
		c.Await(t, "the log of "+unit+" on "+host, patience, func() error {
			return c.Exec(host, "sh", "-c", "journalctl _SYSTEMD_INVOCATION_ID=$(systemctl show -P InvocationID "+unit+") | grep 'this master is superseded'").Err()
		})
	}

	c.nameMaster(t, spare, c.nodes...)
	awaitMinions()
	awaitSuperseded("admin", "hkmaster")
	c.nameMaster(t, "admin", "w1")
	c.Must(t, "w1", "systemctl", "restart", "hkminion")
	awaitSuperseded("w1", "hkminion")
	wantSame(t, "the status of a ping from the old master", 1, c.hk("run", "w1", "test.ping", "--timeout", "2").Status)
	c.nameMaster(t, spare, "w1")
	awaitMinions()

	wantSame(t, "scheduled backups while the new master is paused", "", c.Sh(t, spare, "ls "+backupDir+" || true"))
	before := c.processes(t, c.nodes...)
	wantText(t, c.Must(t, spare, "hkmaster", "orch", "run", "kubernetes", "--test"), `run "hkmaster artifact fetch --arch `)
	c.Must(t, spare, "hkmaster", "artifact", "fetch")
	for _, mode := range []string{"--test=true", "--test=false"} {
		var again run
		result := c.Must(t, spare, "hkmaster", "orch", "run", "kubernetes", mode, "--out", "json")
		if decode(t, result, &again); again.Changed != 0 {
			t.Errorf("with %s, the restored master changed %d states:\n%s", mode, again.Changed, result)
		}
	}
	wantSame(t, "the daemons", before, c.processes(t, c.nodes...))
	c.awaitScheduledBackup(t, spare)
	c.Await(t, "a healthy cluster", patience, func() error { return c.Exec(spare, "hkmaster", "status").Err() })
}

// copyReleases gives a host the folder that artifacts:dir names, which the lab shares only with admin.
func (c cluster) copyReleases(t *testing.T, host string) {
	t.Helper()
	dir := c.Sh(t, "admin", `sed -n 's/^  dir: //p' /srv/hakube/pillar/lab.sls`)
	send := c.Command(t.Context(), "exec", "admin", "--", "tar", "-ch", dir)
	receive := c.Command(t.Context(), "exec", host, "--", "tar", "-xC", "/")
	var err error
	if receive.Stdin, err = send.StdoutPipe(); err == nil {
		err = send.Start()
	}
	if err == nil {
		err = errors.Join(receive.Run(), send.Wait())
	}
	if err != nil {
		t.Fatalf("copying %s to %s: %v", dir, host, err)
	}
}
