//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hakube/hakube/test/labtest"
)

// TestHostModules runs the states that change a machine, with no master.
func TestHostModules(t *testing.T) {
	l := labtest.Start(t, "--bare", "--masters", "0", "--workers", "2")
	// Triggers outlive a call only where the minion's folder exists.
	l.Must(t, "w1", "mkdir", "-p", "/srv/test", "/var/lib/hkminion")
	for _, part := range []struct {
		name  string
		check func(moduleHost)
	}{
		{"service", moduleHost.checkService},
		{"crash loop", moduleHost.checkCrashLoop},
		{"pending restart", moduleHost.checkPendingRestart},
		{"own unit", moduleHost.checkOwnUnit},
		{"signal", moduleHost.checkSignal},
		{"inspect", moduleHost.checkInspect},
		{"accounts", moduleHost.checkAccounts},
		{"apt", moduleHost.checkApt},
		{"swap", moduleHost.checkSwap},
		{"sysctl", moduleHost.checkSysctl},
		{"pod network IPv4", func(h moduleHost) { h.checkPodNetwork(podNetworkIPv4) }},
		{"pod network IPv6", func(h moduleHost) { h.checkPodNetwork(podNetworkIPv6) }},
	} {
		t.Run(part.name, func(t *testing.T) { part.check(moduleHost{t, l, "w1"}) })
	}
}

type moduleHost struct {
	t    *testing.T
	lab  *labtest.Lab
	name string
}

func (h moduleHost) sh(script string) string {
	h.t.Helper()
	return h.lab.Sh(h.t, h.name, script)
}

func (h moduleHost) write(path, text string) {
	h.t.Helper()
	h.lab.WriteFile(h.t, h.name, path, text)
}

func (h moduleHost) want(script, want string) {
	h.t.Helper()
	if got := h.sh(script); got != want {
		h.t.Errorf("%s: got %q, want %q", script, got, want)
	}
}

func (h moduleHost) await(script string) {
	h.t.Helper()
	labtest.Await(h.t, script, 30*time.Second, func() error { return h.lab.Exec(h.name, "sh", "-ec", script).Err() })
}

func (h moduleHost) call(args ...string) labtest.Result {
	return h.lab.Exec(h.name, append([]string{"hkminion", "call", "--local", "--file-root", "/srv/test", "--out", "json"}, args...)...)
}

// returns checks a function's result, given as JSON with no white space.
func (h moduleHost) returns(want string, args ...string) {
	h.t.Helper()
	r := h.call(args...)
	if got := strings.Join(strings.Fields(r.Stdout), ""); r.Status != 0 || got != `{"local":`+want+`}` {
		h.t.Errorf("%v: got %+v, want %s", args, r, want)
	}
}

// apply runs sls, which must succeed, and counts the states that changed.
func (h moduleHost) apply(sls string, args ...string) (changed int) {
	h.t.Helper()
	h.write("/srv/test/case.sls", sls)
	r := h.call(append([]string{"state.apply", "case"}, args...)...)
	var out struct {
		Local map[string]struct{ Changes map[string]any }
	}
	if err := json.Unmarshal([]byte(r.Stdout), &out); err != nil || r.Status != 0 {
		h.t.Fatalf("applying\n%s\n%v, %v", sls, r.Err(), err)
	}
	for _, state := range out.Local {
		if len(state.Changes) > 0 {
			changed++
		}
	}
	return changed
}

func (h moduleHost) fails(sls string, reasons ...string) {
	h.t.Helper()
	h.write("/srv/test/case.sls", sls)
	r := h.call("state.apply", "case")
	for _, reason := range reasons {
		if r.Status != 1 || !strings.Contains(r.Stdout, reason) {
			h.t.Errorf("want a failure with %q, got %+v", reason, r)
		}
	}
}

// converge checks by what probe prints that test mode changes nothing, that a
// real run does, and that a second run does not.
func (h moduleHost) converge(sls, probe string) {
	h.t.Helper()
	before := h.sh(probe)
	if h.apply(sls, "test=True") == 0 {
		h.t.Errorf("test mode foresees no change in\n%s", sls)
	}
	h.want(probe, before)
	changed, after := h.apply(sls), h.sh(probe)
	if changed == 0 || after == before {
		h.t.Errorf("%d states changed, and %s went from %q to %q", changed, probe, before, after)
	}
	if again := h.apply(sls); again != 0 {
		h.t.Errorf("%d states changed in the second run of\n%s", again, sls)
	}
	h.want(probe, after)
}

