//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/hakube/hakube/test/labtest"
)

const (
	patience = 3 * time.Minute
	busybox  = "lab.test/busybox:1"
	pki      = "/etc/hk/pki/"
)

// cluster is a lab, with the operator's commands at hand.
type cluster struct {
	*labtest.Lab
	// nodes run pods.
	nodes []string
}

// startCluster brings up hosts on which no cluster is built yet.
func startCluster(t *testing.T, nodes string, upArgs ...string) cluster {
	t.Helper()
	c := cluster{labtest.Start(t, upArgs...), strings.Fields(nodes)}
	c.WriteFile(t, "admin", "/srv/hakube/pillar/top.sls", "base:\n  '*': [lab, workload, test]\n")
	c.WriteFile(t, "admin", "/srv/hakube/pillar/workload.sls", "images: {preload: ["+busybox+"]}\n")
	c.setPillar(t, "")
	return c
}

// setPillar replaces the test's own part of the pillar.
func (c cluster) setPillar(t *testing.T, text string) {
	t.Helper()
	c.WriteFile(t, "admin", "/srv/hakube/pillar/test.sls", text)
}

func (c cluster) hk(args ...string) labtest.Result {
	return c.Exec("admin", append([]string{"hkmaster"}, args...)...)
}

// run is what "hkmaster orch" prints as JSON.
type run struct {
	Run, Status string
	Changed     int
	Absent      []string
	Steps       []struct{ ID, Status string }
	// text is all that the command printed.
	text string
}

// orch runs an orch command, and fails the test unless it exits with status.
func (c cluster) orch(t *testing.T, status int, args ...string) (r run) {
	t.Helper()
	result := c.hk(append([]string{"orch", "--out", "json"}, args...)...)
	if result.Status != status {
		t.Fatalf("hkmaster orch %s: exit status %d, want %d\n%s", strings.Join(args, " "), result.Status, status, result.Stderr)
	}
	decode(t, result.Stdout, &r)
	r.text = result.Stderr + result.Stdout
	return r
}

func (c cluster) converge(t *testing.T) run {
	t.Helper()
	return c.orch(t, 0, "run", "kubernetes")
}

func (c cluster) awaitMinions(t *testing.T) {
	t.Helper()
	c.Await(t, "every minion", patience, func() error { return c.hk("run", "*", "test.ping", "--timeout", "2").Err() })
}

func (c cluster) awaitHealth(t *testing.T) {
	t.Helper()
	c.Await(t, "a healthy cluster", patience, func() error { return c.hk("status").Err() })
}

// awaitDNSPods is for tests that then compare processes: a run ends at the first answer of DNS, while other pods may still start.
func (c cluster) awaitDNSPods(t *testing.T) {
	t.Helper()
	c.Kubectl(t, "rollout", "status", "-n", "kube-system", "deployment/coredns", "--timeout", patience.String())
}

func decode(t *testing.T, text string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantSame[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// onEach gives a script's output by host.
func (c cluster) onEach(t *testing.T, hosts []string, script string) map[string]string {
	t.Helper()
	outputs := map[string]string{}
	for _, host := range hosts {
		outputs[host] = c.Sh(t, host, script)
	}
	return outputs
}

// processes lists the cluster's daemons on each host, so that a restart shows.
func (c cluster) processes(t *testing.T, hosts ...string) map[string]string {
	t.Helper()
	return c.onEach(t, hosts, `pgrep -l '^(etcd|kube.*|containerd|haproxy|coredns)$'`)
}

func (c cluster) liveNodes(t *testing.T) map[string]corev1.Node {
	t.Helper()
	var list corev1.NodeList
	decode(t, c.Kubectl(t, "get", "nodes", "-o", "json"), &list)
	nodes := map[string]corev1.Node{}
	for _, node := range list.Items {
		nodes[node.Name] = node
	}
	return nodes
}

// wantReady does not wait: a run that has succeeded promises Ready nodes.
func (c cluster) wantReady(t *testing.T) {
	t.Helper()
	var ready []string
	for name, node := range c.liveNodes(t) {
		if slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}) {
			ready = append(ready, name)
		}
	}
	slices.Sort(ready)
	wantSame(t, "Ready nodes", c.nodes, ready)
}

const etcdctl = "etcdctl --endpoints https://127.0.0.1:2379 --cacert " + pki + "etcd-ca.crt --cert " + pki + "etcd.crt --key " + pki + "etcd.key "

// wantVoters asks etcd itself, on the first of members.
func (c cluster) wantVoters(t *testing.T, members ...string) {
	t.Helper()
	var list struct {
		Members []struct {
			Name      string
			IsLearner bool
		}
	}
	decode(t, c.Sh(t, members[0], etcdctl+"member list -w json"), &list)
	var voters []string
	for _, member := range list.Members {
		if !member.IsLearner {
			voters = append(voters, member.Name)
		}
	}
	slices.Sort(voters)
	wantSame(t, "etcd's voters", members, voters)
}

const workload = `
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  nodeSelector: {kubernetes.io/hostname: %[2]s}
  containers:
    - {name: web, image: "%[1]s", command: [sh, -c, "mkdir -p /www; echo hello >/www/index.html; echo serving; exec httpd -f -p 8080 -h /www"]}
---
apiVersion: v1
kind: Pod
metadata: {name: client}
spec:
  nodeSelector: {kubernetes.io/hostname: %[3]s}
  containers: [{name: client, image: "%[1]s", command: [sleep, "86400"]}]
`

// wantWorkload schedules a server and a client, and has the client fetch a page
// through the Service's DNS name.
func (c cluster) wantWorkload(t *testing.T, serverNode, clientNode string) {
	t.Helper()
	c.Await(t, "the default service account", patience, func() error { return c.Run("kubectl", "get", "serviceaccount", "default").Err() })
	if err := c.RunInput(fmt.Sprintf(workload, busybox, serverNode, clientNode), "kubectl", "apply", "-f", "-").Err(); err != nil {
		t.Fatal(err)
	}
	c.awaitPage(t)
	wantSame(t, "kubectl logs", "serving", c.Kubectl(t, "logs", "web"))
}

func (c cluster) awaitPage(t *testing.T) {
	t.Helper()
	c.Await(t, "a page through the Service's name", patience, func() error {
		result := c.Run("kubectl", "exec", "--request-timeout=20s", "client", "--", "sh", "-c", "timeout 5 wget -qO- http://web.default.svc.cluster.local")
		if result.Status == 0 && result.Stdout != "hello\n" {
			return fmt.Errorf("the page is %q", result.Stdout)
		}
		return result.Err()
	})
}

func (c cluster) wantConverged(t *testing.T) {
	t.Helper()
	if again := c.converge(t); again.Changed != 0 {
		t.Errorf("a second run changed %d states:\n%s", again.Changed, again.text)
	}
}
