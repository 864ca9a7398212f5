package registries

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

func newCert(t testing.TB) string {
	t.Helper()
	record, err := pki.NewAuthority("test")
	if err != nil {
		t.Fatal(err)
	}
	authority, err := pki.LoadAuthority(record)
	if err != nil {
		t.Fatal(err)
	}
	return string(authority.TrustPEM())
}

func read(text string) (Config, error) {
	parsed, err := sls.ParseYAML("p.sls", []byte(text))
	if err != nil {
		return Config{}, err
	}
	pillar, _ := parsed.(*value.Dict)
	return FromPillar(pillar)
}

func TestURLs(t *testing.T) {
	for text, want := range map[string]string{
		"reg.test":                       "https://reg.test",
		"HTTPS://Reg.Test:05000/":        "https://reg.test:5000",
		"http://reg.test:80":             "http://reg.test",
		"http://reg.test:443":            "http://reg.test:443",
		"reg.test:443//Team/v2/":         "https://reg.test/Team/v2",
		"10.0.0.1:5000":                  "https://10.0.0.1:5000",
		"[FD00:0::1]:5000/a":             "https://[fd00::1]:5000/a",
		"https://[fd00::1]":              "https://[fd00::1]",
		"fd00::1":                        "https://[fd00::1]",
		"docker.io":                      "https://registry-1.docker.io",
		"https://index.docker.io:443/v1": "https://registry-1.docker.io/v1",
	} {
		if got, err := parseURL(text); err != nil || got.String() != want {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "https://", "ftp://reg.test", "me:hunter2@reg.test", "me:hunter2/@reg.test", "reg.test:", "reg.test:0", "reg.test:65536", "reg.test:+1", "10.0.0.256",
		"[10.0.0.1]", "[fd00::1", "[[fd00::1]]", "[fe80::1%eth0]", "..", "_default", "reg test", `reg".test`, "reg.test/../x", "reg.test/app:1", "reg.test/?q", "*.test",
	} {
		if got, err := parseURL(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %s, %v", text, got, err)
		}
	}
}

func TestResolving(t *testing.T) {
	a, b := newCert(t), newCert(t)
	for text, want := range map[string]string{
		"":                                                "",
		"reg.test":                                        "reg.test=https://reg.test",
		"{url: reg.test, cert: @A}":                       "reg.test=https://reg.test+A (reg.test:5000=https://reg.test:5000+A)",
		"{url: 'reg.test:5000', cert: @A}":                "(reg.test=https://reg.test+A) reg.test:5000=https://reg.test:5000+A",
		"{url: '[fd00::1]', cert: @A}":                    "[fd00::1]=https://[fd00::1]+A ([fd00::1]:5000=https://[fd00::1]:5000+A)",
		"{url: 'reg.test:5001', cert: @A}":                "reg.test:5001=https://reg.test:5001+A",
		"{url: 'reg.test:443/team'}":                      "reg.test=https://reg.test reg.test:443=https://reg.test",
		"reg.test/api/v2":                                 "reg.test=https://reg.test/api/v2",
		"{url: index.docker.io, cert: @A}":                "docker.io=https://registry-1.docker.io+A",
		"['r:5000', {url: r, cert: @A}]":                  "r=https://r+A r:5000=https://r:5000+A",
		"[{url: r, cert: @A}, 'r:5000']":                  "r=https://r+A r:5000=https://r:5000+A",
		"[{url: r, cert: @A}, http://r:5000]":             "r=https://r+A r:5000=http://r:5000",
		"[{url: 'r:5000', cert: @B}, {url: r, cert: @A}]": "r=https://r+A r:5000=https://r:5000+B",
		"{url: r, mirrors: [z, {url: 'y/p', cert: @B, mirrors: x}, http://a]}": "r=https://z,https://x,https://y/p+B,http://a,https://r",
		"[{url: q, mirrors: 'r:1'}, {url: 'r:1', cert: @A}]":                   "q=https://r:1+A,https://q r:1=https://r:1+A",
	} {
		config, err := read("registries: " + strings.NewReplacer("@A", fmt.Sprintf("%q", a), "@B", fmt.Sprintf("%q", strings.ReplaceAll(b, "\n", "\r\n"))).Replace(text))
		var got []string
		for _, n := range config.Namespaces {
			var tried []string
			for _, e := range append(n.Mirrors, n.Server) {
				tried = append(tried, e.String()+map[string]string{a: "+A", b: "+B"}[e.Cert])
			}
			got = append(got, fmt.Sprintf(map[bool]string{false: "%s=%s", true: "(%s=%s)"}[n.Implied], n.Name, strings.Join(tried, ",")))
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestALoginIsForItsOwnHost(t *testing.T) {
	config, err := read(fmt.Sprintf(`registries:
  - {url: docker.io, username: hub, password: 1234, mirrors: [{url: 'm.test/a', username: m, password: p}, other.test]}
  - {url: reg.test, cert: %q, username: me, password: "a:b\n", mirrors: {url: 'm.test/b', username: m, password: p}}`, newCert(t)))
	if got, want := fmt.Sprintf("%q", config.Logins), `map["m.test":{"m" "p"} "reg.test":{"me" "a:b\n"} "registry-1.docker.io":{"hub" "1234"}]`; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestEveryProblemHasItsPlace(t *testing.T) {
	cert := newCert(t)
	config, err := read(fmt.Sprintf(`registries:
  - url: good.test
    username: me
    password: hunter2
  - uri: a.test
  - url: http://good.test/team
  - 5000
  - url: b.test
    cert: /etc/ssl/ca.crt
    username: me
  - url: c.test
    mirrors:
      - url: me:hunter2@m.test
      - m.test
      - url: https://m.test/
      - {url: good.test, username: me, password: hunter3}
      -
  - {url: d.test, username: 'a:b', password: 0123}
  - {url: http://e.test, cert: %q}
  - {url: f.test, cert: %q}
  - {url: g.test, cert: %q}
  - url: [fd00::1]
`, cert, cert+strings.Replace(cert, "\n", "\n!", 1), cert+"-----BEGIN PRIVATE KEY-----"))
	if err == nil || config.Namespaces != nil || config.Logins != nil {
		t.Fatalf("got %v, %v", config, err)
	}
	wants := []string{
		`p.sls:5: registries:1:uri: `, `p.sls:5: registries:1:url: is required`,
		"p.sls:6: registries:2:url: is good.test, as is registries:0", "p.sls:6: registries:2:url: would get the password of registries:0",
		"p.sls:7: registries:3: must be a URL", "p.sls:9: registries:4:cert: must be the text", "registries:4:password: is required",
		"p.sls:13: registries:5:mirrors:0:url: must hold no user", "p.sls:15: registries:5:mirrors:2:url: is the same mirror as registries:5:mirrors:1",
		"p.sls:16: registries:5:mirrors:3:username: or the password differs from that of registries:0", "registries:5:mirrors:4: must be a URL",
		"registries:6:username: must be one line with no colon", "registries:6:password: is changed by YAML", "registries:7:cert: is of no use",
		"registries:8:cert: must be the text", "registries:9:cert: holds a private key", "registries:10:url: must be text",
	}
	for _, want := range wants {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q is missing", want)
		}
	}
	if t.Failed() || strings.Count(err.Error(), "\n")+1 != len(wants) || strings.Contains(err.Error(), "hunter") {
		t.Errorf("got\n%v", err)
	}
}

// Whatever is accepted names a folder of its own, needs no escaping, and reads the same again.
func FuzzRegistries(f *testing.F) {
	f.Add("[{url: 'https://[fd00::1]:5000/a/v2', mirrors: [docker.io, {url: 'm:80', username: u, password: p}]}, 'r:443']")
	f.Add("{url: 'http://10.0.0.1:80/', mirrors: {url: '::1'}}")
	f.Fuzz(func(t *testing.T, text string) {
		config, _ := read("registries: " + text)
		for _, n := range config.Namespaces {
			if strings.Trim(n.Name, ".") == "" || strings.ContainsAny(n.Name, "/_") || len(n.Name) > 255 {
				t.Errorf("the folder is %q", n.Name)
			}
			for _, e := range append(n.Mirrors, n.Server) {
				again, err := parseURL(e.String())
				if err != nil || again.String() != e.String() || fmt.Sprintf("%+q", e) != `"`+e.String()+`"` {
					t.Errorf("%q reads as %q, %v", e, again, err)
				}
			}
		}
	})
}
