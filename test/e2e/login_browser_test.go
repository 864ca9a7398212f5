//go:build e2e && long

package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	clientconfig "k8s.io/client-go/tools/clientcmd/api/v1"

	"github.com/hakube/hakube/test/labtest"
)

// browser is curl on admin. It does what kubelogin would with the arguments in a kubeconfig.
type browser struct {
	cluster
	issuer, client, secret, redirect string
	scopes                           []string
	// through is the address of the node that stands for the issuer's host.
	through string
}

func (c cluster) address(t *testing.T, host string) string {
	t.Helper()
	return c.Sh(t, host, `ip -o -4 address show eth0 | sed 's|.* inet \([^/]*\)/.*|\1|;q'`)
}

func (c cluster) openBrowser(t *testing.T, node string) browser {
	t.Helper()
	var config clientconfig.Config
	decode(t, c.Must(t, "admin", "hkmaster", "kubeconfig", "--oidc", "--out", "json"), &config)
	b := browser{cluster: c, redirect: "http://localhost:8000", scopes: []string{"openid"}, through: c.address(t, node)}
	for _, arg := range config.AuthInfos[0].AuthInfo.Exec.Args[2:] {
		switch flag, given, _ := strings.Cut(arg, "="); flag {
		case "--oidc-issuer-url":
			b.issuer = given
		case "--oidc-client-id":
			b.client = given
		case "--oidc-extra-scope":
			b.scopes = append(b.scopes, given)
		case "--certificate-authority-data":
			c.Sh(t, "admin", "echo "+given+" | base64 -d | cat - /srv/directory/ca.crt >/root/login-ca.crt")
		default:
			t.Errorf("the kubeconfig has the argument %s", flag)
		}
	}
	return b
}

func (b browser) curl(t *testing.T, args ...string) string {
	t.Helper()
	return b.Must(t, "admin", append([]string{
		"curl", "-sS", "--max-time", "30", "--cacert", "/root/login-ca.crt", "--cookie", "/root/cookies", "--cookie-jar", "/root/cookies",
		"--resolve", loginHost + ":32000:" + b.through,
	}, args...)...)
}

// follow gives the last URL, and its page unless that is the client's.
func (b browser) follow(t *testing.T, at string, form ...string) (end, page string) {
	t.Helper()
	for !strings.HasPrefix(at, b.redirect) {
		page, next, _ := strings.Cut(b.curl(t, append(form, "--write-out", "\nnext:%{redirect_url}", at)...), "next:")
		if next == "" {
			return at, page
		}
		at, form = next, nil
	}
	return at, ""
}

type tokens struct {
	ID      string `json:"id_token"`
	Refresh string `json:"refresh_token"`
}

// tryLogin goes through the authorization-code flow. If dex gives no code, it gives the page instead.
func (b browser) tryLogin(t *testing.T, connector, user, password string) (_ tokens, page string) {
	t.Helper()
	verifier := rand.Text() + rand.Text()
	challenge := sha256.Sum256([]byte(verifier))
	form, _ := b.follow(t, b.issuer+"/auth?"+url.Values{
		"response_type": {"code"}, "client_id": {b.client}, "redirect_uri": {b.redirect}, "scope": {strings.Join(b.scopes, " ")}, "state": {"s"},
		"connector_id": {connector}, "code_challenge_method": {"S256"}, "code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])},
	}.Encode())
	end, page := b.follow(t, form, "--data", url.Values{"login": {user}, "password": {password}}.Encode())
	// dex asks a provider to get the person's consent.
	if strings.HasPrefix(end, "https://"+adminAddress) && strings.Contains(page, "Grant Access") {
		end, page = b.follow(t, end, "--data", "approval=approve")
	}
	back, err := url.Parse(end)
	if err != nil || !strings.HasPrefix(end, b.redirect) || !back.Query().Has("code") {
		return tokens{}, end + "\n" + page
	}
	return b.redeem(t, url.Values{
		"grant_type": {"authorization_code"}, "code": {back.Query().Get("code")}, "redirect_uri": {b.redirect}, "code_verifier": {verifier},
	}), ""
}

func (b browser) login(t *testing.T, connector, user, password string) tokens {
	t.Helper()
	got, page := b.tryLogin(t, connector, user, password)
	if page != "" {
		t.Fatalf("%s was not logged in by %s: %s", user, connector, page)
	}
	return got
}

func (b browser) redeem(t *testing.T, form url.Values) (got tokens) {
	t.Helper()
	answer := b.curl(t, "--user", b.client+":"+b.secret, "--data", form.Encode(), b.issuer+"/token")
	if decode(t, answer, &got); got.ID == "" {
		t.Fatalf("dex gave no token: %s", answer)
	}
	return got
}

// kubectlAs asks one master's own API server, with the token and no other credential.
func (c cluster) kubectlAs(master string, who tokens, args ...string) labtest.Result {
	return c.Exec(master, append([]string{
		"kubectl", "--kubeconfig", "/dev/null", "--server", "https://127.0.0.1:6444", "--certificate-authority", pki + "ca.crt", "--token", who.ID,
	}, args...)...)
}

func (c cluster) wantIdentity(t *testing.T, master string, who tokens, want string) {
	t.Helper()
	got := c.kubectlAs(master, who, "auth", "whoami", "-o", "jsonpath={.status.userInfo.username} {.status.userInfo.groups[*]}")
	wantSame(t, "kubectl auth whoami on "+master, want+" system:authenticated", got.Stdout+got.Stderr)
}