// serviceSLS declares a unit that runs script, and a setting that it watches.
func serviceSLS(name, script, setting, args string) string {
	return fmt.Sprintf(`
/etc/systemd/system/%[1]s.service:
  file.managed:
    - contents: |
        [Service]
        ExecStart=/bin/sh -c 'cat /etc/%[1]s.conf >>/run/%[1]s.log; %[2]s'
        ExecReload=/bin/sh -c 'echo reloaded >>/run/%[1]s.log'
        Restart=always
        [Install]
        WantedBy=multi-user.target
/etc/%[1]s.conf:
  file.managed:
    - contents: %[3]s
%[1]s:
  service.running:
    - enable: true
    - watch: [file: /etc/%[1]s.conf, file: /etc/systemd/system/%[1]s.service]
    %[4]s
`, name, script, setting, args)
}

func (h moduleHost) checkService() {
	const probe = "systemctl show app -p InvocationID -p ActiveState; systemctl is-enabled app 2>&1 || true; cat /run/app.log 2>&1 || true"
	h.converge(serviceSLS("app", "exec sleep 1000", "one", ""), probe)
	h.want("systemctl is-enabled app; systemctl show app --value -p UnitFileState", "enabled\nenabled")
	h.converge(serviceSLS("app", "exec sleep 1000", "two", ""), probe)
	h.converge(serviceSLS("app", "exec sleep 1000", "three", "- reload: true"), probe)
	h.converge(serviceSLS("app", "echo new unit >>/run/app.log; exec sleep 1000", "three", ""), probe)
	h.want("cat /run/app.log", "one\ntwo\nreloaded\nthree\nnew unit")

	h.converge("app: service.disabled", probe)
	h.converge("app: service.enabled", probe)
	for _, step := range [][2]string{{"stop", "false"}, {"start", "true"}, {"restart", "true"}, {"reload", "true"}} {
		h.returns("true", "service."+step[0], "app")
		h.returns(step[1], "service.status", "app")
	}
	h.converge("app: {service.dead: [enable: false]}", probe)
	h.want("systemctl is-active app || systemctl is-enabled app || true", "inactive\ndisabled")

	h.write("/usr/lib/systemd/system/vendor.service", "[Service]\nExecStart=sleep 1000\n")
	h.converge("vendor: service.masked", "systemctl is-enabled vendor || true")
	h.fails("vendor: service.running", "is masked")
	h.converge("vendor: {service.running: [unmask: true]}", "systemctl is-active vendor || true")
	h.fails("nothing: service.running", "there is no unit nothing.service")
	if h.apply("nothing: service.dead") != 0 {
		h.t.Error("stopping a unit that does not exist is a change")
	}
}

func (h moduleHost) checkCrashLoop() {
	const script = "grep -q good /etc/loop.conf && exec sleep 1000; echo cannot parse the setting; exit 3"
	for range 2 {
		h.fails(serviceSLS("loop", script, "bad", "- settle: 2s"), "does not stay up", "cannot parse the setting")
	}
	h.await("systemctl is-failed loop")
	h.converge(serviceSLS("loop", script, "good", ""), "systemctl is-active loop || true")
}

func (h moduleHost) checkPendingRestart() {
	sls := func(setting, args string) string { return serviceSLS("db", "exec sleep 1000", setting, args) }
	h.apply(sls("one", "- permit: db"))

	// The run is killed between the file and the service.
	h.write("/srv/test/case.sls", sls("two", "- require: [cmd: die]")+"die:\n  cmd.run:\n    - name: kill -9 $PPID\n    - require: [file: /etc/db.conf]\n")
	if r := h.call("state.apply", "case"); r.Status == 0 || r.Stdout != "" {
		h.t.Fatalf("the run survived: %+v", r)
	}
	h.want("cat /etc/db.conf /run/db.log", "two\none")
	h.fails(sls("two", "- permit: db"), "stays pending")
	h.converge(sls("two", ""), "cat /run/db.log")
	h.want("cat /run/db.log", "one\ntwo")
}

// checkOwnUnit: a local call has no job after which to act, so it refuses to end itself.
func (h moduleHost) checkOwnUnit() {
	h.write("/etc/systemd/system/self.service",
		"[Service]\nExecStart=sh -c 'hkminion call --local service.stop self >/run/self.out 2>&1; exec sleep 1000'\n")
	h.sh("systemctl start self")
	h.await("grep 'this process runs in it' /run/self.out; systemctl is-active self")
}

