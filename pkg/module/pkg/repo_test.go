package pkg

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hakube/hakube/pkg/module/pkg/internal/pgpkey"
	"github.com/hakube/hakube/pkg/state/statetest"
)

const secondKey = "5DE69F0D39FC3DB5B69470CCCE5221FA131DC5D0"

// converge gives the changes of the real run.
func (h host) converge(function, args string) string {
	h.t.Helper()
	sls := "r: {pkgrepo." + function + ": [" + args + "]}"
	h.Apply(sls, "r=would", "test=True")
	changes := h.Apply(sls, "r=changed")[0].Changes
	h.Apply(sls, "r=same")
	return changes
}

func (h host) wantNo(name string) {
	h.t.Helper()
	if _, err := os.Stat(h.Path(name)); err == nil {
		h.t.Errorf("%s exists", name)
	}
}

func TestOneLineSources(t *testing.T) {
	h := newHost(t, "Debian", "")
	const list, mine = "etc/apt/sources.list", "\ufeff# mine\r\ndeb http://a.test/ s universe\r\n"
	h.Write(list, mine+"deb  [ arch=b,a ]\thttp://a.test/ s main contrib # note", 0o644)
	h.Apply("r: {pkgrepo.managed: [name: 'deb [arch=a,b] http://a.test s contrib main', file: /x.list, humanname: A]}", "r=same")
	got := h.converge("managed", "name: 'deb http://u:pw@a.test s x', comps: 'main, contrib', architectures: c")
	if got != "{'line': {'old': 'deb [arch=b,a] http://a.test/ s main contrib # note', 'new': 'deb [arch=c] http://u:<redacted>@a.test s main contrib'}}" {
		t.Errorf("changes: %s", got)
	}
	h.converge("absent", "name: 'deb http://a.test s contrib', baseurl: x")
	h.WantFile(list, mine+"deb [arch=c] http://u:pw@a.test s main\n")
	h.converge("managed", "name: 'deb http://a.test s main', disabled: true, comments: off for now")
	h.WantFile(list, mine+"# deb http://a.test s main # off for now\n")

	const own = "etc/apt/sources.list.d/a.list"
	h.Write(own, "deb http://old.test s main\n", 0o644)
	h.converge("managed", "name: 'deb http://a.test s universe', file: /"+own+", clean_file: true")
	h.WantFile(own, "deb http://a.test s universe\n")
	h.WantFile(list, "\ufeff# mine\r\n# deb http://a.test s main # off for now\n")
	h.Write(own, "deb http://ppa.launchpad.net/o/n/ubuntu s main\ndeb-src https://ppa.launchpadcontent.net/o/n/ubuntu/ s main\n", 0o644)
	h.converge("absent", "ppa: o/n")
	h.wantNo(own)
}

func TestDeb822Sources(t *testing.T) {
	h := newHost(t, "Debian", "")
	const file, other = "etc/apt/sources.list.d/d.sources", "types: deb\nURIs: http://b.test\nSuites: ./\n\n"
	const key = "Signed-By:\n -----BEGIN PGP PUBLIC KEY BLOCK-----\n .\n abc\n"
	h.Write(file, other+"Types: deb\nURIs: http://a.test\n# why\nSuites: s\n t\nComponents: main\nX-Own: 1\n"+key, 0o644)
	h.Apply("deb http://b.test/ ./: pkgrepo.managed", "deb http://b.test/ ./=same")
	h.converge("managed", "name: 'deb [arch+=i386 trusted=yes] http://a.test t main', humanname: T")
	const kept = "# why\nTypes: deb\nURIs: http://a.test\nSuites: s\nComponents: main\n" + key + "X-Own: 1\n"
	h.WantFile(file, other+kept+"\nX-Repolib-Name: T\nTypes: deb\nURIs: http://a.test\nSuites: t\nComponents: main\nArchitectures-Add: i386\nTrusted: yes\n")
	h.converge("absent", "name: 'deb http://a.test t main'")
	h.WantFile(file, other+kept+"\n")
}

