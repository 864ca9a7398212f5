//go:build e2e && long

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	authority "github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	adminAddress = "10.77.0.10"
	// bindPassword has what dex, its image's entry point, a shell or YAML might change.
	bindPassword   = `hunter-$HOME-${x}-{{.Env}}: #'"\`
	providerSecret = "hunter-provider"
	// staticHash is that of the word "password".
	staticHash = "$2a$10$2b2cU8CPhOTaGrs1HRQuAueS7JTT5ZHsHSzYiFPm1leZck7Mc8T4W"
)

// slapdConfig lets none but dex's account search, and none in clear text.
const slapdConfig = `include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/inetorgperson.schema
moduleload back_mdb
TLSCertificateFile /srv/directory/server.crt
TLSCertificateKeyFile /srv/directory/server.key
security tls=1
database mdb
suffix o=lab
directory /srv/directory
access to * by dn.exact=cn=dex,o=lab read by anonymous auth
`

func directoryEntries() string {
	text := "dn: o=lab\nobjectClass: organization\no: lab\n\ndn: cn=dex,o=lab\nobjectClass: person\ncn: dex\nsn: dex\nuserPassword: " + bindPassword + "\n"
	for user, mail := range map[string]string{"jane": "jane@lab.test", "john": "john@lab.test", "sam": "sam@lab.test", "nomail": "kube-apiserver-kubelet-client"} {
		text += fmt.Sprintf("\ndn: uid=%s,o=lab\nobjectClass: inetOrgPerson\nuid: %[1]s\ncn: %[1]s\nsn: %[1]s\nmail: %s\nuserPassword: %[1]s-word\n", user, mail)
	}
	for _, pair := range [][2]string{{"operators", "jane"}, {"developers", "john"}, {"system:masters", "sam"}} {
		text += fmt.Sprintf("\ndn: cn=%s,o=lab\nobjectClass: groupOfNames\ncn: %[1]s\nmember: uid=%s,o=lab\n", pair[0], pair[1])
	}
	return text
}

func orFail[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// certifyAdmin gives admin a server certificate, and returns its private authority.
func (c cluster) certifyAdmin(t *testing.T) (caPEM string) {
	ca := orFail(authority.LoadAuthority(orFail(authority.NewAuthority("directory"))(t)))(t)
	key := orFail(authority.NewKey())(t)
	cert := orFail(ca.Sign(key.Public(), &hakubev1.CertificateSpec{CommonName: "admin", Names: []string{adminAddress}, Server: true}, time.Hour))(t)
	c.WriteFile(t, "admin", "/srv/directory/ca.crt", string(ca.TrustPEM()))
	c.WriteFile(t, "admin", "/srv/directory/server.crt", string(authority.EncodeCertificates(cert)))
	c.WriteFile(t, "admin", "/srv/directory/server.key", string(orFail(authority.EncodeKey(key))(t)))
	return string(ca.TrustPEM())
}

// startDirectory runs Debian's OpenLDAP on admin, with ldaps on 1636 and StartTLS on 1389.
func (c cluster) startDirectory(t *testing.T) {
	c.WriteFile(t, "admin", "/srv/directory/slapd.conf", slapdConfig)
	c.WriteFile(t, "admin", "/srv/directory/entries.ldif", directoryEntries())
	c.Sh(t, "admin", `apt-get -qq update; DEBIAN_FRONTEND=noninteractive apt-get -qq install -y slapd
		slapadd -f /srv/directory/slapd.conf -l /srv/directory/entries.ldif
		systemd-run --unit directory --property Type=forking slapd -f /srv/directory/slapd.conf -h 'ldaps://:1636 ldap://:1389'`)
}

const providerConfig = `issuer: https://` + adminAddress + `:5554
storage: {type: memory}
web: {https: ':5554', tlsCert: /srv/directory/server.crt, tlsKey: /srv/directory/server.key}
oauth2: {skipApprovalScreen: true}
staticClients: [{id: cluster, name: cluster, secret: ` + providerSecret + `, redirectURIs: ['` + loginIssuer + `/callback']}]
enablePasswordDB: true
staticPasswords: [{email: olga@provider.test, hash: '` + staticHash + `', username: olga, userID: olga, groups: [guests]}]
`

// startProvider runs a second dex on admin, as an OpenID Connect provider. Its program is that of the cluster's.
func (c cluster) startProvider(t *testing.T) {
	program := c.Exec("m1", "sh", "-c", `cat /proc/$(pgrep -ox dex)/exe`)
	if program.Status != 0 {
		t.Fatal(program.Stderr)
	}
	c.WriteFile(t, "admin", "/srv/directory/dex", program.Stdout)
	c.WriteFile(t, "admin", "/srv/directory/dex.yaml", providerConfig)
	c.Sh(t, "admin", "chmod 755 /srv/directory/dex; systemd-run --unit provider /srv/directory/dex serve /srv/directory/dex.yaml")
	c.Await(t, "the provider", time.Minute, func() error {
		return c.Exec("admin", "curl", "-sSf", "--cacert", "/srv/directory/ca.crt", "https://"+adminAddress+":5554/keys").Err()
	})
}

func loginPillar(caPEM string) string {
	return strings.NewReplacer("CA", fmt.Sprintf("%q", caPEM), "PASSWORD", fmt.Sprintf("{%% raw %%}%q{%% endraw %%}", bindPassword)).Replace(`
dex:
  enabled: true
  issuer: ` + loginIssuer + `
  admin_group: operators
  ldap:
{%- for id, url in [('ldap', 'ldaps://` + adminAddress + `:1636'), ('starttls', 'ldap://` + adminAddress + `:1389')] %}
    - id: {{ id }}
      url: {{ url }}
      ca: CA
      bind_dn: cn=dex,o=lab
      bind_password: PASSWORD
      user_search: {base_dn: o=lab, filter: (objectClass=inetOrgPerson)}
      group_search: {base_dn: o=lab}
{%- endfor %}
  users: [{email: static@lab.test, password_hash: '` + staticHash + `'}]
  clients: [{id: board, redirect_uris: ['https://board.example.test/back']}]
`)
}
