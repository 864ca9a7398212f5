//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hakube/hakube/deploy"
	"github.com/hakube/hakube/test/labtest"
)

// TestLabHosts checks the lab's own promises. Each part leaves the hosts running.
func TestLabHosts(t *testing.T) {
	l := labtest.Start(t, "--bare", "--masters", "0", "--workers", "1", "--second-network")
	for _, part := range []struct {
		name  string
		check func(*testing.T, *labtest.Lab)
	}{
		{"fresh", checkFreshLabHost},
		{"exec", checkLabExec},
		{"isolation", checkLabIsolation},
		{"containers and reboot", checkLabContainersAndReboot},
		{"packages", checkLabPackages},
		{"power", checkLabPower},
		{"partition", checkLabPartition},
		{"add", checkLabAdd},
	} {
		t.Run(part.name, func(t *testing.T) { part.check(t, l) })
	}
}

func checkFreshLabHost(t *testing.T, l *labtest.Lab) {
	wantLabOutput(t, l, "w1", map[string]string{
		"systemctl is-system-running":             "running",
		"systemctl is-enabled containerd || true": "disabled",
		"hostname":                                    "w1",
		"sysctl -n net.ipv4.ip_forward":               "0",
		"ip route show default":                       "default via 10.77.0.1 dev eth0",
		"ip -4 -br address | grep -o '10[.][0-9.]*/'": "10.77.0.11/\n10.78.0.11/",
		"find /usr /opt -name 'kube*'":                "",
	})
	wantLabOutput(t, l, "admin", map[string]string{
		"/srv/hakube/artifacts/*/kubelet-* --version | cut -d' ' -f1": "Kubernetes",
		"findmnt -no OPTIONS /srv/hakube/artifacts | cut -d, -f1":     "ro",
		"ls /srv/hakube/pillar": "lab.sls\ntop.sls",
	})
	if id := l.Must(t, "w1", "cat", "/etc/machine-id"); id == l.Must(t, "admin", "cat", "/etc/machine-id") {
		t.Errorf("two hosts have the machine id %s", id)
	}
	wantLabRefusal(t, l, 2, "up already", "up", "--bare")
	wantLabRefusal(t, l, 1, "no master is up", "kubectl", "get", "nodes")
}

func checkLabExec(t *testing.T, l *labtest.Lab) {
	const script = "cat; echo problem >&2; exit 7"
	want := labtest.Result{Stdout: "a 'b' $c", Stderr: "problem\n", Status: 7}
	if got := l.RunInput(want.Stdout, "exec", "w1", "--", "sh", "-c", script); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	var got labtest.Result
	result := l.RunInput(want.Stdout, "exec", "--out", "json", "w1", "--", "sh", "-c", script)
	if err := json.Unmarshal([]byte(result.Stdout), &got); err != nil || got != want || result.Status != 7 {
		t.Errorf("in JSON: %+v, %v", result, err)
	}
	wantLabRefusal(t, l, 127, "no-such-program", "exec", "w1", "--", "no-such-program")
	wantLabRefusal(t, l, 2, "it has admin, w1", "exec", "w9", "--", "true")
}

// checkLabIsolation only looks at the fences, or pushes on them in ways that
// would do nothing to the real machine if one were missing.
func checkLabIsolation(t *testing.T, l *labtest.Lab) {
	wantLabOutput(t, l, "w1", map[string]string{
		"find /proc/sys -path /proc/sys/net -prune -o -type f -writable -print":                     "",
		"find /proc/sys/net/ipv4/ip_forward -writable | wc -l":                                      "1",
		"setpriv --dump | grep '^Capability bounding' | grep -Ec 'sys_(module|time|rawio)' || true": "0",
		"find /dev -type b":      "",
		"tail -n +2 /proc/swaps": "",
		"swapoff /etc/hostname 2>&1 | grep -ci 'not superuser'": "1",
		// No driver has the number 60, so without the fence this is "No such device".
		"mknod /root/disk b 60 0; cat /root/disk 2>&1 | grep -c 'not permitted'": "1",
	})

	// The bridges' namespace has no way out: it holds the bridges and the hosts' cables alone.
	namespaces, err := filepath.Glob(filepath.Join(l.Dir, "*.netns"))
	if err != nil || len(namespaces) != 1 {
		t.Fatalf("the lab's network namespaces: %v, %v", namespaces, err)
	}
	links, err := exec.CommandContext(t.Context(), "nsenter", "--net="+namespaces[0], "cat", "/proc/net/route").Output()
	if err != nil {
		t.Fatal(err)
	}
	var routes []string
	for _, line := range slices.Collect(strings.Lines(string(links)))[1:] {
		routes = append(routes, strings.Join(strings.Fields(line)[:2], " "))
	}
	if want := []string{"br0 00004D0A", "br1 00004E0A"}; !slices.Equal(routes, want) {
		t.Errorf("the bridges' routes are %q, want %q", routes, want)
	}
}