func (h moduleHost) checkSignal() {
	const sls = `
/etc/proxy.cfg:
  file.managed:
    - contents: |
        frontend web
          mode http
          timeout client 5s
          bind 127.0.0.1:8080
          http-request return status 200 content-type text/plain string %s
reload:
  process.signalled:
    - program: haproxy
    - argument: /etc/proxy.cfg
    - signal: USR2
    - watch: [file: /etc/proxy.cfg]
`
	if changed := h.apply(fmt.Sprintf(sls, "one")); changed != 1 {
		h.t.Errorf("with no process, %d states changed", changed)
	}
	// As in a pod, the master process is the first of a pid namespace.
	h.sh("systemd-run --unit proxy -p KillSignal=SIGKILL unshare --pid --fork haproxy -W -db -f /etc/proxy.cfg")
	h.await("curl -s 127.0.0.1:8080 | grep one")
	for _, text := range []string{"two", "three"} {
		h.apply(fmt.Sprintf(sls, text))
		h.await("curl -s 127.0.0.1:8080 | grep " + text)
	}
	h.want("systemctl is-active proxy", "active")
}

func (h moduleHost) checkInspect() {
	h.write("/etc/listen.cfg", "frontend a\n  timeout client 5s\n  bind 127.0.0.1:8081\n")
	h.sh("systemd-run --unit listen haproxy -db -f /etc/listen.cfg; ip address add 10.77.0.200/32 dev eth0")
	defer h.sh("ip address del 10.77.0.200/32 dev eth0")
	h.await("ss -ltn | grep :8081")
	const inspect = "hkminion call --local --out json node.inspect ports=[8081,8082] units=[listen,none] | tr -d ' \n'"
	asRoot, asNobody := h.sh(inspect), h.sh("setpriv --reuid nobody "+inspect)
	for part, facts := range map[string]string{
		`"listeners":[{"port":8081,"program":"haproxy","unit":"listen.service"}]`: asRoot,
		`"prefix":"10.77.0.200/32","secondary":true`:                              asRoot,
		`"default_address":"10.77.0.11"`:                                          asRoot,
		`"root":true,"systemd":true`:                                              asRoot,
		`"root":false,"systemd":true`:                                             asNobody,
		`"active_units":["listen"]`:                                               asNobody,
	} {
		if !strings.Contains(facts, part) {
			h.t.Errorf("no %s in %s", part, facts)
		}
	}
}

func (h moduleHost) checkAccounts() {
	const probe = "cat /etc/passwd /etc/group /etc/shadow; ls /home"
	h.converge(`
ops: {group.present: [gid: 4000]}
ann: {user.present: [uid: 4001, groups: [ops], shell: /bin/sh, fullname: Ann A, password: $6$salt$hash]}
daemon1: {user.present: [system: true, gid: ops, createhome: false, home: /var/lib/daemon1]}
`, probe)
	h.want("getent passwd ann; id -Gn ann; id -gn daemon1; stat -c %U /home/ann; getent shadow ann | cut -d: -f2; test ! -e /var/lib/daemon1",
		"ann:x:4001:4001:Ann A:/home/ann:/bin/sh\nann ops\nops\nann\n$6$salt$hash")
	h.sh("touch /home/ann/letter")
	h.converge("ann: {user.present: [groups: [], shell: /bin/bash, home: /srv/homes/ann]}\nops: {group.present: [members: [daemon1]]}", probe)
	h.want("getent group ops; stat -c %U /srv/homes /srv/homes/ann; ls /home/ann", "ops:x:4000:daemon1\nroot\nann\nletter")
	h.converge("daemon1: user.present", "stat -c '%U %a' /var/lib/daemon1 2>&1 || true")
	h.converge("ann: {user.absent: [purge: true]}\ndaemon1: user.absent\nops: group.absent", probe)
	h.want("getent passwd ann daemon1 || getent group ops || ls /srv/homes", "")
}

