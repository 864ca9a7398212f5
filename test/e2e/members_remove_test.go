//go:build e2e && long

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// traces lists all that a cluster could leave on a machine. Empty folders do not count.
const traces = `
	find /etc /opt /usr/local /usr/sbin/policy-rc.d /var/lib/kubelet /var/lib/etcd /var/log/pods /var/log/containers /run/hk-* /run/netns /run/cni ! -type d 2>/dev/null |
		grep -v -e '^/etc/[a-z]*-$' -e hktraffic -e '^/etc/.pwd.lock' | sort
	ls -d /etc/hk /etc/kubernetes 2>/dev/null || true
	cat /etc/hosts /etc/passwd /etc/group
	systemctl list-units --all --plain --no-legend 'kube*' 'etcd*' 'hk-*' 'containerd*' 'cri-*' | grep -v inactive || true
	pgrep -l '^(etcd|kube|containerd|haproxy|coredns|pause|httpd|sleep)' | cut -d' ' -f2
	grep -e kubelet/ -e containerd/ -e netns/ /proc/mounts || true
	ip -br link | sed 's/[@ ].*//'; ip route; sysctl net.ipv4.ip_forward
	{ iptables-save; ip6tables-save; } | grep -e KUBE -e HK- -e hakube || true`

// TestLongRemoval takes nodes out in each way, and then the whole cluster.
func TestLongRemoval(t *testing.T) {
	c := startCluster(t, "m1 m2 m3 w1 w2")
	// w1 comes with a containerd in use, under a unit of its own; m2 with none at all.
	c.Sh(t, "w1", "cp /lib/systemd/system/containerd.service /etc/systemd/system; echo '# ours' >>/etc/systemd/system/containerd.service; systemctl daemon-reload; systemctl enable --now containerd")
	c.Sh(t, "m2", "rm -r /usr/bin/containerd* /usr/bin/ctr /usr/sbin/runc /usr/lib/cni /lib/systemd/system/containerd.service; systemctl daemon-reload")
	fresh := c.onEach(t, c.nodes, traces)
	wantClean := func(t *testing.T, hosts ...string) {
		t.Helper()
		for host, now := range c.onEach(t, hosts, traces) {
			wantSame(t, "what is on "+host, strings.Split(fresh[host], "\n"), strings.Split(now, "\n"))
		}
	}
	c.converge(t)
	for _, part := range []struct {
		name  string
		check func(*testing.T)
	}{
		{"a healthy master", func(t *testing.T) { checkHealthyMasterRemoved(t, c); wantClean(t, "m1") }},
		{"a crashed master", func(t *testing.T) { checkCrashedMasterRemoved(t, c) }},
		{"reset", func(t *testing.T) { checkReset(t, c); wantClean(t, "m2", "w1", "w2") }},
	} {
		if !t.Run(part.name, part.check) {
			return
		}
	}
}

func checkHealthyMasterRemoved(t *testing.T, c cluster) {
	c.Sh(t, "m1", "cp -r "+pki+" /root/stolen")
	as := func(profile, request string) string {
		return c.Sh(t, "m1", fmt.Sprintf("cd /root/stolen; curl -s -o /dev/null -w '%%{http_code}' --cacert ca.crt --cert %[1]s.crt --key %[1]s.key https://10.77.0.12:6444%s", profile, request))
	}
	const register = `/api/v1/nodes?dryRun=All -H Content-Type:application/json -d '{"metadata": {"name": "m1"}}'`
	// curl prints 000 if it is given no answer.
	atEtcd := func(profile string) string {
		return c.Sh(t, "m1", fmt.Sprintf("cd /root/stolen; curl -s -o /dev/null -w '%%{http_code}' --cacert etcd-ca.crt --cert %[1]s.crt --key %[1]s.key https://10.77.0.12:2379/version || true", profile))
	}
	answers := func() []string {
		return []string{as("admin", "/api/v1/secrets"), as("kube-proxy", "/api/v1/services"), as("kubelet", register), atEtcd("etcd"), atEtcd("apiserver-etcd-client")}
	}
	wantSame(t, "the answers to a node's credentials", []string{"200", "200", "409", "200", "200"}, answers())

	// The judge excuses what a change of leader drops only by the logs of nodes that stay.
	c.makeLeader(t, "m2", "10.77.0.11", "10.77.0.12", "10.77.0.13")
	wantText(t, c.remove(t, 0, "m1", "--test"), "w1 joins etcd", "m1 leaves etcd")
	c.wantMembers(t, masters...)
	c.nodes = []string{"m2", "m3", "w1", "w2"}
	traffic := c.startTraffic(t)
	wantText(t, c.remove(t, 0, "m1"), "the worker w1 will hold all of the cluster's data")
	traffic.judge(t)

	c.wantMembers(t, "m2", "m3", "w1")
	wantSame(t, "the number of Nodes", len(c.nodes), len(c.liveNodes(t)))
	wantSame(t, "the answers to a removed node's credentials", []string{"403", "403", "422", "000", "000"}, answers())
	wantSame(t, "the exit status for its minion", 3, c.hk("run", "m1", "test.ping").Status)
	wantSame(t, "the slots", "[]\n", c.hk("lock", "list", "--out", "json").Stdout)
	wantSame(t, "what w2 has of m1", "", c.Sh(t, "w2", "grep 10.77.0.11 /etc/hosts /etc/hk/haproxy/haproxy.cfg /etc/hk/podnet.json || true"))
	c.wantConverged(t)
}

