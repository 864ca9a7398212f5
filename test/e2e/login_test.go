//go:build e2e && long

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	loginHost   = "login.example.test"
	loginIssuer = "https://" + loginHost + ":32000/dex"
)

// TestLongLogin gives a live cluster dex, and takes it away again.
func TestLongLogin(t *testing.T) {
	c := startCluster(t, "m1 m2 w1", "--masters", "2", "--workers", "1")
	ca := c.certifyAdmin(t)
	c.startDirectory(t)
	c.keepPillar(t, "proxy-mode", "kubernetes: {extra_args: {kube-proxy: {proxy-mode: nftables}}}")
	c.converge(t)
	wantText(t, c.hk("kubeconfig", "--oidc").Stderr, "dex does not run")
	c.keepPillar(t, "login", loginPillar(ca))
	c.runLoginParts(t,
		updatePart{"people in the directory", checkDirectoryLogin},
		updatePart{"a static user, through a listed client", checkStaticLogin},
		updatePart{"the issuer has no address inside", checkIssuerUnknown},
		updatePart{"placement and rights", checkDexConfined},
		updatePart{"a second run", checkDexAtRest},
		updatePart{"a changed configuration", func(t *testing.T, c cluster) { checkChangedLogin(t, c, ca) }},
		updatePart{"a drain", func(t *testing.T, c cluster) { checkDexDrain(t, c, "m2", "m1 m1 m1") }},
		updatePart{"no secret on record", checkNoLoginSecrets},
		updatePart{"switching off", checkDexOff},
	)
}

// runLoginParts converges, and goes on after a part that fails.
func (c cluster) runLoginParts(t *testing.T, parts ...updatePart) {
	defer c.explainLogin(t)
	c.converge(t)
	for _, part := range parts {
		t.Run(part.name, func(t *testing.T) {
			defer c.explainLogin(t)
			part.check(t, c)
		})
	}
}

func (c cluster) explainLogin(t *testing.T) {
	if c.explainFailure(t); t.Failed() {
		const script = `k="kubectl --kubeconfig /etc/hk/admin.kubeconfig -n hakube-dex"; $k get pods -o wide; $k get events | tail -10
			$k logs -l app.kubernetes.io/name=hakube-dex --all-containers --tail 6; journalctl -u kube-apiserver -g 'oidc|authenticat' -n 6 -o cat`
		t.Logf("dex:\n%s", c.Exec("m1", "timeout", "30", "sh", "-c", "{ "+script+"; } 2>&1 | cut -c-300").Stdout)
	}
}

// dexPods gives, by name, the node of each that is not stopping.
func (c cluster) dexPods(t *testing.T) map[string]string {
	t.Helper()
	pods := map[string]string{}
	const each = `go-template={{range .items}}{{if not .metadata.deletionTimestamp}}{{.metadata.name}}={{.spec.nodeName}} {{end}}{{end}}`
	for pod := range strings.FieldsSeq(c.Kubectl(t, "get", "pods", "-n", "hakube-dex", "-o", each)) {
		name, node, _ := strings.Cut(pod, "=")
		pods[name] = node
	}
	return pods
}

func (c cluster) clientSecret(t *testing.T, id string) string {
	t.Helper()
	return c.Kubectl(t, "get", "secret", "-n", "hakube-dex", "dex-clients", "-o", `go-template={{index .data "`+id+`"|base64decode}}`)
}

func checkDirectoryLogin(t *testing.T, c cluster) {
	b := c.openBrowser(t, "w1")
	jane, john := b.login(t, "ldap", "jane", "jane-word"), b.login(t, "starttls", "john", "john-word")
	for _, master := range []string{"m1", "m2"} {
		c.wantIdentity(t, master, jane, "jane@lab.test operators")
		c.wantIdentity(t, master, john, "john@lab.test developers")
	}
	wantText(t, c.kubectlAs("m1", jane, "get", "nodes").Stdout, "w1")
	wantText(t, c.kubectlAs("m1", john, "get", "nodes").Stderr, `User "john@lab.test" cannot list`)
	c.wantIdentity(t, "m1", b.redeem(t, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {jane.Refresh}}), "jane@lab.test operators")
	_, page := b.tryLogin(t, "ldap", "jane", "wrong")
	wantText(t, page, "Invalid")
	// The directory gives these a group and a name that belong to the cluster.
	for _, user := range []string{"sam", "nomail"} {
		wantText(t, c.kubectlAs("m1", b.login(t, "ldap", user, user+"-word"), "get", "--raw", "/api").Stderr, "You must be logged in")
	}
}