func TestKeys(t *testing.T) {
	one, _ := os.ReadFile("internal/pgpkey/testdata/one.asc")
	two, _ := os.ReadFile("internal/pgpkey/testdata/two.asc")
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1); r.URL.Path == "/pks/lookup" && strings.HasPrefix(r.URL.Query().Get("search"), "0x") {
			_, _ = w.Write(append(one, two...))
		}
	}))
	defer server.Close()
	h := newHost(t, "Debian", "")
	keyserver := "keyserver: '" + strings.Replace(server.URL, "http", "hkp", 1) + "'"
	h.converge("managed", "name: 'deb [signed-by=/k/a.asc] http://a.test s main', keyid: 0x"+secondKey+", "+keyserver)
	if h.WantFile("k/a.asc", string(two)); asked.Load() != 2 {
		t.Errorf("the server was asked %d times in a test run, a real one, and one with nothing to do", asked.Load())
	}
	for args, reason := range map[string]string{
		"keyid: 12345678, " + keyserver: "found 0 primary keys", "key_url: '" + server.URL + "'": "it is empty",
		"key_text: hello": "not an OpenPGP public key", "key_text: x, aptkey: false": "needs signed-by",
		"gpgcheck: 0": "trusted=yes", "file: /a.txt": "must end in .list", "dist: 's/'": "takes none", "dist: 'a b'": "want one line",
	} {
		statetest.Contains(t, h.Apply("r: {pkgrepo.managed: [name: 'deb http://b.test s main', "+args+"]}", "r=failed")[0].Comment, reason)
	}
	h.Source("one.asc", string(one))
	h.converge("managed", "name: 'deb [signed-by=/k/a.asc] http://a.test s main', key_url: 'salt://one.asc'")
	h.WantFile("k/a.asc", string(one))

	ring, _ := pgpkey.Parse(append(one, two...))
	h.Write("etc/apt/trusted.gpg", string(ring.Encode("")), 0o644)
	h.converge("absent", "name: 'deb http://a.test s main', keyid: "+secondKey[24:])
	h.WantFile("etc/apt/trusted.gpg", string(ring[:1].Encode("")))
}

func TestARepositoryThatIsRefusedIsTakenBack(t *testing.T) {
	h := newHost(t, "Debian", "echo 'E: not signed' >&2; exit 100")
	h.Write("etc/apt/sources.list", "deb http://a.test s main\n", 0o644)
	run := h.Apply("a: {pkgrepo.managed: [name: 'deb [arch=x] http://a.test s main']}\nb: {pkgrepo.managed: [name: 'deb http://b.test ./', file: /b.list]}", "a=failed b=failed")
	statetest.Contains(t, run[0].Comment, "left as it was", "not signed")
	h.WantFile("etc/apt/sources.list", "deb http://a.test s main\n")
	h.wantNo("b.list")
}

func TestRepoFiles(t *testing.T) {
	h := newHost(t, "RedHat", "")
	const file, other = "etc/yum.repos.d/two.repo", "\n# about b\n[b]\nbaseurl=http://b.test\n"
	h.Write(file, "[a]\nname = A\nmirrorlist=http://m.test\ngpgcheck=True\ngpgkey=k1\n  k2\npassword=old\n"+other, 0o644)
	h.Apply("a: {pkgrepo.managed: [gpgcheck: 1, gpgkey: [k1, k2], enabled: true]}", "a=same")
	got := h.converge("managed", "name: a, baseurl: 'http://a.test/$basearch', gpgkey: '', password: new, comments: [why], sslverify: false")
	if strings.Contains(got, "'old': 'old'") || strings.Contains(got, "'new': 'new'") {
		t.Errorf("the changes show a password: %s", got)
	}
	h.WantFile(file, "[a]\nname = A\ngpgcheck=True\npassword=new\nbaseurl=http://a.test/$basearch\nsslverify=0\n# why\n"+other)
	h.converge("absent", "name: a")
	h.converge("absent", "name: b")
	h.wantNo(file)

	h.converge("managed", "name: z, provider: zypper, baseurl: 'http://z.test', humanname: Z, refresh: true, cache: true, priority: 5")
	h.WantFile("etc/zypp/repos.d/z.repo", "[z]\nname=Z\nenabled=1\nautorefresh=1\nbaseurl=http://z.test\npriority=5\nkeeppackages=1\n")
	h.wantCalls("")
	for args, reason := range map[string]string{"name: ../x, baseurl: y": "the repository's id", "name: x": "needs baseurl"} {
		statetest.Contains(t, h.Apply("r: {pkgrepo.managed: ["+args+"]}", "r=failed")[0].Comment, reason)
	}
	for args, reason := range map[string]string{
		`baseurl: "x\n[evil]"`: "plain text", "dist: s, autorefresh: 1": "dist, autorefresh cannot be used with dnf", "basurl: x": "baseurl",
		"ppa: o/n": "ppa is not supported", "copr: o/n": "copr", "enabled: 1, disabled: 1": "only one of", "clean_file: true": "needs file",
		"key_url: 'http://k.test', allow_insecure_key: false": "allow_insecure_key",
	} {
		h.Refuse("r: {pkgrepo.managed: ["+args+"]}", reason)
	}
}
