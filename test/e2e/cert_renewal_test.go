//go:build e2e && long

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// shortLifetime leaves a third of itself, 50 s, for the master to notice and to renew the nodes.
const shortLifetime = 150 * time.Second

// TestLongRenewal lets a cluster outlive its certificates, with no operator. w2 carries
// no traffic: it is the node that stands in the others' way.
func TestLongRenewal(t *testing.T) {
	startCluster(t, "m1 m2 m3 w1").runParts(t,
		updatePart{"a new name needs no restart", checkNewName},
		updatePart{"under traffic, past a node that holds a slot and fails", checkRenewal},
		updatePart{"a node that is away stops a rotation", checkRotationNeedsAll},
	)
}

type certificate struct {
	Holder, Name, Kind, Rotation string
	Expires                      time.Time
	Overdue                      bool
}

func (c cluster) certificates(t *testing.T, kind string) (all []certificate) {
	t.Helper()
	decode(t, c.Must(t, "admin", "hkmaster", "cert", "list", "--out", "json"), &all)
	if !slices.IsSortedFunc(all, func(a, b certificate) int { return a.Expires.Compare(b.Expires) }) {
		t.Errorf("the nearest is not first: %v", all)
	}
	return slices.DeleteFunc(all, func(c certificate) bool { return c.Kind != kind })
}

func (c cluster) guardedDaemons(t *testing.T) map[string]string {
	t.Helper()
	return c.onEach(t, masters, `pgrep -l '^(etcd|kube-apiserver)$'`)
}

func checkNewName(t *testing.T, c cluster) {
	c.awaitDNSPods(t)
	before := c.processes(t, c.nodes...)
	c.keepPillar(t, "name", "api: {server: {extra_sans: [new.example.test]}}")
	c.converge(t)
	for _, node := range masters {
		c.Await(t, "the new name on "+node, time.Minute, func() error {
			return c.Exec(node, "curl", "-sSf", "--cacert", pki+"ca.crt", "--resolve", "new.example.test:6444:127.0.0.1", "https://new.example.test:6444/readyz").Err()
		})
	}
	wantSame(t, "the daemons", before, c.processes(t, c.nodes...))
}

// outlive returns after end. Until then only the leaves of left may expire.
func (c cluster) outlive(t *testing.T, end time.Time, left string) {
	t.Helper()
	c.Await(t, "the first leaves to expire", 2*shortLifetime, func() error {
		for _, leaf := range c.certificates(t, "leaf") {
			if leaf.Holder != left && leaf.Expires.Before(time.Now()) {
				t.Fatalf("%+v has expired", leaf)
			}
		}
		if time.Now().Before(end) {
			time.Sleep(3 * time.Second) // a tight loop would starve the lab
			return fmt.Errorf("%s to go", time.Until(end))
		}
		return nil
	})
}

func checkRenewal(t *testing.T, c cluster) {
	before := c.guardedDaemons(t)
	c.keepPillar(t, "lifetime", fmt.Sprintf("certificates: {lifetime: %s}", shortLifetime))
	c.converge(t)
	end := time.Now().Add(shortLifetime + 10*time.Second)
	c.wantConverged(t)
	wantSame(t, "the number of leaves", 3*10+2*2, len(c.certificates(t, "leaf")))
	c.Must(t, "admin", "hkmaster", "node", "maintenance", "w2", "on")
	wantText(t, c.orch(t, 1, "run", "rotate-ca").text, "w2", "is in maintenance")
	c.Sh(t, "w2", "mount --bind -o ro "+pki+" "+pki)
	traffic := c.startTraffic(t)
	c.outlive(t, end, "w2")
	traffic.judge(t)
	wantSame(t, "etcd and the API servers", before, c.guardedDaemons(t))
	// An API server that takes up a new certificate for kubelets closes its connections to them, that call's too.
	c.Await(t, "a call to a kubelet", 20*time.Second, func() error { return c.Run("kubectl", "logs", "-n", "kube-system", "haproxy-w1").Err() })
	if first := c.certificates(t, "leaf")[0]; first.Holder != "w2" || !first.Overdue || first.Expires.After(time.Now()) {
		t.Errorf("want a leaf of w2 to have expired, but the first is %+v", first)
	}

	c.Sh(t, "w2", "umount "+pki)
	c.Await(t, "w2 to be renewed after its expiry", patience, func() error {
		if first := c.certificates(t, "leaf")[0]; first.Overdue {
			return fmt.Errorf("%+v", first)
		}
		return nil
	})
	c.Must(t, "admin", "hkmaster", "node", "maintenance", "w2", "off")
	c.awaitHealth(t)
}

func checkRotationNeedsAll(t *testing.T, c cluster) {
	c.Sh(t, "w2", "systemctl stop hkminion")
	wantText(t, c.orch(t, 1, "run", "rotate-ca", "--wait").text, "w2: cannot read its certificates", "the authorities stay as they are")
	c.wantPhase(t, "", 4)
	c.Sh(t, "w2", "systemctl start hkminion")
}
