//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

var masters = []string{"m1", "m2", "m3"}

// TestHighAvailability follows one cluster of three masters and two workers
// through its life. Each part leaves it healthy for the next.
func TestHighAvailability(t *testing.T) {
	c := startCluster(t, "m1 m2 m3 w1 w2")
	for _, part := range []struct {
		name  string
		check func(*testing.T, cluster)
	}{
		{"a test run changes nothing", checkTestOnFreshHosts},
		{"preflight names every problem", checkPreflight},
		{"a failed service shows its log", checkFailedService},
		{"the run survives kill -9", checkKilledMaster},
		{"shape", checkShape},
		{"workload", func(t *testing.T, c cluster) { c.wantWorkload(t, "w1", "w2") }},
		{"a second run does nothing", checkSecondRun},
		{"credentials", checkCredentials},
		{"kubeconfig", checkKubeconfig},
		{"proxy", checkProxy},
		{"settings", checkSettings},
		{"secrets stay secret", checkSecrets},
		{"haproxy reloads", checkHAProxyReload},
		{"restarts need a permit", checkPermits},
		{"any master may crash", checkCrashedMasters},
		{"nodes reboot without the master", checkRebootWithoutMaster},
		{"an unreachable worker", checkUnreachableWorker},
		{"a state restarts the minion", checkMinionRestart},
		{"the master's name moves", checkMasterMoves},
		{"a rolling update fails no request", checkShortUpdate},
		{"a new master founds no second cluster", checkLostDatabase},
	} {
		if !t.Run(part.name, func(t *testing.T) { part.check(t, c) }) {
			return
		}
	}
}

// fingerprints describe all that the states could change on each node.
func (c cluster) fingerprints(t *testing.T) map[string]string {
	t.Helper()
	return c.onEach(t, c.nodes, `
		find /etc /opt /usr/local /var/lib /run/hk* -regextype egrep -regex '/var/lib/(hkminion|systemd|(etcd|kubelet|containerd|cni)/.*)' -prune -o -printf '%p %m %u %s %T@\n' 2>/dev/null | sort
		systemctl list-units --type=service --state=running --plain --no-legend
		ip -br link; ip route; sysctl net.ipv4.ip_forward; iptables -S`)
}

func checkTestOnFreshHosts(t *testing.T, c cluster) {
	before := c.fingerprints(t)
	r := c.orch(t, 0, "run", "kubernetes", "--test")
	if r.Changed == 0 {
		t.Error("nothing would change")
	}
	wantText(t, r.text, "etcd 3.6.17 on m1, m2, m3", "+10.77.0.14 w1.hakube.internal", "would_run")
	wantSame(t, "the hosts", before, c.fingerprints(t))
	if roles := c.hk("minion", "list").Stdout; strings.Contains(roles, "etcd") {
		t.Errorf("roles were assigned:\n%s", roles)
	}
	wantSame(t, "stored artifacts", "[]\n", c.hk("artifact", "list", "--out", "json").Stdout)
}

func checkPreflight(t *testing.T, c cluster) {
	c.WriteFile(t, "w1", "/etc/kubernetes/kubelet.conf", "kubeadm's")
	c.WriteFile(t, "w2", "/etc/ufw/ufw.conf", "ENABLED=yes\n")
	c.WriteFile(t, "w2", "/usr/sbin/ufw", "stands in for the program")
	c.WriteFile(t, "m2", "/run/squatter.cfg", "listen squat\n  bind :2379\n")
	c.Sh(t, "m2", "systemd-run --unit squatter -p Type=notify haproxy -Ws -f /run/squatter.cfg")
	c.Sh(t, "m3", "systemd-run --unit firewalld sleep 1h")
	c.setPillar(t, "network:\n  service_cidr: 10.244.0.0/20\n  plugn: none\netcd:\n  version: 3.5.0\n")
	before := c.fingerprints(t)

	wantText(t, c.orch(t, 2, "run", "kubernetes").text,
		`test.sls:3: network:plugn`, `did you mean "plugin"`,
		"test.sls:2: network:service_cidr: 10.244.0.0/20 overlaps",
		"w1: another tool has made it a Kubernetes or etcd node (found /etc/kubernetes/kubelet.conf)",
		"w2: ufw is enabled", "remedy: ufw disable",
		"m2: port 2379, which etcd needs, is in use by haproxy (squatter.service)",
		"m3: firewalld is running",
		"etcd-3.5.0")
	wantSame(t, "the hosts", before, c.fingerprints(t))

	c.Sh(t, "w1", "rm -r /etc/kubernetes")
	c.Sh(t, "w2", "rm -r /etc/ufw /usr/sbin/ufw")
	c.Sh(t, "m2", "systemctl stop squatter")
	c.Sh(t, "m3", "systemctl stop firewalld")

	c.setPillar(t, "")
	c.WriteFile(t, "admin", "/srv/hakube/states/kube-proxy/init.sls", "proxy:\n  file.managed:\n    - name: /etc/x\n    - contnts: y\n")
	before = c.fingerprints(t)
	wantText(t, c.orch(t, 2, "run", "kubernetes").text, "kube-proxy/init.sls:4", `did you mean "contents"`)
	wantSame(t, "the hosts", before, c.fingerprints(t))
	c.Sh(t, "admin", "rm -r /srv/hakube/states/kube-proxy")
}

