//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/hakube/hakube/test/labtest"
)

// The lab's w3 is the jump host, and then gets its minion from cloud-init. Nothing has the address of "gone".
const kubesprayHosts = `[all]
m1 ansible_host=10.77.0.11 ansible_user=root
w1 ansible_host=10.77.0.12 ansible_user=ops
w2 ansible_host=10.77.0.13 ansible_user=root ansible_ssh_common_args='-o ProxyJump=10.77.0.14'
%s

[kube_control_plane]
m1

[etcd]
m1

[kube_node]
w1
w2
%s

[k8s_cluster:children]
kube_control_plane
kube_node
`

// TestEnrolling takes hosts with no minion along each route into the fleet. Each part builds on those before it.
func TestEnrolling(t *testing.T) {
	c := cluster{labtest.Start(t, "--bare", "--masters", "1", "--workers", "3"), []string{"m1", "w1", "w2"}}
	c.leaveOnlySSH(t)
	if !t.Run("deploy", c.checkDeploy) {
		return
	}
	t.Run("cluster", func(t *testing.T) {
		c.converge(t)
		c.wantReady(t)
		c.awaitDNSPods(t)
	})
	t.Run("update", c.checkMinionUpdate)
	t.Run("bad updates", c.checkBadMinionUpdates)
	t.Run("cloud-init", c.checkCloudInit)
	t.Run("clone", c.checkClone)
}

// leaveOnlySSH also makes alice, an operator with a key of her own and the use of sudo.
func (c cluster) leaveOnlySSH(t *testing.T) {
	const (
		strip = "rm /usr/local/bin/hk* /etc/systemd/system/hk*.service; systemctl daemon-reload\n"
		apt   = "apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "
	)
	// With this in place first, cloud-init never looks for a metadata service.
	c.WriteFile(t, "w3", "/etc/cloud/cloud.cfg.d/99_lab.cfg",
		"datasource_list: [NoCloud, None]\nnetwork: {config: disabled}\ngrowpart: {mode: 'off'}\nlocale: false\nresize_rootfs: false\nssh_deletekeys: false\n")
	var installing sync.WaitGroup
	for host, script := range map[string]string{
		"admin": apt + "openssh-client sudo",
		"m1":    strip + apt + "openssh-server",
		"w1":    strip + apt + "openssh-server sudo",
		"w2":    strip + apt + "openssh-server",
		"w3":    strip + apt + "openssh-server cloud-init",
	} {
		installing.Go(func() {
			if err := c.Exec(host, "sh", "-ec", script).Err(); err != nil {
				t.Errorf("%s: %v", host, err)
			}
		})
	}
	installing.Wait()
	key := c.Sh(t, "admin", `
		systemctl enable --now hkmaster
		useradd -m alice
		echo 'alice ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/alice
		runuser -u alice -- ssh-keygen -q -t ed25519 -N '' -f /home/alice/.ssh/id_ed25519
		cat /home/alice/.ssh/id_ed25519.pub`)
	c.Sh(t, "w1", "useradd -m ops; echo 'ops ALL=(ALL) ALL' >/etc/sudoers.d/ops")
	for host, home := range map[string]string{"m1": "/root", "w1": "/home/ops", "w2": "/root", "w3": "/root"} {
		c.WriteFile(t, host, home+"/.ssh/authorized_keys", key+"\n")
		c.Sh(t, host, "chmod -R go+rX "+home+"/.ssh")
	}
	c.Sh(t, "w2", "nft 'add table ip gate; add chain ip gate in { type filter hook input priority 0; }; add rule ip gate in tcp dport 22 ip saddr != 10.77.0.14 reject'")
}

// deployMinions runs the command as alice does, and gives each host's status.
func (c cluster) deployMinions(t *testing.T, status int, args ...string) (statuses map[string]string, text string) {
	t.Helper()
	result := c.Exec("admin", append([]string{"runuser", "-u", "alice", "--", "sudo", "hkmaster", "minion", "deploy", "--ssh-user", "root", "--out", "json"}, args...)...)
	text = result.Stdout + result.Stderr
	if result.Status != status || strings.Contains(text, "hk1.") {
		t.Fatalf("minion deploy %q: exit status %d, want %d and no token\n%s", args, result.Status, status, text)
	}
	var hosts []struct{ ID, Status string }
	decode(t, result.Stdout, &hosts)
	statuses = map[string]string{}
	for _, host := range hosts {
		statuses[host.ID] = host.Status
	}
	wantSame(t, "the tokens that are left", "[]", c.Must(t, "admin", "hkmaster", "token", "list", "--out", "json"))
	return statuses, text
}

func (c cluster) importHosts(t *testing.T, host, worker string) {
	t.Helper()
	c.WriteFile(t, "admin", "/root/inventory/hosts.ini", fmt.Sprintf(kubesprayHosts, host, worker))
	c.Must(t, "admin", "hkmaster", "inventory", "import", "/root/inventory/hosts.ini")
}

