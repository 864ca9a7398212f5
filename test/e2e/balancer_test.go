//go:build e2e && long

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	virtualAddress = "10.77.0.200"
	secondAddress  = "10.78.0.200"
	adminKubectl   = "/srv/hakube/artifacts/*/kubectl-* --kubeconfig " + adminKubeconfig + " --request-timeout 10s "
)

// balanced is a cluster and the hosts that have the role lb.
type balanced struct {
	cluster
	balancers []string
}

type balancerPart struct {
	name  string
	check func(*testing.T)
}

// runAll builds the cluster, and goes on after a part that fails.
func (b *balanced) runAll(t *testing.T, parts ...balancerPart) {
	for i, part := range append([]balancerPart{{"build", func(t *testing.T) { wantText(t, b.converge(t).text, "balancing on") }}}, parts...) {
		run := func(t *testing.T) {
			defer b.explain(t)
			part.check(t)
		}
		if i == 0 {
			run(t)
		} else {
			t.Run(part.name, run)
		}
	}
}

func (b *balanced) explain(t *testing.T) {
	if b.explainFailure(t); t.Failed() {
		for _, host := range b.balancers {
			t.Logf("%s:\n%s", host, b.Exec(host, "sh", "-c", "ip -br -4 address; journalctl -u hk-haproxy -u hk-keepalived -n 40 -o short-precise --no-hostname | cut -c8-200").Stdout)
		}
	}
}

// holders asks the kernels of the hosts that are up.
func (b *balanced) holders(address string) []string {
	return slices.DeleteFunc(slices.Clone(b.balancers), func(host string) bool {
		return !strings.Contains(b.Exec(host, "ip", "-br", "address").Stdout, " "+address+"/")
	})
}

// awaitHolder waits until one host has the virtual address, and not the one named.
func (b *balanced) awaitHolder(t *testing.T, not string) (holder string) {
	t.Helper()
	b.Await(t, "one holder other than "+not, time.Minute, func() error {
		holders := b.holders(virtualAddress)
		if holder = strings.Join(holders, " "); len(holders) != 1 || holder == not {
			return fmt.Errorf("the holders are %q", holders)
		}
		return nil
	})
	return holder
}

func (b *balanced) wantKubectl(t *testing.T, server string) {
	t.Helper()
	wantText(t, b.Sh(t, "admin", "hkmaster kubeconfig >"+adminKubeconfig+"; grep server: "+adminKubeconfig), server)
	wantText(t, b.Sh(t, "admin", adminKubectl+"get nodes"), "m1")
}

func (b *balanced) checkAddress(t *testing.T) {
	b.wantKubectl(t, "https://"+virtualAddress+":8443")
	holder := b.awaitHolder(t, "")
	wantText(t, b.Must(t, "admin", "hkmaster", "status"), holder+" holds "+virtualAddress)
	if route := b.Must(t, holder, "ip", "route", "get", "10.77.0.10"); strings.Contains(route, virtualAddress) {
		t.Errorf("%s sends from the virtual address: %s", holder, route)
	}
	password := strings.Fields(b.Must(t, holder, "cat", "/etc/hk/lb/vrrp-password.conf"))[1]
	if strings.Contains(b.Sh(t, "admin", "hkmaster orch show --out json; journalctl -u hkmaster")+b.Must(t, holder, "journalctl"), password) {
		t.Error("VRRP's password is in a run's record or a log")
	}
	b.wantConverged(t)
}

// checkCrash takes the balancer with the highest priority, which would pre-empt if any did.
func (b *balanced) checkCrash(t *testing.T) {
	first := b.balancers[0]
	if holder := b.awaitHolder(t, ""); holder != first {
		b.Must(t, holder, "systemctl", "restart", "hk-keepalived")
		wantSame(t, "the heir", first, b.awaitHolder(t, holder))
	}
	b.awaitHealth(t)
	var heir string
	if gap := b.longestGap(t, "a crash of the holder", func() {
		b.MustRun(t, "crash", first)
		heir = b.awaitHolder(t, first)
	}); gap >= 5*time.Second {
		t.Errorf("the API answered again only after %s", gap)
	}
	b.MustRun(t, "start", first)
	b.awaitHealth(t)
	// One that pre-empts does so after three advertisements.
	b.Await(t, first+" to have been a backup for five seconds", time.Minute, func() error {
		return b.Exec(first, "sh", "-ec", `grep BACKUP /run/hk-keepalived/state; [ $(($(date +%s) - $(stat -c %Y /run/hk-keepalived/state))) -gt 5 ]`).Err()
	})
	wantSame(t, "the holders after its return", []string{heir}, b.holders(virtualAddress))
}

func (b *balanced) checkFailedHAProxy(t *testing.T) {
	holder := b.awaitHolder(t, "")
	b.longestGap(t, "a stop of the holder's haproxy", func() {
		b.Must(t, holder, "systemctl", "stop", "hk-haproxy")
		b.awaitHolder(t, holder)
	})
	wantText(t, b.hk("status").Stdout, "balancer on "+holder)
	b.Must(t, holder, "systemctl", "start", "hk-haproxy")
	b.awaitHealth(t)
}