func checkStaticLogin(t *testing.T, c cluster) {
	b := c.openBrowser(t, "m2")
	b.client, b.secret, b.redirect = "board", c.clientSecret(t, "board"), "https://board.example.test/back"
	c.wantIdentity(t, "m1", b.login(t, "local", "static@lab.test", "password"), "static@lab.test")
	b.scopes = []string{"openid", "email"}
	wantText(t, c.kubectlAs("m1", b.login(t, "local", "static@lab.test", "password"), "get", "--raw", "/api").Stderr, "You must be logged in")
}

func checkIssuerUnknown(t *testing.T, c cluster) {
	for _, node := range c.nodes {
		if found := c.Exec(node, "env", "RES_OPTIONS=timeout:1 attempts:1", "getent", "hosts", loginHost); found.Status != 2 {
			t.Errorf("%s resolves it: %+v", node, found)
		}
	}
	c.Kubectl(t, "run", "asker", "--image", busybox, "--", "sleep", "86400")
	c.Kubectl(t, "wait", "pod/asker", "--for=condition=Ready", "--timeout=1m")
	c.Kubectl(t, "exec", "asker", "--", "nslookup", "-type=a", "dex.hakube-dex.svc.cluster.local.")
	if found := c.Run("kubectl", "exec", "asker", "--", "nslookup", "-type=a", loginHost+"."); found.Status == 0 {
		t.Errorf("a pod resolves it: %s", found.Stdout)
	}
	c.Kubectl(t, "delete", "pod/asker", "--grace-period=1", "--wait=false")
}

func checkDexConfined(t *testing.T, c cluster) {
	nodes := slices.Sorted(maps.Values(c.dexPods(t)))
	wantSame(t, "the pods", 3, len(nodes))
	wantSame(t, "their nodes", []string{"m1", "m2"}, slices.Compact(nodes))
	for request, want := range map[string]string{
		"update signingkeies.dex.coreos.com -n hakube-dex": "yes", "get signingkeies.dex.coreos.com -n default": "no",
		"create oauth2clients.dex.coreos.com -n hakube-dex": "no", "get secrets -n hakube-dex": "no", "create customresourcedefinitions -A": "no",
	} {
		args := append([]string{"kubectl", "auth", "can-i", "--as", "system:serviceaccount:hakube-dex:dex"}, strings.Fields(request)...)
		wantSame(t, request, want, strings.TrimSpace(c.Run(args...).Stdout))
	}
}

func checkDexAtRest(t *testing.T, c cluster) {
	pods, daemons := c.dexPods(t), c.onEach(t, []string{"m1", "m2"}, "pgrep -x kube-apiserver")
	c.wantConverged(t)
	wantSame(t, "the pods", pods, c.dexPods(t))
	wantSame(t, "the API servers", daemons, c.onEach(t, []string{"m1", "m2"}, "pgrep -x kube-apiserver"))
	c.dexExpiry(t)
}

func (c cluster) dexExpiry(t *testing.T) time.Time {
	t.Helper()
	leaves := c.certificates(t, "leaf")
	i := slices.IndexFunc(leaves, func(leaf certificate) bool { return leaf.Name == "dex" })
	if i < 0 {
		t.Fatalf("cert list lacks dex: %v", leaves)
	}
	return leaves[i].Expires
}

// dexChanges gives what the step "Deploy dex" of a run changed.
func (c cluster) dexChanges(t *testing.T, r run) string {
	t.Helper()
	var record struct {
		Steps []struct {
			ID      string
			Changes json.RawMessage
		}
	}
	decode(t, c.Must(t, "admin", "hkmaster", "orch", "show", r.Run, "--out", "json"), &record)
	for _, step := range record.Steps {
		if step.ID == "Deploy dex" {
			return string(step.Changes)
		}
	}
	return ""
}

