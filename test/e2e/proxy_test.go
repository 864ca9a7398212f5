//go:build e2e

package e2e

import "testing"

const (
	proxyKubectl = "/srv/hakube/artifacts/*/kubectl-* --kubeconfig /run/proxy.kubeconfig "
	proxyCurl    = "curl -sSf --cacert /run/proxy.ca --cert /run/proxy.pem "
	proxyLog     = "journalctl -o cat -u proxy"
)

// checkProxy needs three masters, and leaves the cluster as it found it.
func checkProxy(t *testing.T, c cluster) {
	c.Sh(t, "admin", "systemd-run --unit proxy -p RemainAfterExit=yes -p StandardOutput=truncate:/run/proxy.json -p StandardError=journal hkmaster proxy --listen localhost:0 --out json")
	defer func() {
		if t.Failed() {
			t.Log(c.Sh(t, "admin", proxyLog+" | tail -30"))
		}
	}()
	c.Await(t, "the proxy", patience, func() error { return c.Exec("admin", "test", "-s", "/run/proxy.json").Err() })
	var offer struct {
		Server  string
		Command string `json:"kubeconfig_command"`
	}
	decode(t, c.Must(t, "admin", "cat", "/run/proxy.json"), &offer)
	c.Sh(t, "admin", offer.Command+` >/run/proxy.kubeconfig
		awk '/client-(certificate|key)-data/ {print $2}' /run/proxy.kubeconfig | base64 -d >/run/proxy.pem
		awk '/authority-data/ {print $2}' /run/proxy.kubeconfig | base64 -d >/run/proxy.ca`)
	const where = "config view -o 'jsonpath={.clusters[0].cluster.server} {.clusters[0].cluster.insecure-skip-tls-verify}'"
	wantSame(t, "the kubeconfig's server", offer.Server, c.Sh(t, "admin", proxyKubectl+where))
	wantText(t, c.Sh(t, "admin", proxyKubectl+"auth whoami"), "hakube:admins")
	taken := c.hk("proxy", "--listen", offer.Server[len("https://"):])
	wantSame(t, "the exit status on a port in use", 1, taken.Status)
	wantText(t, taken.Stderr, "address already in use", "--listen")

	t.Run("streams", func(t *testing.T) { checkProxyStreams(t, c) })
	t.Run("too many connections", func(t *testing.T) { checkProxyLimit(t, c, offer.Server) })
	t.Run("hkmaster restarts", func(t *testing.T) { checkProxyRestart(t, c) })
	t.Run("masters fail", func(t *testing.T) { checkProxyFailover(t, c, offer.Server) })

	c.followThroughProxy(t, "last", "get nodes --watch", "m1")
	c.Sh(t, "admin", "systemctl kill --signal INT proxy")
	c.awaitOnAdmin(t, "the proxy to end", "systemctl show -P SubState proxy", "exited")
	c.Sh(t, "admin", "systemctl stop proxy; rm /run/proxy.*")
}

func (c cluster) awaitOnAdmin(t *testing.T, what, script, text string) {
	t.Helper()
	c.Await(t, what, patience, func() error {
		return c.Exec("admin", "sh", "-c", "out=$("+script+` 2>&1); echo "$out"; echo "$out" | grep -qF "$1"`, "sh", text).Err()
	})
}

// followThroughProxy leaves kubectl running once it has printed first. Its output is in /run/proxy.NAME.
func (c cluster) followThroughProxy(t *testing.T, name, args, first string) {
	t.Helper()
	c.Must(t, "admin", "systemd-run", "--collect", "sh", "-c", proxyKubectl+args+" >/run/proxy."+name+" 2>&1")
	c.awaitOnAdmin(t, "kubectl "+args, "cat /run/proxy."+name, first)
}

func checkProxyStreams(t *testing.T, c cluster) {
	c.awaitOnAdmin(t, "the default service account", proxyKubectl+"get serviceaccounts -o name", "serviceaccount/default")
	c.Sh(t, "admin", proxyKubectl+"run proxied --image "+busybox+" --command -- sh -c 'echo early; exec sleep 86400'")
	defer c.Sh(t, "admin", proxyKubectl+"delete pod proxied --now")
	c.Sh(t, "admin", proxyKubectl+"wait pod/proxied --for condition=Ready --timeout "+patience.String())
	c.followThroughProxy(t, "watch", "get pod proxied --watch --show-labels", "run=proxied")
	c.followThroughProxy(t, "logs", "logs -f proxied", "early")

	// All three are silent for longer than any deadline on their way.
	wantSame(t, "exec", "awake", c.Sh(t, "admin", proxyKubectl+"exec proxied -- sh -c 'sleep 25; echo late >/proc/1/fd/1; echo awake'"))
	c.Sh(t, "admin", proxyKubectl+"label pod proxied seen=late")
	c.awaitOnAdmin(t, "the watch", "cat /run/proxy.watch", "seen=late")
	c.awaitOnAdmin(t, "the log", "cat /run/proxy.logs", "late")

	c.Sh(t, "admin", "head -c 16M /dev/urandom >/run/proxy.sent; "+proxyKubectl+"exec -i proxied -- cat </run/proxy.sent | cmp - /run/proxy.sent")
}

// checkProxyLimit opens more watches than one minion has streams.
func checkProxyLimit(t *testing.T, c cluster, server string) {
	c.Sh(t, "admin", "systemd-run --collect --unit flood "+proxyCurl+
		"--http1.1 --parallel --parallel-immediate --parallel-max 150 '"+server+"/api/v1/namespaces?watch=1&n=[1-150]'")
	c.awaitOnAdmin(t, "a refusal", proxyLog, "64 connections already")
	if err := c.hk("status").Err(); err != nil {
		t.Errorf("with the proxy full: %v", err)
	}
	c.Sh(t, "admin", "systemctl stop flood")
	c.awaitOnAdmin(t, "room for a connection", proxyKubectl+"get nodes -o name", "node/m1")
}

func checkProxyRestart(t *testing.T, c cluster) {
	c.followThroughProxy(t, "cut", "get nodes --watch", "m1")
	c.Sh(t, "admin", "systemctl stop hkmaster")
	c.awaitOnAdmin(t, "word of the cut", proxyLog, "the master went away")
	c.Exec("admin", "sh", "-c", proxyKubectl+"get --raw /readyz --request-timeout 1s")
	c.awaitOnAdmin(t, "word of the missing master", proxyLog, "no master answers")
	c.Sh(t, "admin", "systemctl start hkmaster")
	c.awaitMinions(t)
	wantText(t, c.Sh(t, "admin", proxyKubectl+"get nodes -o name"), "node/m1")
}

func checkProxyFailover(t *testing.T, c cluster, server string) {
	// Each is a new connection, with no second try, and needs nothing of etcd.
	wantServed := func(when string) {
		t.Helper()
		ping := "for i in $(seq 10); do " + proxyCurl + "--max-time 9 " + server + "/livez/ping; done"
		if err := c.Exec("admin", "sh", "-ec", ping).Err(); err != nil {
			t.Errorf("%s: %v", when, err)
		}
	}
	c.MustRun(t, "crash", "m1")
	wantServed("with m1 crashed")
	c.awaitOnAdmin(t, "a read from etcd without m1", proxyKubectl+"get nodes -o name", "node/m1")
	c.Sh(t, "m2", "systemctl stop kube-apiserver")
	wantServed("with only the API server of m3")

	c.Sh(t, "m2", "systemctl start kube-apiserver")
	c.MustRun(t, "start", "m1")
	c.awaitHealth(t)
}