func checkFailedService(t *testing.T, c cluster) {
	c.setPillar(t, "kubernetes: {extra_args: {kube-apiserver: {no-such-flag: 1}}}")
	wantText(t, c.orch(t, 1, "run", "kubernetes").text, "unknown flag: --no-such-flag")
	c.setPillar(t, "")
}

// checkKilledMaster also shows that running again completes a cluster whose first run failed.
func checkKilledMaster(t *testing.T, c cluster) {
	id := c.orch(t, 0, "run", "kubernetes", "--detach").Run
	c.killMasterDuring(t, id, "Start the API servers")
	c.killMasterDuring(t, id, "Start the kubelets")
	if r := c.orch(t, 0, "watch"); r.Run != id || r.Status != "succeeded" {
		t.Errorf("run %s was started, but run %s %s", id, r.Run, r.Status)
	}
}

// killMasterDuring does kill -9 while a step of a run is running, and starts the master again.
func (c cluster) killMasterDuring(t *testing.T, run, step string) {
	t.Helper()
	const script = `until hkmaster orch show "$1" | grep -q "^running  *$2"; do sleep 0.05; done
		kill -9 "$(systemctl show -P MainPID hkmaster)"; systemctl stop hkmaster; systemctl start hkmaster`
	c.Must(t, "admin", "timeout", fmt.Sprint(patience.Seconds()), "sh", "-ec", script, "sh", run, step)
}

func checkShape(t *testing.T, c cluster) {
	c.wantReady(t)
	c.wantVoters(t, masters...)
	var pods corev1.PodList
	decode(t, c.Kubectl(t, "get", "pods", "-n", "kube-system", "-o", "json"), &pods)
	var proxies []string
	for _, pod := range pods.Items {
		if pod.Name == "haproxy-"+pod.Spec.NodeName && pod.Status.Phase == corev1.PodRunning &&
			pod.Spec.PriorityClassName == "system-node-critical" && *pod.Spec.Priority == 2000001000 {
			proxies = append(proxies, pod.Spec.NodeName)
		}
	}
	wantSame(t, "nodes with a running, critical haproxy pod", c.nodes, proxies)

	for name, node := range c.liveNodes(t) {
		tainted := len(node.Spec.Taints) > 0 && strings.Contains(node.String(), "Key:node-role.kubernetes.io/control-plane")
		wantSame(t, "whether "+name+" is tainted", name[0] == 'm', tainted)
	}
	wantText(t, c.Sh(t, "m1", "ss -Hltn sport = :6443"), "0.0.0.0:6443")
	wantText(t, c.Sh(t, "w1", "ss -Hltn sport = :6443"), "127.0.0.1:6443")
	wantSame(t, "the API by its internal name", "ok", c.Sh(t, "w1", "curl -sS --cacert "+pki+"ca.crt https://api.hakube.internal:6443/readyz"))
	wantText(t, c.Kubectl(t, "get", "configmap", "-n", "kube-system", "extension-apiserver-authentication", "-o", "yaml"), "requestheader-client-ca-file", "front-proxy-client")
	wantText(t, c.hk("status").Stdout, "5 of 5 connected", "leader")
}

func checkSecondRun(t *testing.T, c cluster) {
	before := c.processes(t, c.nodes...)
	c.wantConverged(t)
	wantSame(t, "changes in a test run", 0, c.orch(t, 0, "run", "kubernetes", "--test").Changed)

	highstate := c.hk("run", "*", "state.apply", "--out", "json")
	var results map[string]map[string]struct {
		Result  bool
		Changes map[string]any
	}
	decode(t, highstate.Stdout, &results)
	for _, node := range c.nodes {
		if _, ok := results[node]["service_|-kubelet_|-kubelet_|-running"]; !ok {
			t.Errorf("the highstate of %s lacks kubelet", node)
		}
		for key, state := range results[node] {
			if !state.Result || len(state.Changes) > 0 {
				t.Errorf("%s on %s: %+v", key, node, state)
			}
		}
	}
	wantSame(t, "the daemons", before, c.processes(t, c.nodes...))
}
