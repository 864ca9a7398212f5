//go:build e2e && long

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const firewallPillar = "machine: {firewall: {enabled: true, allow: [22/tcp, 9100/tcp from nodes]}}"

// TestLongFirewall follows a cluster that has its firewall from the start. w1 and m2 run firewalld.
func TestLongFirewall(t *testing.T) {
	c := startCluster(t, "m1 w1", "--masters", "1", "--workers", "1")
	c.setPillar(t, firewallPillar)
	c.Sh(t, "m1", "nft add table inet others")
	c.startFirewalld(t, "w1")
	wantText(t, c.orch(t, 0, "run", "kubernetes", "--test").text, "/etc/hk/firewall.nft")
	c.converge(t)
	c.runEveryPart(t,
		updatePart{"the cluster works", checkThroughFirewalls},
		updatePart{"all else is closed", checkClosedPorts},
		updatePart{"a flushed table returns, and a master keeps its ports", checkFirewallDrift},
		updatePart{"masters join and etcd grows", checkGrowthBehindFirewalls},
		updatePart{"only members and masters reach etcd", checkEtcdIsClosed},
		updatePart{"it holds after a reboot without the master", checkFirewallsAfterReboot},
		updatePart{"a member is removed", checkRemovalBehindFirewalls},
		updatePart{"etcd shrinks", checkShrinkingBehindFirewalls},
		updatePart{"balancers", checkBalancersBehindFirewalls},
		updatePart{"switched off", checkFirewallsOff},
	)
}

// runEveryPart goes on after a failure.
func (c cluster) runEveryPart(t *testing.T, parts ...updatePart) {
	for _, part := range parts {
		t.Run(part.name, func(t *testing.T) {
			defer c.explainFailure(t)
			part.check(t, c)
		})
	}
}

func (c cluster) aptInstall(t *testing.T, host, packages string) {
	t.Helper()
	c.Sh(t, host, "apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "+packages)
}

func (c cluster) startFirewalld(t *testing.T, host string) {
	t.Helper()
	c.aptInstall(t, host, "firewalld")
	// firewalld cuts the connections that were open before it.
	c.Sh(t, host, "systemctl enable --now firewalld; firewall-cmd --state; systemctl restart hkminion")
	c.awaitMinions(t)
}

// wantPorts tries each ADDRESS:PORT from a host, or from a pod if from starts with "pod/". Something must
// listen on them all: a firewall drops packets, or in firewalld's case answers that there is no route.
func (c cluster) wantPorts(t *testing.T, from, open, closed string) {
	t.Helper()
	try, command := `timeout 3 bash -c "exec 3<>/dev/tcp/${to%:*}/${to#*:}"`, []string{"exec", from, "--"}
	if strings.HasPrefix(from, "pod/") {
		try, command = `timeout 3 nc ${to%:*} ${to#*:} -e /bin/sh -c :`, append([]string{"kubectl"}, command...)
	}
	script := fmt.Sprintf(`for to in %s %s; do (if said=$(%s 2>&1); then echo "$to open"; else echo "$to closed $said"; fi) & done; wait`, open, closed, try)
	got := c.MustRun(t, append(command, "sh", "-c", script)...)
	for verdict, places := range map[string]string{" open": open, " closed": closed} {
		for to := range strings.FieldsSeq(places) {
			if !strings.Contains(got, to+verdict) || strings.Contains(got, "refused") {
				t.Errorf("from %s, %s should be%s:\n%s", from, to, verdict, got)
			}
		}
	}
}

func checkThroughFirewalls(t *testing.T, c cluster) {
	c.wantReady(t)
	c.Kubectl(t, "taint", "node", "m1", "node-role.kubernetes.io/control-plane-")
	c.wantWorkload(t, "w1", "m1")
	c.Kubectl(t, "create", "service", "nodeport", "outside", "--tcp", "80:8080", "--node-port", "30080")
	c.Kubectl(t, "set", "selector", "service", "outside", "app=web")
	c.awaitNodePorts(t)
	c.wantPorts(t, "pod/web", "10.96.0.1:443 10.77.0.11:6444 10.77.0.11:10250 10.77.0.12:10250", "")
	c.wantPorts(t, "pod/client", "10.96.0.1:443 10.77.0.12:10250", "")
	c.converge(t) // the taint returns
	c.wantConverged(t)
}