func checkLabContainersAndReboot(t *testing.T, l *labtest.Lab) {
	l.Sh(t, "admin", `
		systemctl enable --now containerd
		for image in /srv/hakube/artifacts/*/images/*.tar; do ctr images import "$image"; done
		echo net.ipv4.ip_forward=1 >/etc/sysctl.d/kept.conf
		sysctl -w net.ipv4.ip_default_ttl=99
		touch /root/kept /run/lost`)
	containers := map[string]string{
		"ctr run --rm lab.test/busybox:1 plain echo ran":                                                   "ran",
		"ctr run --rm --privileged lab.test/busybox:1 privileged echo ran":                                 "ran",
		"ctr run --rm --runc-systemd-cgroup --cgroup system.slice:lab:s lab.test/busybox:1 s echo ran":     "ran",
		"ctr run --rm --read-only $(ctr images ls -q | grep haproxy) h haproxy -v | grep -o ^HAProxy":      "HAProxy",
		"ctr run --rm --read-only $(ctr images ls -q | grep coredns) c /coredns -version | grep -o ^Core":  "Core",
		"ctr run --rm --read-only $(ctr images ls -q | grep /dex) d dex version | grep -o ^Dex":            "Dex",
		"ctr run --rm --read-only $(ctr images ls -q | grep traefik) t traefik version | grep -o ^Version": "Version",
	}
	wantLabOutput(t, l, "admin", containers)

	// The real machine's boot id would be the same on both hosts.
	const bootID = "/proc/sys/kernel/random/boot_id"
	if id := l.Must(t, "admin", "cat", bootID); id == l.Must(t, "w1", "cat", bootID) {
		t.Errorf("two hosts have the boot id %s", id)
	}
	l.Reboot(t, "admin")

	wantLabOutput(t, l, "admin", containers)
	wantLabOutput(t, l, "admin", map[string]string{
		"ls /root/kept; test ! -e /run/lost":          "/root/kept",
		"sysctl -n net.ipv4.ip_forward":               "1",
		"sysctl -n net.ipv4.ip_default_ttl":           "64",
		"ip -4 -br address | grep -o '10[.][0-9.]*/'": "10.77.0.10/\n10.78.0.10/",
		"ping -c1 -W5 10.77.0.11 | grep -c ttl=":      "1",
	})
}

func checkLabPackages(t *testing.T, l *labtest.Lab) {
	var pins struct{ Installable []string }
	text, err := deploy.Files.ReadFile("lab/pins.json")
	if err := errors.Join(err, json.Unmarshal(text, &pins)); err != nil || len(pins.Installable) == 0 {
		t.Fatalf("no installable packages are pinned: %v", err)
	}
	l.Sh(t, "w1", `
		apt-get update --error-on=any
		for name in `+strings.Join(pins.Installable, " ")+`; do apt-get install --simulate --reinstall "$name"; done
		apt-get purge -y keepalived
		test ! -e /usr/sbin/keepalived
		apt-get install -y keepalived nginx`)
	wantLabOutput(t, l, "w1", map[string]string{
		"curl -s 127.0.0.1 | grep -o '<h1>.*'":                "<h1>Welcome to nginx!</h1>",
		"ls /usr/sbin/keepalived":                             "/usr/sbin/keepalived",
		"apt-get update --print-uris | cut -d: -f1 | sort -u": "'file",
		"findmnt -no OPTIONS /media/packages | cut -d, -f1":   "ro",
	})
}

func checkLabPower(t *testing.T, l *labtest.Lab) {
	l.WriteFile(t, "w1", "/root/deep/note", "kept")
	l.MustRun(t, "crash", "w1")
	if err := labStateIs(l, "w1", "down"); err != nil {
		t.Error(err)
	}
	wantLabRefusal(t, l, 1, "w1 is down", "exec", "w1", "--", "true")
	l.MustRun(t, "crash", "w1")
	l.MustRun(t, "start", "w1")
	l.MustRun(t, "start", "w1")

	// The host may be off before systemctl can answer, so its state is the judge.
	l.Exec("w1", "systemctl", "poweroff")
	labtest.Await(t, "w1 to power off", time.Minute, func() error { return labStateIs(l, "w1", "down") })
	l.MustRun(t, "start", "w1")
	wantLabOutput(t, l, "w1", map[string]string{"cat /root/deep/note": "kept"})
}

