package fleet

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/test/hktest"
)

var tokenText = regexp.MustCompile(`hk1\.[a-z0-9.]+`)

func TestUserDataOutlivesItsProgram(t *testing.T) {
	m := start(t)
	m.Write("program", "first")
	m.Write("other", "no minion")
	type stored struct{ Digest string }
	add := func(name, file string) string {
		return hktest.JSON[[]stored](m.Must("artifact", "add", name, "1.0", m.Path(file), "--out", "json"))[0].Digest
	}
	program, other := add("hkminion", "program"), add("kubelet", "other")
	m.Run("token", "create", "--cloud-init", "--master", "a b").Exits(2, "not HOST")
	m.Run("token", "create", "--cloud-init", "--minion-version", "9").Exits(2, "has no hkminion")
	m.Run("token", "create", "--master", "a").Exits(2, "--cloud-init")
	equal(t, "the tokens", strings.TrimSpace(m.Must("token", "list", "--out", "json").Stdout), "[]")

	text := m.Must("token", "create", "--cloud-init", "--minion-version", "1.0").Stdout
	hktest.Check(t, hktest.Contains(text, "#cloud-config\n", "digest="+program, "http://"+m.Address+"/hkminion/"))
	m.Must("artifact", "remove", "hkminion", "1.0")
	m.Kill()
	m.Serve()
	for path, want := range map[string]int{"/hkminion/" + program: http.StatusOK, "/hkminion/" + other: http.StatusNotFound, "/hkminion/": http.StatusNotFound} {
		response, err := new(http.Client{Transport: &http.Transport{}}).Get("http://" + m.Address + path)
		hktest.Check(t, err)
		body, _ := io.ReadAll(response.Body)
		hktest.Check(t, response.Body.Close())
		if response.StatusCode != want || (string(body) == "first") != (want == http.StatusOK) {
			t.Errorf("%s gave %d: %.80s", path, response.StatusCode, body)
		}
	}
	m.NewMinion("a", "").Serve("--token", tokenText.FindString(text)).Connected()
}

// scribeSSH runs nothing. It answers as a bare host would, and notes the configuration that it is sent.
const scribeSSH = `#!/bin/sh
echo "$*" >>$DIR/arguments
case "$*" in *" away "*) echo 'No route to host' >&2; exit 255 ;; esac
read -r sudo; read -r script; cat >/dev/null
printf 'hakube: started\n%s\nfalse\n\n\nfalse\n\n' ` + runtime.GOARCH + `
case $script in *hk1.*) printf %s "$script" >$DIR/sent ;; esac
`

func TestDeployEnrolsWhatItCanReach(t *testing.T) {
	m := start(t)
	m.Run("minion", "deploy").Exits(3, "no host is listed")
	m.Write("hosts.ini", "[kube_control_plane]\nfirst\n[etcd]\nfirst\n[kube_node]\naway\nused\n")
	m.Must("inventory", "import", m.Path("hosts.ini"))
	m.Run("minion", "deploy", "frist").Exits(3, "no host")
	m.Write("bin/ssh", scribeSSH)
	hktest.Check(t, os.Chmod(m.Path("bin/ssh"), 0o755))
	deploy := func(args ...string) *hktest.Process {
		return hktest.Start(t, []string{"PATH=" + m.Path("bin") + ":" + os.Getenv("PATH")}, "hkmaster", append([]string{"--data-dir", m.DataDir, "minion", "deploy"}, args...)...)
	}

	deploy("first", "--timeout", "1ms").Wait().Exits(1, "first", "to connect to "+m.Address)
	unused := tokenText.FindString(m.Read("sent"))
	m.NewMinion("first", "").Serve("--token", unused).Wait().Exits(1, "revoked")

	running, token := deploy("first", "away", "--timeout", "90s"), ""
	hktest.Await(t, "a new token", func() (err error) {
		if token = tokenText.FindString(m.Read("sent")); token == unused {
			token = ""
		}
		_, err = pki.ParseToken(token)
		return err
	})
	m.NewMinion("other", "").Serve("--token", token).Wait().Exits(1, "is for the minion first")
	m.NewMinion("first", "").Serve("--token", token)
	printed := running.Wait().Exits(1, "first: deployed", "No route to host", "1 of 2 not deployed: away").Text()
	equal(t, "a token in the output or in ssh's arguments", tokenText.FindString(printed+m.Read("arguments")), "")
	m.Must("minion", "list").Exits(0, "kube-master")

	logins := m.Read("arguments")
	deploy("first").Wait().Exits(0, "unchanged")
	equal(t, "the logins", m.Read("arguments"), logins)

	m.Enrol("used")[0].Stop()
	deploy("used", "--reinstall").Wait().Exits(1, "hkmaster minion delete used")

	m.Write("hosts.ini", "[masters]\none ansible_host=same\n[etcd]\ntwo ansible_host=same\n")
	m.Must("inventory", "import", m.Path("hosts.ini"), "--force")
	logins = m.Read("arguments")
	deploy().Wait().Exits(2, "one and two are the same host")
	equal(t, "the logins", m.Read("arguments"), logins)
}

func TestUpdateMinionsPlansAndSkips(t *testing.T) {
	m := start(t, "a", "b")
	m.Must("orch", "run", "update-minions").Exits(0, "0 updated, 2 current")
	m.Write("program", "newer")
	foreign := map[bool]string{true: "arm64", false: "amd64"}[runtime.GOARCH == "amd64"]
	m.Must("artifact", "add", "hkminion", "1.30", m.Path("program"))
	m.Must("artifact", "add", "hkminion", "2", m.Path("program"), "--arch", foreign)
	test := func(settings string) hktest.Result {
		return m.Run("orch", "run", "update-minions", "--test", "--pillar", `{"update_minions": `+settings+`}`)
	}
	test(`{"version": "1.30", "tgt": "b"}`).Exits(0, "1 to update", "hkminion 1.30")
	test(`{"version": "2"}`).Exits(1, "a: the master has no hkminion for")
	test(`{"bacth": 2}`).Exits(2, "batch")
}
