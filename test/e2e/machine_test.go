//go:build e2e && long

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// TestLongMachine sets up one machine's mounts, clock and second disk, and cleans it again.
func TestLongMachine(t *testing.T) {
	c := startCluster(t, "m1", "--masters", "1", "--workers", "0", "--disks")
	c.aptInstall(t, "m1", "e2fsprogs")
	c.runEveryPart(t,
		updatePart{"mounts", checkMounts},
		updatePart{"time", checkTime},
		updatePart{"disks that are refused", checkRefusedDisks},
		updatePart{"containerd's disk", checkContainerDisk},
		updatePart{"cleaning", checkMachineCleaned},
	)
}

// applyOnM1 gives what a state run printed, and fails the test unless it exits with status.
func (c cluster) applyOnM1(t *testing.T, status int, sls string) string {
	t.Helper()
	result := c.hk("run", "m1", "state.apply", sls, "--out", "json", "--timeout", "5m")
	if result.Status != status {
		t.Fatalf("%s: exit status %d, want %d\n%s%s", sls, result.Status, status, result.Stdout, result.Stderr)
	}
	return result.Stdout + result.Stderr
}

// settleOnM1 applies states, and wants a second run to change nothing.
func (c cluster) settleOnM1(t *testing.T, sls string) {
	t.Helper()
	c.applyOnM1(t, 0, sls)
	var again map[string]map[string]struct{ Changes map[string]any }
	decode(t, c.Must(t, "admin", "hkmaster", "run", "m1", "state.apply", sls, "--out", "json"), &again)
	for id, state := range again["m1"] {
		if len(state.Changes) > 0 {
			t.Errorf("a second run of %s changed %s: %v", sls, id, state.Changes)
		}
	}
}

func (c cluster) mine(t *testing.T, text string) string {
	t.Helper()
	c.WriteFile(t, "admin", "/srv/hakube/states/mine.sls", text)
	return "mine"
}

func (c cluster) restartM1(t *testing.T) {
	t.Helper()
	c.Sh(t, "m1", "sync -f /var/lib/containerd")
	c.MustRun(t, "crash", "m1")
	c.MustRun(t, "start", "m1")
	c.awaitMinions(t)
}

func checkMounts(t *testing.T, c cluster) {
	const mounts = `
/mnt/my scratch: {mount.mounted: [device: tmpfs, fstype: tmpfs, mkmnt: true, opts: "%s"]}
/mnt/disk: {mount.mounted: [device: LABEL=data, fstype: ext4, mkmnt: true, opts: [noatime, commit=5], pass_num: 2]}
/mnt/bound: {mount.mounted: [device: /mnt/disk/lost+found, fstype: none, mkmnt: true, opts: "bind,%s"]}`
	const listing = "findmnt -rn -o TARGET,FSTYPE,OPTIONS | grep ^/mnt/ || true"
	before := c.Sh(t, "m1", "mkfs.ext4 -q -L data /dev/vdb; cat /etc/fstab")
	c.settleOnM1(t, c.mine(t, fmt.Sprintf(mounts, "size=1m,noexec", "ro")))
	wantText(t, c.Sh(t, "m1", listing), `/mnt/my\x20scratch tmpfs rw,noexec`, "/mnt/disk ext4 rw,noatime", "/mnt/bound ext4 ro")
	c.Sh(t, "m1", "touch '/mnt/my scratch/kept'")
	c.settleOnM1(t, c.mine(t, fmt.Sprintf(mounts, "size=2m,mode=1777", "rw")))
	wantText(t, c.Sh(t, "m1", "ls '/mnt/my scratch/kept';"+listing), "tmpfs rw,relatime,size=2048k", "/mnt/bound ext4 rw")
	c.restartM1(t)
	wantText(t, c.Sh(t, "m1", listing), "size=2048k", "/mnt/disk ext4")
	c.settleOnM1(t, "mine")
	c.settleOnM1(t, c.mine(t, "gone: {mount.unmounted: [names: [/mnt/bound, /mnt/disk, /mnt/my scratch], persist: true]}"))
	wantSame(t, "the fstab, and what is mounted", before, c.Sh(t, "m1", "cat /etc/fstab;"+listing))
}

