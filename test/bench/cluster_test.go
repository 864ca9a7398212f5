//go:build e2e

package bench

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hakube/hakube/test/labtest"
)

// nodes are the lab's default hosts, the masters first.
var nodes = []string{"m1", "m2", "m3", "w1", "w2"}

const masters = 3

func converge(b *testing.B, l *labtest.Lab) {
	l.Must(b, "admin", "hkmaster", "orch", "run", "kubernetes")
}

// BenchmarkBootstrap builds three masters and two workers on fresh hosts: with kubeadm, with
// hakube from the same start, and with hakube sending all programs and images.
func BenchmarkBootstrap(b *testing.B) {
	b.Run("kubeadm", func(b *testing.B) {
		timeBuild(b, readyForKubeadm, runKubeadm, "/etc/kubernetes/admin.conf", "--bare")
	})
	b.Run("in-place", func(b *testing.B) { timeBuild(b, putInPlace, converge, "/etc/hk/admin.kubeconfig") })
	b.Run("sent", func(b *testing.B) { timeBuild(b, fillStore, converge, "/etc/hk/admin.kubeconfig") })
}

// timeBuild times from the first command: until the last node became Ready, and until
// the last command has ended too and kubectl has found every node so.
func timeBuild(b *testing.B, prepare, build func(*testing.B, *labtest.Lab), kubeconfig string, up ...string) {
	l := labtest.Start(b, up...)
	prepare(b, l)
	syscall.Sync()
	started := time.Now()
	build(b, l)
	transitions := l.Must(b, nodes[0], slices.Concat([]string{
		"kubectl", "--kubeconfig", kubeconfig, "wait", "--for=condition=Ready", "--timeout=3m",
		"--output", `jsonpath={.status.conditions[?(@.type=="Ready")].lastTransitionTime} `, "node",
	}, nodes)...)
	ended := time.Since(started)
	times := strings.Fields(transitions)
	if len(times) != len(nodes) {
		b.Fatalf("not a time for each node: %s", transitions)
	}
	last, err := time.Parse(time.RFC3339, slices.Max(times))
	if err != nil {
		b.Fatal(err)
	}
	// Kubernetes drops the fraction of the second.
	figures{"ready-s": last.Sub(started).Seconds() + 0.5, "ended-s": ended.Seconds()}.report(b)
}

// fillStore is not timed, as a download's time would say nothing of hakube.
func fillStore(b *testing.B, l *labtest.Lab) { l.Must(b, "admin", "hkmaster", "artifact", "fetch") }

// putInPlace copies programs and images as another tool would. The minions know nothing of them.
func putInPlace(b *testing.B, l *labtest.Lab) {
	fillStore(b, l)
	stock := stockOf(b, l)
	for i, node := range nodes {
		stock.install(b, l, node, stock.Kubernetes, "kubelet", "kube-proxy")
		if i < masters {
			stock.install(b, l, node, stock.Kubernetes, "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")
			stock.install(b, l, node, stock.Etcd, "etcd", "etcdctl", "etcdutl")
		}
		l.Must(b, node, "systemctl", "start", "containerd")
		stock.load(b, l, node, "pause_1", "haproxy_"+stock.HAProxy, "coredns_"+stock.CoreDNS)
	}
}

// BenchmarkSecondRun gives the median of the nine runs that follow a build. Each whole command
// is timed on the master's host, since entering one takes the lab a tenth of a second.
func BenchmarkSecondRun(b *testing.B) {
	const timed = `from=$(date +%s%N) && said=$(hkmaster orch run kubernetes 2>&1) && echo "$(($(date +%s%N) - from)) $said"`
	l := labtest.Start(b)
	converge(b, l)
	seconds := make([]float64, 9)
	for i := range seconds {
		output := l.Sh(b, "admin", timed)
		var took time.Duration
		if _, err := fmt.Sscan(output, &took); err != nil || !strings.Contains(output, ": 0 changed") {
			b.Fatalf("not a run with nothing to change:\n%s", output)
		}
		seconds[i] = took.Seconds()
	}
	slices.Sort(seconds)
	figures{"run-s": seconds[len(seconds)/2]}.report(b)
}