func (c cluster) checkDeploy(t *testing.T) {
	c.importHosts(t, "gone ansible_host=10.77.0.150", "gone")
	got, text := c.deployMinions(t, 1, "m1", "w2")
	wantSame(t, "with unknown host keys", map[string]string{"m1": "unreachable", "w2": "unreachable"}, got)
	wantText(t, text, "is not known", "--accept-new-host-keys")

	// The first port leads to no master, and m1's /usr/local cannot be written.
	c.Sh(t, "m1", "mount --bind -o ro /usr/local/bin /usr/local/bin")
	_, text = c.deployMinions(t, 1, "m1", "--accept-new-host-keys", "--master", "10.77.0.10:7", "--timeout", "2")
	wantText(t, text, "it has not enrolled", "connection refused")
	c.Sh(t, "m1", "echo 'grains: {rack: 7}' >>/etc/hakube/minion.yaml")

	got, text = c.deployMinions(t, 1, "--accept-new-host-keys")
	wantSame(t, "the hosts", map[string]string{"gone": "unreachable", "m1": "deployed", "w1": "failed", "w2": "deployed"}, got)
	wantText(t, text, "sudo wants a password", "2 of 4 not deployed: gone, w1")
	c.Sh(t, "m1", "umount /usr/local/bin")
	wantLabOutput(t, c.Lab, "m1", map[string]string{"readlink /proc/$(pgrep -x hkminion)/exe": "/opt/bin/hkminion", "grep -c rack /etc/hakube/minion.yaml": "1"})
	wantLabOutput(t, c.Lab, "w2", map[string]string{"stat -c %a /etc/hakube/minion.yaml": "600", "grep ^master /etc/hakube/minion.yaml": `master: "10.77.0.10:7443"`})

	c.Sh(t, "w1", "echo 'ops ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ops")
	c.importHosts(t, "", "")
	got, _ = c.deployMinions(t, 0)
	wantSame(t, "the hosts", map[string]string{"m1": "unchanged", "w1": "deployed", "w2": "unchanged"}, got)
	// sudo logs each command with its arguments.
	wantLabOutput(t, c.Lab, "w1", map[string]string{"journalctl -t sudo | grep -qc COMMAND=; journalctl | grep -c 'hk1[.]' || true": "0"})

	// A package's files are used as they are.
	c.Sh(t, "w2", `
		systemctl disable --now hkminion
		mv /usr/local/bin/hkminion /usr/bin/
		sed s,/usr/local/bin,/usr/bin, /etc/systemd/system/hkminion.service >/usr/lib/systemd/system/hkminion.service
		rm /etc/systemd/system/hkminion.service; systemctl daemon-reload`)
	got, _ = c.deployMinions(t, 0, "w2")
	wantSame(t, "the hosts", map[string]string{"w2": "deployed"}, got)
	wantLabOutput(t, c.Lab, "w2", map[string]string{"ls /usr/local/bin; readlink /proc/$(pgrep -x hkminion)/exe": "/usr/bin/hkminion"})

	_, text = c.deployMinions(t, 1, "w1", "--reinstall", "--master", "10.77.0.10:7", "--timeout", "1")
	wantText(t, text, "has its former configuration again")
	c.awaitMinions(t)

	c.Sh(t, "w1", "rm /etc/ssh/ssh_host_*; ssh-keygen -A; systemctl restart ssh")
	_, text = c.deployMinions(t, 1, "w1", "--reinstall", "--accept-new-host-keys")
	wantText(t, text, "has changed")
}

func (c cluster) checkCloudInit(t *testing.T) {
	c.WriteFile(t, "w3", "/var/lib/cloud/seed/nocloud/meta-data", "instance-id: first\n")
	c.WriteFile(t, "w3", "/var/lib/cloud/seed/nocloud/user-data", c.Must(t, "admin", "hkmaster", "token", "create", "--cloud-init", "--roles", "web")+"\n")
	c.Sh(t, "w3", "cloud-init schema --config-file /var/lib/cloud/seed/nocloud/user-data")
	promised := c.Sh(t, "admin", "systemctl stop hkmaster; sha256sum </usr/local/bin/hkminion; echo upgraded >>/usr/local/bin/hkminion")
	for range 2 {
		c.Reboot(t, "w3")
		c.Await(t, "a fetch that fails", patience, func() error {
			return c.Exec("w3", "sh", "-ec", "journalctl _SYSTEMD_INVOCATION_ID=$(systemctl show -P InvocationID hkminion-fetch) | grep 'Failed to connect'").Err()
		})
		wantText(t, c.Sh(t, "w3", "cloud-init status --wait --long"), "status: done", "DataSourceNoCloud")
	}
	c.Sh(t, "admin", "systemctl start hkmaster")
	c.Await(t, "w3 to enrol", patience, func() error { return c.hk("run", "w3 and G@roles:web", "test.ping", "--timeout", "2").Err() })
	wantLabOutput(t, c.Lab, "w3", map[string]string{"sha256sum </usr/local/bin/hkminion": promised, "stat -c %a /etc/hakube/minion.yaml": "600"})
	c.Await(t, "the fetch to retire", patience, func() error { return c.Exec("w3", "sh", "-c", "! systemctl is-enabled hkminion-fetch").Err() })
}

// checkClone gives another host what an image of w3 would hold, while w3 runs on.
func (c cluster) checkClone(t *testing.T) {
	c.MustRun(t, "add", "copy")
	image := c.Sh(t, "w3", "tar -c /etc/hakube/minion.yaml /var/lib/hkminion | base64")
	if err := c.RunInput(image, "exec", "copy", "--", "sh", "-ec", "base64 -d | tar -xC /; systemctl enable --now hkminion").Err(); err != nil {
		t.Fatal(err)
	}
	c.Sh(t, "w3", "rm /etc/machine-id; systemd-machine-id-setup; systemctl restart hkminion")
	c.Await(t, "both to answer", patience, func() error { return c.hk("run", "L@w3,copy", "test.ping", "--timeout", "2").Err() })
	key := c.Sh(t, "w3", "test ! -e /var/lib/hkminion/former; sha256sum </var/lib/hkminion/key.pem")
	wantLabOutput(t, c.Lab, "copy", map[string]string{"cat /var/lib/hkminion/former/*/key.pem | sha256sum": key})
	if c.Sh(t, "copy", "sha256sum </var/lib/hkminion/key.pem") == key {
		t.Error("the clone has the original's key")
	}
}