func checkLabPartition(t *testing.T, l *labtest.Lab) {
	wantReachable := func(want bool) {
		t.Helper()
		patience := map[bool]string{true: "-w10", false: "-w1"}[want]
		for _, address := range []string{"10.77.0.11", "10.78.0.11"} {
			if result := l.Exec("admin", "ping", "-c1", patience, address); (result.Status == 0) != want {
				t.Errorf("ping %s: %+v; want reachable: %t", address, result, want)
			}
		}
	}
	wantReachable(true)
	l.MustRun(t, "partition", "w1")
	wantReachable(false)
	l.Reboot(t, "w1")
	wantReachable(false)
	if err := labStateIs(l, "w1", "partitioned"); err != nil {
		t.Error(err)
	}
	l.MustRun(t, "heal", "w1")
	wantReachable(true)
}

func checkLabAdd(t *testing.T, l *labtest.Lab) {
	l.MustRun(t, "add", "extra-1", "--roles", "kube-minion")
	wantLabOutput(t, l, "extra-1", map[string]string{
		"ip -4 -br address | grep -o '10[.][0-9.]*/'": "10.77.0.12/\n10.78.0.12/",
		"ping -c1 -W5 10.77.0.10 | grep -c ttl=":      "1",
	})
	wantLabRefusal(t, l, 2, "already", "add", "extra-1")
	wantLabRefusal(t, l, 2, "not a host name", "add", "../w1")
}

func TestLabDisks(t *testing.T) {
	l := labtest.Start(t, "--bare", "--masters", "0", "--workers", "0", "--lbs", "1", "--disks")
	l.Sh(t, "lb1", `
		apt-get update && apt-get install -y e2fsprogs
		mkfs.ext4 -q /dev/vdb
		echo "UUID=$(blkid -s UUID -o value /dev/vdb) /mnt ext4 defaults 0 0" >>/etc/fstab
		mount /mnt
		echo kept >/mnt/note`)
	kept := map[string]string{"cat /mnt/note": "kept", "readlink -f /dev/disk/by-uuid/*": "/dev/vdb", "systemctl is-system-running": "running"}
	l.Reboot(t, "lb1")
	wantLabOutput(t, l, "lb1", kept)
	l.MustRun(t, "crash", "lb1")
	l.MustRun(t, "start", "lb1")
	wantLabOutput(t, l, "lb1", kept)

	l.Sh(t, "admin", `
		systemctl start containerd
		ctr images import /srv/hakube/artifacts/*/images/lab.test_busybox_1.tar`)
	others := l.Must(t, "lb1", "stat", "-c", "%Hr %Lr", "/dev/vdb")
	wantLabOutput(t, l, "admin", map[string]string{
		"blockdev --getsize64 /dev/vdb; blkid /dev/vdb || true":                                     "8589934592",
		"mknod /root/others b " + others + "; head -c1 /root/others 2>&1 | grep -c 'not permitted'": "1",
		"mknod /root/disk b 60 0; cat /root/disk 2>&1 | grep -c 'not permitted'":                    "1",
		"ctr run --rm lab.test/busybox:1 plain echo ran":                                            "ran",
		"ctr run --rm --privileged lab.test/busybox:1 privileged echo ran":                          "ran",
	})
}