func (c cluster) awaitNodePorts(t *testing.T) {
	t.Helper()
	for _, address := range []string{"10.77.0.11", "10.77.0.12"} {
		c.Await(t, "the NodePort on "+address, patience, func() error { return c.Exec("admin", "curl", "-fsS", "-m", "3", address+":30080").Err() })
	}
}

func checkClosedPorts(t *testing.T, c cluster) {
	for _, host := range c.nodes {
		c.WriteFile(t, host, "/run/listener.cfg", "listen a\n  bind :22,:9100,:9200\n")
		c.Sh(t, host, "systemd-run --unit listener -p Type=notify haproxy -Ws -f /run/listener.cfg")
	}
	c.wantPorts(t, "admin", "10.77.0.11:22 10.77.0.12:22 10.77.0.11:6443",
		"10.77.0.11:6444 10.77.0.11:2379 10.77.0.11:10250 10.77.0.12:10250 10.77.0.11:9100 10.77.0.12:9100")
	c.wantPorts(t, "w1", "10.77.0.11:9100", "10.77.0.11:9200 10.77.0.11:2379 10.77.0.11:2380")
	c.wantPorts(t, "m1", "10.77.0.12:9100", "10.77.0.12:9200")
	c.Kubectl(t, "exec", "web", "--", "ping", "-c1", "-W5", "10.77.0.11")
	wantText(t, c.Sh(t, "w1", "firewall-cmd --info-policy hakube; nft list table inet hakube"), `source ipset="hakube-nodes" port port="8472"`, "policy accept")
	c.Sh(t, "m1", "nft list table inet others")
}

func checkFirewallDrift(t *testing.T, c cluster) {
	c.Sh(t, "m1", "nft flush chain inet hakube input; nft add rule inet hakube input accept")
	c.Must(t, "admin", "hkmaster", "run", "m1", "state.apply", "hakube.peers")
	c.wantPorts(t, "admin", "", "10.77.0.11:2379")

	c.Sh(t, "m1", "systemd-run --unit second-master -p Type=notify hkmaster --data-dir /run/second-master serve --listen :7500 --nats-listen :7501")
	c.Must(t, "admin", "hkmaster", "run", "m1", "state.apply", "hakube.firewall")
	c.wantPorts(t, "admin", "10.77.0.11:7500 10.77.0.11:7501", "")
	c.Sh(t, "m1", "systemctl stop second-master")
	c.Must(t, "admin", "hkmaster", "run", "m1", "state.apply", "hakube.firewall")
	wantText(t, c.Sh(t, "m1", "nft list table inet hakube"), "dport 7500")
}

func checkGrowthBehindFirewalls(t *testing.T, c cluster) {
	c.Sh(t, "w1", "firewall-cmd --add-port 9200/tcp")
	c.MustRun(t, "add", "m2")
	c.MustRun(t, "add", "m3")
	c.startFirewalld(t, "m2")
	c.Must(t, "admin", "hkmaster", "role", "add", "m[23]", "kube-master")
	c.awaitNode(t, "m2")
	c.awaitNode(t, "m3")
	c.orch(t, 0, "run", "kubernetes", "--wait")
	c.wantMembers(t, masters...)
	// A reload of firewalld would have dropped that port.
	c.wantPorts(t, "m3", "10.77.0.12:10250 10.77.0.12:9200", "")
	c.wantConverged(t)
}

const etcdPorts = "10.77.0.11:2379 10.77.0.11:2380 10.77.0.13:2379 10.77.0.13:2380"