func checkChangedLogin(t *testing.T, c cluster, ca string) {
	c.startProvider(t)
	b := c.openBrowser(t, "w1")
	jane, pods, secret := b.login(t, "ldap", "jane", "jane-word"), c.dexPods(t), c.clientSecret(t, "board")
	daemons := c.onEach(t, []string{"m1", "m2"}, "pgrep -x kube-apiserver")
	c.keepPillar(t, "provider", fmt.Sprintf(`dex:
  admin_group: guests
  oidc: {issuer: 'https://%s:5554', ca: %q, client_id: cluster, client_secret: %s, scopes: [email, profile, groups], groups_claim: groups}
  clients: [{id: board, redirect_uris: 'https://board.example.test/back'}, {id: wiki, redirect_uris: 'https://wiki.example.test'}]
`, adminAddress, ca, providerSecret))
	foretold := c.dexChanges(t, c.orch(t, 0, "run", "kubernetes", "--test"))
	wantText(t, foretold, "clientID: cluster", "name: guests")
	wantSame(t, "the pods after a test", pods, c.dexPods(t))
	wantSame(t, "the changes", foretold, c.dexChanges(t, c.converge(t)))
	for pod := range c.dexPods(t) {
		if pods[pod] != "" {
			t.Errorf("%s was not replaced", pod)
		}
	}
	wantSame(t, "the API servers", daemons, c.onEach(t, []string{"m1", "m2"}, "pgrep -x kube-apiserver"))
	wantSame(t, "the client's secret", secret, c.clientSecret(t, "board"))
	olga := b.login(t, "oidc", "olga@provider.test", "password")
	c.wantIdentity(t, "m2", olga, "olga@provider.test guests")
	wantText(t, c.kubectlAs("m1", olga, "get", "nodes").Stdout, "w1")
	wantText(t, c.kubectlAs("m1", jane, "get", "nodes").Stderr, `User "jane@lab.test" cannot list`)
}

func checkDexDrain(t *testing.T, c cluster, node, after string) {
	c.Must(t, "admin", "timeout", "90", "hkmaster", "node", "maintenance", node, "on")
	c.Kubectl(t, "rollout", "status", "-n", "hakube-dex", "deployment/dex", "--timeout=1m")
	wantSame(t, "the pods' nodes", after, strings.Join(slices.Sorted(maps.Values(c.dexPods(t))), " "))
	c.wantIdentity(t, "m1", c.openBrowser(t, "m1").login(t, "local", "static@lab.test", "password"), "static@lab.test")
	c.Must(t, "admin", "hkmaster", "node", "maintenance", node, "off")
}

func checkNoLoginSecrets(t *testing.T, c cluster) {
	records := c.Sh(t, "admin", `for run in $(hkmaster orch list | sed '1d; s/ .*//'); do hkmaster orch show $run --out json; done; journalctl -u hkmaster -o cat`)
	wantText(t, records, "Secret hakube-dex/dex")
	for _, secret := range []string{"hunter-", staticHash[7:], "PRIVATE KEY", c.clientSecret(t, "board"), c.clientSecret(t, "kubernetes")} {
		if strings.Contains(records, secret) {
			t.Errorf("%s is on record", secret)
		}
	}
}

func checkDexOff(t *testing.T, c cluster) {
	jane := c.openBrowser(t, "w1").login(t, "ldap", "jane", "jane-word")
	c.keepPillar(t, "no-login", "dex: {enabled: false}")
	c.converge(t)
	wantSame(t, "what is left", "", c.Kubectl(t, "get", "namespace/hakube-dex", "clusterrolebinding/hakube:dex-admins", "--ignore-not-found"))
	for _, master := range []string{"m1", "m2"} {
		wantText(t, c.kubectlAs(master, jane, "get", "--raw", "/api").Stderr, "You must be logged in")
		c.Sh(t, master, "test ! -e /etc/hk/authentication.yaml && ! grep dex /etc/hosts")
	}
	if slices.ContainsFunc(c.certificates(t, "leaf"), func(leaf certificate) bool { return leaf.Name == "dex" }) {
		t.Error("cert list still has dex")
	}
	c.wantConverged(t)
}