func TestLabDownLeavesNothing(t *testing.T) {
	up := []string{"up", "--bare", "--masters", "0", "--workers", "1", "--disks"}
	for name, damage := range map[string]func(*testing.T, *labtest.Lab){
		"with a container running": func(t *testing.T, l *labtest.Lab) {
			l.MustRun(t, up...)
			l.Sh(t, "admin", `
				systemctl start containerd
				ctr images import /srv/hakube/artifacts/*/images/lab.test_pause_1.tar
				ctr run --detach lab.test/pause:1 frozen
				ctr tasks pause frozen`)
			l.MustRun(t, "crash", "w1")
		},
		"with its supervisors killed": func(t *testing.T, l *labtest.Lab) {
			l.MustRun(t, up...)
			l.Sh(t, "w1", "apt-get update && apt-get install -y e2fsprogs && mkfs.ext4 -q /dev/vdb && mount /dev/vdb /mnt")
			for _, pid := range labSupervisors(l) {
				if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
					t.Fatal(err)
				}
			}
		},
		"after up was killed": func(t *testing.T, l *labtest.Lab) {
			cmd := l.Command(t.Context(), up...)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			labtest.Await(t, "a host to start booting", 10*time.Minute, func() error {
				_, err := os.Stat(filepath.Join(l.Dir, "hosts/w1/init.pid"))
				return err
			})
			// Either may fail, if up has just finished.
			_, _ = cmd.Process.Kill(), cmd.Wait()
		},
	} {
		t.Run(name, func(t *testing.T) {
			l, err := labtest.New()
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() {
				if err := l.Down(); err != nil {
					t.Errorf("a second down: %v", err)
				}
			})
			damage(t, l)
			namespaces, err := filepath.Glob(filepath.Join(l.Dir, "*.netns"))
			if err != nil || len(namespaces) != 1 {
				t.Fatalf("the lab's network namespaces: %v, %v", namespaces, err)
			}
			id := strings.TrimSuffix(filepath.Base(namespaces[0]), ".netns")
			if found := labTraces(l, id); len(found) < 4 || !strings.Contains(fmt.Sprint(found), "loop device") {
				t.Fatalf("the search for traces misses a lab that is up: it finds %q", found)
			}
			l.MustRun(t, "down")
			if found := labTraces(l, id); len(found) > 0 {
				t.Errorf("left behind:\n%s", strings.Join(found, "\n"))
			}
		})
	}
}

// labTraces lists the lab's folder, cgroups, loop devices, supervisors, and the processes that see its mounts.
func labTraces(l *labtest.Lab, id string) []string {
	var found []string
	if _, err := os.Stat(l.Dir); !errors.Is(err, fs.ErrNotExist) {
		found = append(found, "folder "+l.Dir)
	}
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), id) {
			found = append(found, "cgroup "+path)
		}
		return nil
	})
	attached, _ := filepath.Glob("/sys/block/loop*/loop/backing_file")
	for _, path := range attached {
		if file, _ := os.ReadFile(path); strings.Contains(string(file), filepath.Base(l.Dir)+"/") {
			found = append(found, "loop device "+path)
		}
	}
	for _, pid := range labSupervisors(l) {
		found = append(found, fmt.Sprint("supervisor ", pid))
	}
	for _, pid := range labProcessesWith("mountinfo", l.Dir+"/") {
		found = append(found, fmt.Sprint("a mount seen by process ", pid))
	}
	return found
}

func labSupervisors(l *labtest.Lab) []int {
	supervisors := labProcessesWith("cmdline", "\x00supervise\x00")
	return slices.DeleteFunc(labProcessesWith("environ", "HKLAB_DIR="+l.Dir+"\x00"), func(pid int) bool {
		return !slices.Contains(supervisors, pid)
	})
}

// labProcessesWith lists the processes whose file of that name in /proc holds text.
func labProcessesWith(file, text string) []int {
	var pids []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if content, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), file)); strings.Contains(string(content), text) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func labStateIs(l *labtest.Lab, host, want string) error {
	type listed struct{ Name, State string }
	var hosts []listed
	result := l.Run("list", "--out", "json")
	if err := errors.Join(result.Err(), json.Unmarshal([]byte(result.Stdout), &hosts)); err != nil {
		return err
	}
	if !slices.Contains(hosts, listed{host, want}) {
		return fmt.Errorf("the hosts are %v; want %s %s", hosts, host, want)
	}
	return nil
}

func wantLabOutput(t *testing.T, l *labtest.Lab, host string, scripts map[string]string) {
	t.Helper()
	for script, want := range scripts {
		result := l.Exec(host, "sh", "-ec", script)
		if result.Status != 0 || strings.TrimSpace(result.Stdout) != want {
			t.Errorf("%s: %s\ngot %+v\nwant %q", host, script, result, want)
		}
	}
}

func wantLabRefusal(t *testing.T, l *labtest.Lab, status int, reason string, args ...string) {
	t.Helper()
	if result := l.Run(args...); result.Status != status || !strings.Contains(result.Stderr, reason) {
		t.Errorf("hklab %q: %+v; want status %d and %q", args, result, status, reason)
	}
}