func checkEtcdIsClosed(t *testing.T, c cluster) {
	c.Kubectl(t, "run", "on-m2", "--image", busybox, "--overrides", `{"spec": {"nodeName": "m2"}}`, "--command", "sleep", "86400")
	c.Kubectl(t, "wait", "pod/on-m2", "--for", "condition=Ready", "--timeout", patience.String())
	c.wantPorts(t, "m3", etcdPorts, "")
	for _, from := range []string{"admin", "w1", "pod/web", "pod/client", "pod/on-m2"} {
		c.wantPorts(t, from, "10.77.0.11:6443 10.77.0.13:6443", etcdPorts)
	}
}

func checkFirewallsAfterReboot(t *testing.T, c cluster) {
	c.Sh(t, "admin", "systemctl stop hkmaster")
	defer func() {
		c.Sh(t, "admin", "systemctl start hkmaster")
		c.awaitMinions(t)
		wantSame(t, "changes", 0, c.orch(t, 0, "run", "kubernetes", "--wait").Changed)
	}()
	for _, host := range []string{"m1", "w1"} {
		c.MustRun(t, "crash", host)
		c.MustRun(t, "start", host)
	}
	c.awaitPage(t)
	c.awaitNodePorts(t)
	c.Sh(t, "w1", "firewall-cmd --state; iptables -t nat -S HK-POSTROUTING")
	c.wantPorts(t, "w1", "10.77.0.11:6444", etcdPorts)
	c.wantPorts(t, "admin", "10.77.0.11:6443", "10.77.0.11:6444 10.77.0.12:10250")
}

// checkRemovalBehindFirewalls has the worker take the member's place.
func checkRemovalBehindFirewalls(t *testing.T, c cluster) {
	c.remove(t, 0, "m3")
	c.wantMembers(t, "m1", "m2", "w1")
	c.wantPorts(t, "m3", "10.77.0.11:6443", etcdPorts+" 10.77.0.12:2379 10.77.0.13:6444")
	c.wantPorts(t, "pod/web", "", etcdPorts+" 10.77.0.12:2379")
	c.wantNoFirewall(t, "m3")
}

// checkShrinkingBehindFirewalls needs the votes of two members that are on their way out.
func checkShrinkingBehindFirewalls(t *testing.T, c cluster) {
	c.Kubectl(t, "delete", "pod", "web", "--now")
	c.remove(t, 0, "w1")
	c.wantMembers(t, "m1")
	c.wantPorts(t, "m2", "10.77.0.11:2379", "10.77.0.11:2380")
	c.wantNoFirewall(t, "w1")
}

// checkBalancersBehindFirewalls would find the address on both if either dropped the other's VRRP.
func checkBalancersBehindFirewalls(t *testing.T, c cluster) {
	c.setPillar(t, firewallPillar+"\napi: {lb: {address: 10.77.0.200}}")
	c.Must(t, "admin", "hkmaster", "role", "add", "m[12]", "lb")
	c.orch(t, 0, "run", "kubernetes", "--wait")
	c.wantPorts(t, "admin", "10.77.0.200:8443", "")
	held := c.onEach(t, masters[:2], "ip -o address show to 10.77.0.200 | wc -l")
	if held["m1"] == held["m2"] {
		t.Errorf("how often each holds the address: %v", held)
	}
}

func (c cluster) wantNoFirewall(t *testing.T, host string) {
	t.Helper()
	wantSame(t, "what is left on "+host, "", c.Sh(t, host, `nft list ruleset | grep -E 'inet hakube|hakube-nodes|policy_hakube' || true
		find /etc -name 'hk-firewall*' -o -name firewall.nft -o -name hakube-firewalld.conf -o -path '/etc/firewalld/*hakube*'`))
}

// checkFirewallsOff leaves out the orchestration, which would refuse a firewalld that blocks the cluster.
func checkFirewallsOff(t *testing.T, c cluster) {
	c.setPillar(t, "")
	c.Must(t, "admin", "hkmaster", "run", "m[12]", "state.apply", "hakube.firewall")
	for _, host := range masters[:2] {
		c.wantNoFirewall(t, host)
	}
	c.wantPorts(t, "admin", "10.77.0.11:6444 10.77.0.11:2379", "")
	c.Sh(t, "m2", "firewall-cmd --state; iptables -t nat -S HK-POSTROUTING")
}