func (h moduleHost) checkApt() {
	h.sh(`
rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*
echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list
mkdir -p /srv/repo && cd /srv/repo
build() {
	mkdir -p /tmp/$1$2/DEBIAN /tmp/$1$2/etc
	echo $2 >/tmp/$1$2/etc/$1.conf
	echo /etc/$1.conf >/tmp/$1$2/DEBIAN/conffiles
	printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: test\nDescription: test\n%b' $1 $2 "$3" >/tmp/$1$2/DEBIAN/control
	dpkg-deb --build /tmp/$1$2 $1$2.deb
	cat /tmp/$1$2/DEBIAN/control >>Packages
	printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' $1$2.deb $(stat -c %s $1$2.deb) $(sha256sum $1$2.deb | cut -c-64) >>Packages
}
build hk-lib 1
build hk-app 1.30 'Depends: hk-lib\n'
build hk-app 2.0 'Depends: hk-lib\n'
printf '#!/bin/sh\ntouch /run/dpkg-busy; sleep 3\n' >/tmp/slow.sh
mkdir -p /tmp/hk-slow1/DEBIAN && install /tmp/slow.sh /tmp/hk-slow1/DEBIAN/postinst
build hk-slow 1`)
	const probe = "grep -A7 '^Package: hk-' /var/lib/dpkg/status || true"
	h.converge("hk-app: {pkg.installed: [version: 1.30]}", probe)
	h.returns(`{"hk-app":"1.30","hk-lib":"1","none":""}`, "pkg.version", "hk-app", "hk-lib", "none")

	// An upgrade asks nothing about an edited file, and waits for another dpkg.
	h.sh("echo mine >/etc/hk-app.conf; systemd-run dpkg -i /srv/repo/hk-slow1.deb")
	h.await("test -e /run/dpkg-busy")
	h.apply("both: {pkg.installed: [pkgs: [hk-lib, hk-app: 2.*]]}")
	h.returns(`"2.0"`, "pkg.version", "hk-app")

	h.converge("hk-app: pkg.removed", probe)
	h.want("cat /etc/hk-app.conf", "mine")
	h.converge("hk-app: pkg.purged", probe)
	h.sh("test ! -e /etc/hk-app.conf")
	h.fails("hk.app: pkg.installed", "Unable to locate package hk.app")
	h.returns("true", "pkg.refresh_db")
}

// checkSwap covers only the next boot: a lab host has no swap of its own to turn off.
func (h moduleHost) checkSwap() {
	h.write("/etc/fstab", "/swapfile none swap sw 0 0\n")
	h.converge("swap: swap.disabled", "cat /etc/fstab")
	h.want("cat /etc/fstab; systemctl is-enabled swap.target || true", "# /swapfile none swap sw 0 0\nmasked")
}

func (h moduleHost) checkSysctl() {
	const sls = `
net.ipv4.ip_local_port_range: {sysctl.present: [value: 20000  50000]}
net.ipv4.ip_nonlocal_bind: {sysctl.present: [value: 1, config: /etc/sysctl.d/50-test.conf]}
overlay: {kmod.present: [persist: true]}
`
	const live = "sysctl -n net.ipv4.ip_local_port_range net.ipv4.ip_nonlocal_bind"
	h.converge(sls, live+"; ls /etc/sysctl.d")
	h.fails("net.ipv4.ip_nonlocal_bind: {sysctl.present: [value: many]}", "invalid argument")
	h.fails("net.ipv4.tcp_retries2: {sysctl.present: [value: '0x9']}", "stores that value differently")
	h.lab.Reboot(h.t, h.name)
	h.want(live, "20000\t50000\n1")
	if changed := h.apply(sls); changed != 0 {
		h.t.Errorf("%d states changed after the reboot", changed)
	}
}

// podNetworkFamily holds formats that take a host's number, 1 or 2.
type podNetworkFamily struct {
	pods, nodeRange, node, pod string
	everywhere, iptables       string
	prepare                    string
}

var (
	podNetworkIPv4 = podNetworkFamily{
		pods: "10.244.0.0/16", nodeRange: "10.244.%d.0/24", node: "10.77.0.1%d", pod: "10.244.%d.2",
		everywhere: "0.0.0.0/0", iptables: "iptables", prepare: "true %d",
	}
	podNetworkIPv6 = podNetworkFamily{
		pods: "fd44::/48", nodeRange: "fd44:0:0:%d::/64", node: "fd77::%d", pod: "fd44:0:0:%d::2",
		everywhere: "::/0", iptables: "ip6tables", prepare: "ip address add fd77::%d/64 dev eth0",
	}
)

