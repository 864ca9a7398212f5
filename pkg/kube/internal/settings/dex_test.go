package settings

import (
	"net"
	"net/url"
	"strings"
	"testing"
)

const (
	aHash     = "$2a$10$2b2cU8CPhOTaGrs1HRQuAueS7JTT5ZHsHSzYiFPm1leZck7Mc8T4W"
	aUser     = "{email: a@b.test, password_hash: '" + aHash + "'}"
	directory = "url: 'ldaps://ldap.test', user_search: {base_dn: o=x}"
	provider  = "issuer: 'https://id.test/', client_id: c, client_secret: hunter2"
)

func TestDexProblems(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"enabled: true", "2: dex:enabled: needs a way to log in"},
		{"enabled: true\nusers: " + aUser + "\nnode_port: 443", "4: dex:node_port: must be a NodePort"},
		{"issuer: http://a.test", "2: dex:issuer: must be https://"},
		{"issuer: https://a.test/", "2: dex:issuer: must be https://"},
		{"issuer: https://me:hunter2@a.test", "2: dex:issuer: must be https://"},
		{"issuer: https://a.test/a/../b", "2: dex:issuer: must be https://"},
		{"issuer: https://a.test:99999", "2: dex:issuer: must be https://"},
		{"admin_group: system:authenticated", "2: dex:admin_group: must be a group's name"},
		{"users:\n- " + aUser + "\n- email: c@b.test\n  password_hash: hunter2", "5: dex:users:1:password_hash: must be a bcrypt hash"},
		{"users:\n- email: c@b.test\n  password_hash: " + strings.Replace(aHash, "10", "05", 1), "4: dex:users:0:password_hash: must be a bcrypt hash of cost 10"},
		{"users:\n- email: c@b.test\n  password_hash: " + aHash + "\n  password: hunter2", "5: dex:users:0:password: is never taken"},
		{"users:\n- " + strings.Replace(aUser, "a@b.test", "admin", 1), "3: dex:users:0:email: must be an email address"},
		{"users:\n- " + strings.Replace(aUser, "}", ", groups: [a, 'hakube:admins']}", 1), "3: dex:users:0:groups:1: must be a group's name"},
		{"users:\n- " + aUser + "\n- " + strings.Replace(aUser, "a@", "A@", 1), "4: dex:users:1:email: is the same as that of dex:users:0"},
		{"users: [hunter2]", "2: dex:users:0: must be a mapping"},
		{"ldap:\n- {" + directory + "}\n- {" + directory + "}", "4: dex:ldap:1:id: is the same as that of dex:ldap:0"},
		{"ldap: {" + directory + "}\noidc:\n- {id: ldap, " + provider + "}", "4: dex:oidc:0:id: is the same as that of dex:ldap:"},
		{"ldap:\n- {id: local, " + directory + "}", "3: dex:ldap:0:id: is the id that dex gives"},
		{"ldap:\n- {bind_password: hunter2, " + directory + "}", "3: dex:ldap:0:bind_dn: is required with"},
		{"ldap:\n- {bind_dn: cn=a, " + directory + "}", "3: dex:ldap:0:bind_password: is required with"},
		{"ldap:\n- {bindpw: hunter2, " + directory + "}", "3: dex:ldap:0:bindpw: "},
		{"ldap:\n- {start_tls: true, " + directory + "}", "3: dex:ldap:0:start_tls: is for ldap:// alone"},
		{"ldap:\n- {ca: hunter2, " + directory + "}", "3: dex:ldap:0:ca: must be the text of"},
		{"ldap:\n- url: ldap.test:636\n  user_search: {base_dn: o=x}", "3: dex:ldap:0:url: must be ldaps://"},
		{"ldap:\n- url: ldap://ldap.test", "3: dex:ldap:0:user_search: is required"},
		{"ldap:\n- url: ldap://ldap.test\n  user_search:\n    base_dn: o=x\n    filter: (a=b)(c=d)", "6: dex:ldap:0:user_search:filter: must be one LDAP filter"},
		{"ldap:\n- {group_search: {scope: one}, " + directory + "}", "3: dex:ldap:0:group_search:base_dn: is required"},
		{"oidc:\n- {issuer: 'http://id.test', client_id: c, client_secret: hunter2}", "3: dex:oidc:0:issuer: must be a URL that starts with https://"},
		{"oidc:\n- {allowed_groups: [a], " + provider + "}", "3: dex:oidc:0:allowed_groups: has no effect"},
		{"oidc:\n- {scopes: email groups, " + provider + "}", "3: dex:oidc:0:scopes: must be a list"},
		{"clients:\n- {id: kubectl, redirect_uris: 'https://a.test'}", "3: dex:clients:0:id: is that of one of hakube's own"},
		{"clients:\n- {id: a, redirect_uris: []}", "3: dex:clients:0:redirect_uris: must name at least one"},
		{"clients:\n- {id: a, redirect_uris: [a.test/back]}", "3: dex:clients:0:redirect_uris:0: must be a whole URL"},
		{"clients:\n- {id: a/b, redirect_uris: 'https://a.test'}", "3: dex:clients:0:id: must be up to 63"},
	} {
		_, problems := Decode(over(t, "dex:\n  "+strings.ReplaceAll(c.text, "\n", "\n  ")))
		if len(problems) != 1 || !strings.HasPrefix(problems.Error(), "p.sls:"+c.want) || strings.Contains(problems.Error(), "hunter2") {
			t.Errorf("%s\ngives %v\nwant  %s", c.text, problems, c.want)
		}
	}
}