// checkTime lets the daemons start although no lab host may set the clock. They still ask their servers.
func checkTime(t *testing.T, c cluster) {
	const (
		lifted = "[Unit]\nConditionCapability=\nConditionVirtualization=\n[Service]\nAmbientCapabilities=\n"
		synced = "machine: {time: {sync: true, servers: [10.77.0.10, ntp.test]}}"
	)
	for _, host := range []string{"admin", "m1"} {
		c.WriteFile(t, host, "/etc/systemd/system/chrony.service.d/lab.conf", lifted+"ExecStart=\nExecStart=!/usr/sbin/chronyd -x\n")
	}
	c.WriteFile(t, "admin", "/etc/chrony/conf.d/serve.conf", "allow\nlocal stratum 3\n")
	c.aptInstall(t, "admin", "chrony")
	await := func(t *testing.T, script string) {
		t.Helper()
		c.Await(t, script, patience/6, func() error { return c.Exec("m1", "sh", "-ec", script).Err() })
	}

	t.Run("chrony is installed", func(t *testing.T) {
		c.setPillar(t, synced)
		c.applyOnM1(t, 0, "hakube.time")
		c.settleOnM1(t, "hakube.time")
		await(t, `chronyc -n sources | grep -F '^* 10.77.0.10'`)
		c.Sh(t, "m1", "! grep -E '^(pool|sourcedir)' /etc/chrony/chrony.conf")
		c.setPillar(t, "")
		c.settleOnM1(t, "hakube.time")
		wantSame(t, "chrony", "inactive\ndisabled", c.Sh(t, "m1", "cmp /usr/share/chrony/chrony.conf /etc/chrony/chrony.conf; systemctl is-active chrony || systemctl is-enabled chrony 2>/dev/null || true"))
	})
	t.Run("timesyncd is used", func(t *testing.T) {
		c.WriteFile(t, "m1", "/etc/systemd/system/systemd-timesyncd.service.d/lab.conf", lifted)
		c.aptInstall(t, "m1", "systemd-timesyncd")
		c.Sh(t, "m1", "systemctl enable --now systemd-timesyncd")
		c.setPillar(t, synced)
		c.settleOnM1(t, "hakube.time")
		await(t, "timedatectl timesync-status | grep 'Stratum: 3'")
		c.setPillar(t, "")
		c.settleOnM1(t, "hakube.time")
		wantSame(t, "its servers", "", c.Sh(t, "m1", "systemctl -q is-active systemd-timesyncd; timedatectl show-timesync --value -p SystemNTPServers"))
	})
}

const dedicate = "/var/lib/containerd: {disk.dedicated: [device: /dev/vdb]}"

func checkRefusedDisks(t *testing.T, c cluster) {
	wantText(t, c.applyOnM1(t, 1, c.mine(t, dedicate)), "is already a mount of")
	c.Sh(t, "m1", "umount /var/lib/containerd; mkfs.ext4 -qF /dev/vdb; mount /dev/vdb /mnt; echo precious >/mnt/photo")
	wantText(t, c.applyOnM1(t, 1, "mine"), "mounted or otherwise in use")
	c.Sh(t, "m1", "umount /mnt")
	wantText(t, c.applyOnM1(t, 1, "mine"), "holds data that is not containerd's")
	wantSame(t, "the disk's file", "precious", c.Sh(t, "m1", "mount /dev/vdb /mnt; cat /mnt/photo; umount /mnt"))
	c.Sh(t, "m1", "wipefs -qa /dev/vdb; mkswap -q /dev/vdb")
	wantText(t, c.applyOnM1(t, 1, "mine"), "it holds swap")
	c.Sh(t, "m1", "wipefs -qa /dev/vdb; ! grep containerd /etc/fstab")
}

const machinePillar = "machine: {time: {sync: true, servers: 10.77.0.10}, firewall: {enabled: true}, container_disk: {device: %s, filesystem: xfs}}\nregistries: [a.test]"

func checkContainerDisk(t *testing.T, c cluster) {
	const mounted = "findmnt -n -o FSTYPE /var/lib/containerd | tail -1"
	c.Sh(t, "m1", "systemctl start containerd; ctr namespaces create earlier")
	c.setPillar(t, fmt.Sprintf(machinePillar, "/dev/vdb"))
	wantText(t, c.orch(t, 0, "run", "kubernetes", "--test").text, "formatted")
	wantSame(t, "the disk after a test run", "", c.Sh(t, "m1", "wipefs /dev/vdb"))
	c.converge(t)
	wantText(t, c.Sh(t, "m1", mounted+"; ctr namespaces list; cat /etc/fstab"), "xfs", "earlier", "UUID=")
	c.wantConverged(t)

	c.restartM1(t)
	c.awaitHealth(t)
	wantText(t, c.Sh(t, "m1", mounted+"; ctr namespaces list"), "xfs", "earlier")
	c.wantConverged(t)

	c.setPillar(t, fmt.Sprintf(machinePillar, "null"))
	wantText(t, c.applyOnM1(t, 1, "containerd"), "containers are running")
	c.setPillar(t, fmt.Sprintf(machinePillar, "/dev/vdb"))
	c.applyOnM1(t, 0, "hakube.stop")
	c.Sh(t, "m1", "while umount /var/lib/containerd; do :; done; cp /etc/fstab /run; sed -i /containerd/d /etc/fstab; systemctl daemon-reload")
	if c.Exec("m1", "systemctl", "start", "containerd").Status == 0 {
		t.Error("containerd starts without its disk")
	}
	c.Sh(t, "m1", "cp /run/fstab /etc")
	c.applyOnM1(t, 0, "hakube")
	c.awaitHealth(t)
	wantText(t, c.Sh(t, "m1", "ctr namespaces list"), "earlier")
}

func checkMachineCleaned(t *testing.T, c cluster) {
	c.Sh(t, "m1", "grep -q =/var/lib/containerd/ /proc/mounts")
	wantText(t, c.orch(t, 0, "run", "reset", "--test").text, "unmount /var/lib/containerd")
	c.orch(t, 0, "run", "reset", "--yes")
	c.wantNoFirewall(t, "m1")
	left := c.Sh(t, "m1", "findmnt -n /var/lib/containerd || true; grep containerd /etc/fstab || true; find /etc -name '*hakube*.conf' -o -name a.test")
	wantSame(t, "what is left", []string{}, strings.Fields(left))
	wantSame(t, "the disk", "xfs", c.Sh(t, "m1", "systemctl -q is-active containerd; blkid -p -o value -s TYPE /dev/vdb"))
}