// addPod runs the CNI bridge plugin with the configuration that podnet.configured writes.
func (h moduleHost) addPod(f podNetworkFamily, number int) {
	h.t.Helper()
	text, err := os.ReadFile("../../pkg/module/podnet/testdata/bridge.conflist")
	if err != nil {
		h.t.Fatal(err)
	}
	var list struct {
		CNIVersion, Name string
		Plugins          []map[string]any
	}
	ranges := strings.NewReplacer("10.244.1.0/24", fmt.Sprintf(f.nodeRange, number), "0.0.0.0/0", f.everywhere, "1450", "1400")
	if err := json.Unmarshal([]byte(ranges.Replace(string(text))), &list); err != nil {
		h.t.Fatal(err)
	}
	list.Plugins[0]["cniVersion"], list.Plugins[0]["name"] = list.CNIVersion, list.Name
	text, _ = json.Marshal(list.Plugins[0])
	h.write("/run/bridge.json", string(text))
	h.sh(`ip netns add pod
CNI_COMMAND=ADD CNI_CONTAINERID=pod CNI_NETNS=/run/netns/pod CNI_IFNAME=eth0 CNI_PATH=/usr/lib/cni /usr/lib/cni/bridge </run/bridge.json`)
	h.t.Cleanup(func() { h.sh("ip netns del pod; ip link del hk0; rm -r /run/cni/networks") })
}

func (h moduleHost) checkPodNetwork(f podNetworkFamily) {
	hosts := map[int]moduleHost{1: h, 2: {h.t, h.lab, "w2"}}
	member := func(n int) string {
		return fmt.Sprintf(`{"address":"`+f.node+`","pod_cidr":"`+f.nodeRange+`"}`, n, n)
	}
	restore := func(n int, plugin, peers string) {
		h.t.Helper()
		hosts[n].write("/srv/test/podnet.json", fmt.Sprintf(`{"plugin":%q,"pod_cidr":%q,"node":%s,"peers":[%s]}`, plugin, f.pods, member(n), peers))
		if r := hosts[n].call("podnet.restore", "/srv/test/podnet.json"); r.Status != 0 {
			h.t.Fatal(r.Err())
		}
		hosts[n].returns("[]", "podnet.restore", "/srv/test/podnet.json")
	}
	for n, host := range hosts {
		host.sh(fmt.Sprintf(f.prepare, n) + "; " + f.iptables + " -P FORWARD DROP")
		host.addPod(f, n)
	}
	pod1, pod2 := fmt.Sprintf(f.pod, 1), fmt.Sprintf(f.pod, 2)
	// Pod 2 counts what arrives with pod 1's own address. Host 2 answers that address only by masquerade.
	hosts[2].sh(fmt.Sprintf("ip netns exec pod %[1]s -A INPUT -s %[2]s; %[1]s -A INPUT -s %[2]s -j DROP", f.iptables, pod1))
	reach := func() {
		h.t.Helper()
		hosts[2].sh("ip netns exec pod " + f.iptables + " -Z")
		for _, ping := range []string{
			"ip netns exec pod ping -M do -s 1350 -c1 -W1 " + pod2, "ping -c1 -W1 " + pod2, "ip netns exec pod ping -c1 -W1 " + fmt.Sprintf(f.node, 2),
		} {
			h.await(ping)
		}
		hosts[2].sh("ip netns exec pod " + f.iptables + " -vS INPUT | grep -e '-s .* -c [1-9]'")
	}
	for _, plugin := range []string{"vxlan", "host-gw", "vxlan"} {
		restore(1, plugin, member(2))
		restore(2, plugin, member(1))
		reach()
	}
	for _, drift := range []string{
		"ip link set hk.vxlan down", "ip link set hk.vxlan mtu 1300", "ip link set hk.vxlan address 02:00:00:00:00:01", f.iptables + " -F HK-FORWARD; " + f.iptables + " -t nat -F",
	} {
		h.sh(drift)
		restore(1, "vxlan", member(2))
		reach()
	}

	// A peer leaves. Its entries go, and another's route stays.
	foreign := fmt.Sprintf(f.nodeRange, 9)
	h.sh("ip route add " + foreign + " dev eth0")
	restore(1, "vxlan", "")
	h.want("ip route show table all proto 104; ip neigh show dev hk.vxlan nud permanent; bridge fdb show dev hk.vxlan", "")
	h.sh("ip route del " + foreign + " dev eth0")

	h.write("/srv/test/podnet.json", fmt.Sprintf(`{"plugin":"vxlan","pod_cidr":%q,"node":%s}`, f.pods, member(3)))
	if r := h.call("podnet.restore", "/srv/test/podnet.json", "timeout=0.2"); r.Status != 1 || !strings.Contains(r.Stdout+r.Stderr, "has the node's address") {
		h.t.Errorf("with an address that never comes: %+v", r)
	}
}