func (b *balanced) checkUpdate(t *testing.T, target string) {
	const bootID = "cat /proc/sys/kernel/random/boot_id"
	before := b.onEach(t, b.balancers, bootID)
	if gap := b.longestGap(t, "a rolling update", func() { t.Log(b.update(t, 0, `"force": true, "target": "`+target+`"`).text) }); gap >= time.Second {
		t.Errorf("the API gave no answer for %s", gap)
	}
	for host, boot := range b.onEach(t, b.balancers, bootID) {
		if boot == before[host] {
			t.Errorf("%s was not rebooted", host)
		}
	}
	b.wantInService(t)
}

// wantNoBalancer wants a former one to be as it was.
func (b *balanced) wantNoBalancer(t *testing.T, host string) {
	t.Helper()
	wantSame(t, "what is left on "+host, "0", b.Sh(t, host, `find /etc -name 'hk-haproxy*' -o -name 'hk-keepalived*' -o -name '*hakube-lb*'
		[ ! -e /etc/hk/lb ] || echo /etc/hk/lb; pgrep -a keepalived || true; ip -br address | grep -F .200/ || true; sysctl -n net.ipv4.ip_nonlocal_bind`))
}

const ingressObjects = `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: traefik
  rules:
    - host: web.test
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  terminationGracePeriodSeconds: 0
  containers: [{name: web, image: "` + busybox + `", command: [sh, -c, "mkdir /www; echo hello >/www/index.html; exec httpd -f -p 8080 -h /www"]}]
`

func (b *balanced) checkTraefik(t *testing.T) {
	b.applyObjects(t, ingressObjects)
	defer b.Run("kubectl", "delete", "pod", "web")
	for _, url := range []string{"http://" + virtualAddress, "https://" + virtualAddress, "http://" + secondAddress} {
		b.Await(t, "the pod's page at "+url, time.Minute, func() error {
			// Traefik has only a certificate of its own making.
			if page := b.Exec("admin", "curl", "-sSk", "-m", "5", "-H", "Host: web.test", url); page.Stdout != "hello\n" {
				return fmt.Errorf("%s%s%s", page.Stdout, page.Stderr, b.Run("kubectl", "logs", "-n", "kube-system", "deployment/hakube-traefik", "--tail", "15").Stdout)
			}
			return nil
		})
	}
	places := b.Kubectl(t, "get", "pods", "-n", "kube-system", "-l", "app.kubernetes.io/name=hakube-traefik", "-o", "jsonpath={.items[*].spec.nodeName}")
	wantSame(t, "Traefik's nodes", []string{"w1", "w2"}, slices.Sorted(strings.FieldsSeq(places)))
	if log := b.Kubectl(t, "logs", "-n", "kube-system", "deployment/hakube-traefik"); strings.Contains(log, "forbidden") {
		t.Errorf("Traefik lacks a right:\n%s", log)
	}
}

func TestLongBalancersOnTheMasters(t *testing.T) {
	const pillar = "api: {lb: {address: " + virtualAddress + ", second_address: " + secondAddress + "}}\ningress: {ports: {80: 30080, 443: 30443}}\n"
	b := &balanced{startCluster(t, "m1 m2 m3 w1 w2", "--second-network"), []string{"m1", "m2", "m3"}}
	b.Must(t, "admin", "hkmaster", "role", "add", "m*", "lb")
	b.setPillar(t, pillar+"addons: {traefik: true}")
	b.runAll(t,
		balancerPart{"the address", b.checkAddress},
		balancerPart{"Traefik", b.checkTraefik},
		balancerPart{"a crash", b.checkCrash},
		balancerPart{"the second address", func(t *testing.T) {
			wantSame(t, "its holders", []string{b.awaitHolder(t, "")}, b.holders(secondAddress))
			wantText(t, b.Sh(t, "admin", "hkmaster kubeconfig >"+adminKubeconfig+"; "+adminKubectl+"--server https://"+secondAddress+":8443 get nodes"), "m1")
			if own := b.Kubectl(t, "get", "nodes", "-o", "wide") + fmt.Sprint(b.onEach(t, b.balancers, "ip -d link show hk.vxlan")); strings.Contains(own, ".0.200") {
				t.Errorf("a node has taken a virtual address for its own:\n%s", own)
			}
		}},
		balancerPart{"a rolling update", func(t *testing.T) { b.checkUpdate(t, "*") }},
		balancerPart{"a balancer and Traefik go", func(t *testing.T) {
			holder := b.awaitHolder(t, "")
			b.setPillar(t, pillar)
			b.Must(t, "admin", "hkmaster", "role", "remove", holder, "lb")
			b.converge(t)
			b.wantNoBalancer(t, holder)
			b.wantKubectl(t, virtualAddress)
			wantSame(t, "Traefik's objects", "", b.Kubectl(t, "get", "deployment,service,serviceaccount,pdb,ingressclass,clusterrole,clusterrolebinding",
				"-A", "-l", "app.kubernetes.io/name=hakube-traefik", "-o", "name"))
			b.wantConverged(t)
		}},
	)
}
