//go:build e2e && long

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

// TestLongLoginAlone builds a cluster of one node with dex from the start, and keeps it.
func TestLongLoginAlone(t *testing.T) {
	c := startCluster(t, "m1", "--masters", "1", "--workers", "0")
	c.certifyAdmin(t)
	c.keepPillar(t, "login", "dex: {enabled: true, users: {email: static@lab.test, password_hash: '"+staticHash+"'}}")
	c.orch(t, 0, "run", "kubernetes", "--test")
	defer c.explainLogin(t)
	c.runParts(t,
		updatePart{"a drain", func(t *testing.T, c cluster) { checkDexDrain(t, c, "m1", "m1 m1 m1") }},
		updatePart{"a rotation", checkDexRotation},
		updatePart{"a reboot with no master", checkDexReboot},
		updatePart{"a second master", checkDexSpreads},
		updatePart{"renewal", checkDexRenewal},
	)
}

// awaitLogin allows for a lone API server that has just started. dex notices that
// within 15 s, and the server looks for dex every 10 s.
func (b browser) awaitLogin(t *testing.T) {
	t.Helper()
	page := url.Values{"response_type": {"code"}, "client_id": {b.client}, "redirect_uri": {b.redirect}, "scope": {"openid"}}
	for _, path := range []string{"/healthz", "/auth?" + page.Encode()} {
		b.Await(t, "dex to serve "+path, patience, func() error {
			return b.Exec("admin", "curl", "-sSfL", "--max-time", "3", "--cacert", "/root/login-ca.crt", b.issuer+path).Err()
		})
	}
	who := b.login(t, "local", "static@lab.test", "password")
	b.Await(t, "the API server to take the token", time.Minute, func() error { return b.kubectlAs("m1", who, "auth", "whoami").Err() })
}

func checkDexRotation(t *testing.T, c cluster) {
	old, expiry := c.openBrowser(t, "m1"), c.dexExpiry(t)
	c.orch(t, 0, "run", "rotate-ca")
	old.awaitLogin(t)
	c.orch(t, 0, "run", "rotate-ca")
	if !c.dexExpiry(t).After(expiry) {
		t.Error("dex has its old certificate")
	}
	c.openBrowser(t, "m1").awaitLogin(t)
	c.wantConverged(t)
}

func checkDexReboot(t *testing.T, c cluster) {
	b := c.openBrowser(t, "m1")
	c.Sh(t, "admin", "systemctl stop hkmaster")
	defer c.awaitMinions(t)
	defer c.Sh(t, "admin", "systemctl start hkmaster")
	c.MustRun(t, "crash", "m1")
	c.MustRun(t, "start", "m1")
	b.awaitLogin(t)
}

func checkDexRenewal(t *testing.T, c cluster) {
	c.keepPillar(t, "lifetime", fmt.Sprintf("certificates: {lifetime: %s}", shortLifetime))
	c.converge(t)
	first := c.dexExpiry(t)
	c.keepPillar(t, "unapplied", "dex: {users: {email: other@lab.test}}")
	c.Await(t, "a new certificate", shortLifetime, func() error {
		if c.dexExpiry(t).After(first) {
			return nil
		}
		time.Sleep(2 * time.Second) // a tight loop would starve the lab
		return errors.New("it has the first")
	})
	if left := time.Until(first); left < 0 || left > shortLifetime/3 {
		t.Errorf("it was renewed %s before its end", left)
	}
	c.openBrowser(t, "m1").awaitLogin(t)
}

func checkDexSpreads(t *testing.T, c cluster) {
	c.MustRun(t, "add", "m2", "--roles", "kube-master")
	c.Await(t, "dex on both masters, and no longer on a cordoned one", patience, func() error {
		time.Sleep(2 * time.Second)
		nodes := slices.Collect(maps.Values(c.dexPods(t)))
		tolerations := c.Kubectl(t, "get", "deployment", "-n", "hakube-dex", "dex", "-o", "jsonpath={.spec.template.spec.tolerations}")
		if !slices.Contains(nodes, "m2") || strings.Contains(tolerations, "unschedulable") {
			return fmt.Errorf("it runs on %v, and tolerates %s", nodes, tolerations)
		}
		return nil
	})
	c.Kubectl(t, "rollout", "status", "-n", "hakube-dex", "deployment/dex", "--timeout=1m")
	c.Kubectl(t, "get", "-n", "hakube-dex", "poddisruptionbudget/dex")
}
