package registry

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/state/statetest"
)

const (
	configure = `r: {registry.configured: [name: "@DIR@/certs.d", trust: "@DIR@/trust", containerd: "@DIR@/containerd"]}`
	forget    = `r: {registry.absent: [name: "@DIR@/certs.d", trust: "@DIR@/trust"]}`
)

// newCert gives a certificate as YAML, and the name of its file.
func newCert(t *testing.T) (quoted, file string) {
	t.Helper()
	record, err := pki.NewAuthority("test")
	if err != nil {
		t.Fatal(err)
	}
	authority, err := pki.LoadAuthority(record)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%q", authority.TrustPEM()), "trust/" + layout{}.certPath(string(authority.TrustPEM()))
}

func TestFilesFollowThePillar(t *testing.T) {
	m := statetest.New(t, Module())
	cert, file := newCert(t)
	m.Write("certs.d/own.test/hosts.toml", "server = 'x'", 0o644)
	m.SetPillar(`registries:
  - {url: reg.test, cert: ` + cert + `, username: me, password: hunter2}
  - {url: docker.io, mirrors: [reg.test/v2/hub, 'http://a.test/nexus']}`)
	m.Apply(configure, "r=would", "test=true")
	m.WantPaths("certs.d", "certs.d/own.test", "certs.d/own.test/hosts.toml")
	m.Apply(configure, "r=changed")
	m.Apply(configure, "r=same")
	m.WantFile("certs.d/reg.test:5000/hosts.toml", mark+"\nserver = \"https://reg.test:5000\"\nca = \""+m.Path(file)+"\"\n\n[host]\n")
	m.WantFile("certs.d/docker.io/hosts.toml", mark+`
server = "https://registry-1.docker.io"

[host]

[host."https://reg.test/v2/hub"]
capabilities = ["pull", "resolve"]
ca = "`+m.Path(file)+`"
override_path = true

[host."http://a.test/nexus"]
capabilities = ["pull", "resolve"]
`)

	m.Write("certs.d/reg.test/client.key", "the user's", 0o600)
	if err := os.Symlink("docker.io", m.Path("certs.d/alias.test")); err != nil {
		t.Fatal(err)
	}
	m.SetPillar("registries: [docker.io]")
	m.Apply(configure, "r=changed")
	m.WantPaths("certs.d", "certs.d/alias.test", "certs.d/docker.io", "certs.d/docker.io/hosts.toml",
		"certs.d/own.test", "certs.d/own.test/hosts.toml", "certs.d/reg.test", "certs.d/reg.test/client.key")
	m.Apply(forget, "r=changed")
	m.Apply(forget, "r=same")
	m.WantPaths("certs.d", "certs.d/alias.test", "certs.d/own.test", "certs.d/own.test/hosts.toml", "certs.d/reg.test", "certs.d/reg.test/client.key")
}

func TestNothingChangesForABadEntryOrTheMachinesOwn(t *testing.T) {
	m := statetest.New(t, Module())
	cert, file := newCert(t)
	m.Write("certs.d/a.test:5000/ca.crt", "the user's", 0o644)
	m.Write("certs.d/b.test_5000_/hosts.toml", "the user's", 0o644)
	m.SetPillar("registries: [{url: a.test, cert: " + cert + "}]")
	m.Apply(configure, "r=changed")
	for pillar, want := range map[string]string{
		"[new.test, 'a.test:5000']":                           "certs.d/a.test:5000, which is not hakube's",
		"[new.test, 'b.test:5000']":                           "certs.d/b.test_5000_, which is not hakube's",
		"[new.test, {url: 'https://me:hunter2@broken.test'}]": "registries:1:url",
	} {
		m.SetPillar("registries: " + pillar)
		statetest.Contains(t, m.Apply(configure, "r=failed")[0].Comment, want)
		m.WantPaths("certs.d", "certs.d/a.test", "certs.d/a.test/hosts.toml", "certs.d/a.test:5000", "certs.d/a.test:5000/ca.crt",
			"certs.d/b.test_5000_", "certs.d/b.test_5000_/hosts.toml", "trust", file)
	}
}

func TestAnIPv6MirrorIsSpeltForTheVersion(t *testing.T) {
	m := statetest.New(t, Module())
	m.SetPillar("registries: {url: reg.test, mirrors: ['[fd00::1]:5000', m.test]}")
	for version, want := range map[string]string{
		"containerd github.com/containerd/containerd 1.6.20~ds1 1.6.20~ds1-1": "\n\"https://m.test\".capabilities",
		"containerd containerd.io v1.7.28 b98a3aa":                            "\n\"https://[fd00::1]:5000\".capabilities",
		"containerd github.com/containerd/containerd/v2 2.1.4 1.fc42":         "\n[host.\"https://[fd00::1]:5000\"]\n",
	} {
		m.Write("containerd", "#!/bin/sh\necho '"+version+"'", 0o755)
		_ = os.RemoveAll(m.Path("certs.d"))
		m.Apply(configure, "r=changed")
		if text, _ := os.ReadFile(m.Path("certs.d/reg.test/hosts.toml")); !strings.Contains(string(text), want) {
			t.Errorf("%s gets\n%s", version, text)
		}
	}
}