func TestDexAndTheAPIServer(t *testing.T) {
	const enabled = "dex: {enabled: true, node_port: 443, users: " + aUser + "}\n"
	const ownRange = "extra_args: {kube-apiserver: {service-node-port-range: 1-32767}}"
	sound(t, enabled+"kubernetes: {"+ownRange+"}")
	if _, problems := Decode(over(t, enabled+"kubernetes: {version: 1.29.9, "+ownRange+"}")); !strings.Contains(problems.Error(), "needs Kubernetes 1.30") {
		t.Errorf("got %v", problems)
	}
	for flags, want := range map[string]string{
		"null": "", "{v: 2, oidc-client-id: null}": "", "{oidc-client-id: a}": "oidc-client-id",
		"{authentication-config: null}": "authentication-config", "{authentication-config: /a}": "authentication-config",
	} {
		if got := OverridesLogin(over(t, "kubernetes: {extra_args: {kube-apiserver: "+flags+"}}")); got != want {
			t.Errorf("%s: got %q, want %q", flags, got, want)
		}
	}
}

func FuzzDexScalars(f *testing.F) {
	for _, seed := range []string{"https://a.test:1/b", "ldaps://[fd00::1]", "ldap://a:389/", "(&(a=b)(c=d))", "https://fd00::1"} {
		f.Add(seed)
	}
	at := Origin(nil, "")
	f.Fuzz(func(t *testing.T, text string) {
		if new(Issuer).UnmarshalValue(text, at) == nil {
			// dex parses the issuer, and API servers compare what it prints with the text.
			if u, err := url.Parse(text); err != nil || u.String() != text || strings.ContainsAny(text, " \"'\\\n$") {
				t.Errorf("accepted the issuer %q", text)
			}
		}
		var directory DirectoryURL
		if directory.UnmarshalValue(text, at) == nil {
			if _, _, err := net.SplitHostPort(directory.Address); err != nil {
				t.Errorf("%q gives %v", text, err)
			}
		}
		if new(Filter).UnmarshalValue(text, at) == nil && (text[0] != '(' || strings.Count(text, "(") != strings.Count(text, ")")) {
			t.Errorf("accepted the filter %q", text)
		}
	})
}
