//go:build e2e && long

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// build runs a shell script on the real machine, in the checkout, with out as $1.
func build(t *testing.T, script, out string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script, "sh", out)
	cmd.Dir = "../.."
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// startCleanHosts gives admin, m1 and w1 with nothing of hakube on them.
func startCleanHosts(t *testing.T) cluster {
	t.Helper()
	c := startCluster(t, "m1 w1", "--bare", "--masters", "1", "--workers", "1")
	t.Cleanup(func() {
		for _, host := range []string{"admin", "m1", "w1"} {
			if t.Failed() {
				t.Logf("%s:\n%s", host, c.Exec(host, "journalctl", "--no-pager", "-n", "30", "-u", "hkm*").Stdout)
			}
		}
	})
	// The root filesystem leaves man pages out.
	c.onEach(t, []string{"admin", "m1", "w1"}, `rm -f /usr/local/bin/hkm* /etc/systemd/system/hkm*.service
sed -i /path-exclude/d /etc/dpkg/dpkg.cfg.d/*; systemctl daemon-reload`)
	return c
}

// copyTree unpacks a folder of the real machine in a folder of a host.
func (c cluster) copyTree(t *testing.T, from, host, to string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	pack := exec.CommandContext(ctx, "tar", "-cC", from, ".")
	unpack := c.Command(ctx, "exec", host, "--", "sh", "-c", `mkdir -p "$0" && tar -xC "$0" --no-overwrite-dir`, to)
	var err error
	if unpack.Stdin, err = pack.StdoutPipe(); err == nil {
		err = pack.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	output, err := unpack.CombinedOutput()
	if err = errors.Join(err, pack.Wait()); err != nil {
		t.Fatalf("copying to %s: %v\n%s", host, err, output)
	}
}

// enrolByHand does on each node what the manual says, with start as the last command.
func (c cluster) enrolByHand(t *testing.T, start string) {
	t.Helper()
	for host, role := range map[string]string{"m1": "kube-master", "w1": "kube-minion"} {
		token := c.Must(t, "admin", "hkmaster", "token", "create", "--roles", role)
		c.WriteFile(t, host, "/etc/hakube/minion.yaml", "master: 10.77.0.10\ntoken: "+token+"\n")
		c.Sh(t, host, start)
	}
	c.awaitBothMinions(t)
}

func (c cluster) awaitBothMinions(t *testing.T) {
	t.Helper()
	for _, host := range c.nodes {
		c.Await(t, host, patience, func() error { return c.hk("run", host, "test.ping", "--timeout", "2").Err() })
	}
}

func (c cluster) awaitOutput(t *testing.T, host, script, want string) {
	t.Helper()
	c.Await(t, script, time.Minute, func() error {
		if got := c.Exec(host, "sh", "-c", script); strings.TrimSpace(got.Stdout) != want {
			return fmt.Errorf("%q, not %q; %s", got.Stdout, want, got.Stderr)
		}
		return nil
	})
}

// runningVersion asks the program that the service runs, which may no longer be the one on disk.
func runningVersion(program string) string {
	return "/proc/$(systemctl show --value -p MainPID " + program + ")/exe --version | grep -o '[^ ]*$'"
}

const keptFiles = "find /etc/hakube /var/lib/hkminion -maxdepth 1 -type f -size +0 | sort | xargs sha256sum"

// TestLongDebs builds a cluster from the debs, and then upgrades and removes them.
func TestLongDebs(t *testing.T) {
	dist := t.TempDir()
	build(t, `make dist ARCHS=$(go env GOARCH) VERSION=v1.0.0-rc.1 DIST="$1/old"
make dist ARCHS=$(go env GOARCH) VERSION=v1.0.0 DIST="$1/new"
cd "$1/new"; sha256sum --check --strict SHA256SUMS; test $(wc -l <SHA256SUMS) = 6
rm "$1"/*/hk*-a??64 "$1"/old/*.rpm`, dist)
	c := startCleanHosts(t)
	for _, host := range []string{"admin", "m1", "w1"} {
		c.copyTree(t, dist, host, "/srv/dist")
	}
	c.Sh(t, "admin", "apt-get install -y /srv/dist/old/hkmaster_*.deb")
	for _, host := range c.nodes {
		wantText(t, c.Sh(t, host, "apt-get install -y /srv/dist/old/hkminion_*.deb"), "/etc/hakube/minion.yaml")
		wantSame(t, "a minion with no configuration", "inactive 0 enabled",
			c.Sh(t, host, "for p in ActiveState NRestarts UnitFileState; do systemctl show --value -p $p hkminion; done | xargs"))
	}
	c.enrolByHand(t, "systemctl start hkminion")
	c.converge(t)
	c.wantReady(t)
	c.awaitDNSPods(t)

	t.Run("files", func(t *testing.T) {
		wantText(t, c.Sh(t, "admin", `dpkg --verify hkmaster; /usr/lib/hakube/hkminion-* --version; zcat /usr/share/man/man1/hkmaster-orch-run.1.gz
cat /usr/share/bash-completion/completions/hkmaster /usr/share/zsh/vendor-completions/_hkmaster /usr/share/fish/vendor_completions.d/hkmaster.fish`),
			"hkminion version v1.0.0-rc.1", ".TH", "/var/lib/hkmaster", "__start_hkmaster", "#compdef hkmaster", "complete -c hkmaster")
	})
	t.Run("upgrade", func(t *testing.T) {
		daemons := c.processes(t, c.nodes...)
		c.Sh(t, "admin", "apt-get install -y /srv/dist/new/hkmaster_*.deb")
		wantSame(t, "the master", "v1.0.0", c.Sh(t, "admin", runningVersion("hkmaster")))
		c.Sh(t, "m1", "apt-get install -y /srv/dist/new/hkminion_*.deb")
		wantSame(t, "a minion", "v1.0.0", c.Sh(t, "m1", runningVersion("hkminion")))
		c.awaitBothMinions(t)

		c.Sh(t, "w1", `cd /srv/dist/new; deb=$(ls hkminion_*.deb)
{ dpkg-deb --field $deb; printf 'Filename: ./%s\nSize: %s\nSHA256: %.64s\n' $deb $(stat -c %s $deb) "$(sha256sum $deb)"; } >Packages
echo 'deb [trusted=yes] file:/srv/dist/new ./' >/etc/apt/sources.list.d/hakube.list; chmod a+rx /srv/dist`)
		c.WriteFile(t, "admin", "/srv/hakube/states/upgrade.sls", "hkminion: {pkg.latest: [refresh: true]}\nafter: {cmd.run: [name: dpkg-query --show hkminion]}\n")
		if report := c.Must(t, "admin", "hkmaster", "run", "w1", "state.apply", "upgrade", "--out", "json"); !strings.Contains(report, `hkminion\t1.0.0-1`) {
			t.Fatalf("the job did not go on after the upgrade:\n%s", report)
		}
		c.awaitOutput(t, "w1", runningVersion("hkminion"), "v1.0.0")
		wantSame(t, "dpkg's audit", "", c.Sh(t, "w1", "dpkg --audit"))
		c.awaitBothMinions(t)
		wantSame(t, "the cluster's daemons", daemons, c.processes(t, c.nodes...))
		c.wantConverged(t)
	})
	t.Run("removal", func(t *testing.T) {
		daemons, kept := c.processes(t, c.nodes...), c.onEach(t, c.nodes, keptFiles)
		c.Must(t, "admin", "hkmaster", "run", "w1", "pkg.remove", "hkminion")
		c.Sh(t, "m1", "apt-get purge -y hkminion")
		c.Sh(t, "admin", "apt-get purge -y hkmaster")
		for _, host := range []string{"admin", "m1", "w1"} {
			// hk-podnet stays and orders itself after the guard, so systemd lists that name with no unit behind it.
			c.awaitOutput(t, host, `pgrep -l '^hkm'; find /usr /etc/systemd /run/*.sh -name '*hkm[ai]*'
systemctl list-units --all --no-legend 'hkm*' | grep -v 'hkminion-guard.service *not-found *inactive'`, "")
		}
		wantSame(t, "keys and configuration", kept, c.onEach(t, c.nodes, keptFiles))
		wantSame(t, "the cluster's daemons", daemons, c.processes(t, c.nodes...))

		c.Sh(t, "admin", "apt-get install -y /srv/dist/new/hkmaster_*.deb")
		c.onEach(t, c.nodes, "apt-get install -y /srv/dist/new/hkminion_*.deb")
		c.awaitBothMinions(t)
		c.wantConverged(t)
	})
	t.Run("rpm", func(t *testing.T) {
		c.Sh(t, "w1", "apt-get purge -y hkminion; apt-get update; apt-get install -y --no-install-recommends rpm")
		// Debian's rpm knows of no /bin/sh.
		c.Sh(t, "w1", "rpm --install --nodeps /srv/dist/new/*.rpm; rpm --verify --nodeps hkmaster hkminion")
		wantText(t, c.Sh(t, "w1", "rpm -ql hkmaster hkminion"), "/usr/bin/hkmaster\n", "/usr/bin/hkminion\n", "/usr/lib/hakube/hkminion-",
			"/usr/lib/systemd/system/hkminion.service\n", "/usr/share/man/man1/hkminion-call.1.gz", "/usr/share/zsh/site-functions/_hkmaster")
		wantSame(t, "the services", "active active enabled enabled", c.Sh(t, "w1", "for q in active enabled; do systemctl is-$q hkmaster hkminion; done | xargs"))
		c.awaitBothMinions(t)
		c.Sh(t, "w1", "rpm --erase hkmaster hkminion")
		c.awaitOutput(t, "w1", "pgrep -l '^hkm'; find /usr /etc/systemd -name '*hkm[ai]*' ! -type d", "")
	})
}

// TestLongInstallFromAClone builds a cluster with what "make install" puts down,
// and with only such artifacts as were exported and imported. It tests what is committed.
func TestLongInstallFromAClone(t *testing.T) {
	work := t.TempDir()
	build(t, `git -c safe.directory='*' clone --quiet . "$1/checkout"; cd "$1/checkout"; make
mkdir "$1/tools"; for tool in make cmp id install dirname mkdir rm sed gzip; do ln -s "$(command -v $tool)" "$1/tools"; done
PATH=$1/tools make install DESTDIR="$1/admin"
PATH=$1/tools make install DESTDIR="$1/node" PROGRAMS=hkminion
cd "$1"; rm -r checkout; ! grep -rlF "$1" admin node`, work)
	if _, err := os.Stat(filepath.Join(work, "node/usr/local/bin/hkmaster")); err == nil {
		t.Error("a node got hkmaster")
	}
	c := startCleanHosts(t)
	c.copyTree(t, filepath.Join(work, "admin"), "admin", "/")
	for _, host := range c.nodes {
		c.copyTree(t, filepath.Join(work, "node"), host, "/")
	}
	// A node with no runtime of its own needs the most.
	c.Sh(t, "w1", "rm -r /usr/bin/containerd* /usr/bin/ctr /usr/sbin/runc /usr/lib/cni /lib/systemd/system/containerd.service")

	c.Must(t, "admin", "hkmaster", "artifact", "export", "/root/cluster.tar", "--local", "--pillar-root", "/srv/hakube/pillar")
	// The makers' servers, which no lab host can reach, are then the source.
	c.setPillar(t, "artifacts: {dir: null}\n")
	c.Sh(t, "admin", "systemctl daemon-reload; systemctl enable --now hkmaster")
	c.enrolByHand(t, "systemctl daemon-reload; systemctl enable --now hkminion")
	wantSame(t, "the store", "[]", c.Must(t, "admin", "hkmaster", "artifact", "list", "--out", "json"))
	c.Must(t, "admin", "hkmaster", "artifact", "import", "/root/cluster.tar")
	c.converge(t)
	c.wantReady(t)
	c.wantWorkload(t, "w1", "w1")
}