// checkCrashedMasterRemoved has it hold a slot, while a worker is down too.
func checkCrashedMasterRemoved(t *testing.T, c cluster) {
	c.MustRun(t, "add", "m4", "--roles", "kube-master")
	c.orch(t, 0, "run", "kubernetes", "--wait")
	c.Must(t, "admin", "hkmaster", "node", "maintenance", "m3", "on", "--wait")
	c.MustRun(t, "crash", "m3")
	c.MustRun(t, "crash", "w2")
	c.Await(t, "the master to miss them", patience, func() error {
		return c.Exec("admin", "sh", "-c", `[ $(hkmaster minion list --out json | grep -o '"connected": *true' | wc -l) = 3 ]`).Err()
	})
	wantText(t, c.remove(t, 2, "m3"), "is not connected", "--force")
	wantText(t, c.remove(t, 0, "m3", "--force"), "m4 joins etcd", "on their return: w2")
	c.wantMembers(t, "m2", "m4", "w1")
	wantSame(t, "the slots", "[]\n", c.hk("lock", "list", "--out", "json").Stdout)
	wantText(t, c.orch(t, 1, "run", "reset", "--yes", "--wait").text, "nothing was changed", "w2: did not answer")

	c.MustRun(t, "start", "w2")
	c.Await(t, "w2 to catch up", patience, func() error {
		return c.Exec("w2", "sh", "-c", "! grep 10.77.0.13 /etc/hosts /etc/hk/haproxy/haproxy.cfg").Err()
	})
}

const volumePod = `
apiVersion: v1
kind: Pod
metadata: {name: volumes}
spec:
  nodeName: w1
  containers:
    - name: volumes
      image: ` + busybox + `
      command: [sleep, "86400"]
      ports: [{containerPort: 80, hostPort: 8099}]
      volumeMounts: [{name: data, mountPath: /data, subPath: part}]
  volumes: [{name: data, hostPath: {path: /srv/data}}]
`

func checkReset(t *testing.T, c cluster) {
	c.WriteFile(t, "w1", "/srv/data/part/precious", "kept")
	c.applyObjects(t, volumePod)
	c.Kubectl(t, "wait", "--for", "condition=Ready", "pod/volumes", "--timeout", "2m")
	wantSame(t, "the exit status with no confirmation", 2, c.hk("orch", "run", "reset").Status)
	if result := c.hk("run", "w1", "state.apply", "hakube.clean"); !strings.Contains(result.Stdout+result.Stderr, "is a node of the cluster") {
		t.Errorf("a node was cleaned by hand: %+v", result)
	}
	c.orch(t, 0, "run", "reset", "--test")
	c.Sh(t, "w1", "systemctl is-active etcd kubelet")

	c.orch(t, 0, "run", "reset", "--yes", "--wait")
	wantSame(t, "a volume's data", "kept", c.Sh(t, "w1", "cat /srv/data/part/precious"))
	wantSame(t, "what is in the machine's own containerd", "", c.Sh(t, "w1", "ctr -n k8s.io containers ls -q; ctr -n k8s.io images ls -q"))
	wantText(t, c.Sh(t, "w1", "systemctl cat containerd"), "# ours")
	if roles := c.hk("minion", "list").Stdout; strings.Contains(roles, "etcd") {
		t.Errorf("assigned roles are left:\n%s", roles)
	}
}

// TestLongRebuild resets a cluster without a machine that is down, and builds a new one on them both.
func TestLongRebuild(t *testing.T) {
	c := startCluster(t, "m1 w1", "--masters", "1", "--workers", "1")
	c.converge(t)
	c.Kubectl(t, "create", "configmap", "old")
	c.Sh(t, "m1", "cp -r "+pki+" /root/old")
	c.Sh(t, "w1", "systemctl stop hkminion")
	reset := c.orch(t, 1, "run", "reset", "--yes", "--wait", "--pillar", `{"force": true}`)
	wantSame(t, "the absent", []string{"w1"}, reset.Absent)

	c.Sh(t, "w1", "systemctl start hkminion")
	c.awaitMinions(t)
	wantText(t, c.orch(t, 1, "run", "kubernetes").text, "w1: belongs to a cluster that this master does not know")
	c.Must(t, "admin", "hkmaster", "run", "w1", "state.apply", "hakube.clean")
	c.converge(t)
	c.wantReady(t)
	wantSame(t, "the old cluster's objects", "", c.Kubectl(t, "get", "configmap", "old", "--ignore-not-found"))
	for _, file := range []string{"ca.crt", "etcd-ca.crt", "service-account.key", "encryption.yaml"} {
		wantSame(t, "cmp of the old and the new "+file, 1, c.Exec("m1", "cmp", "-s", "/root/old/"+file, pki+file).Status)
	}
	c.wantWorkload(t, "w1", "w1")
}
