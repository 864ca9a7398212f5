package fleet

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hakube/hakube/test/hktest"
)

func TestServeNeedsNoConfigurationAndKeepsItsIdentity(t *testing.T) {
	t.Parallel()
	m := hktest.NewMaster(t)
	type status struct{ Address, Fingerprint string }
	var seen []status
	for range 2 {
		p := m.Start("serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0")
		p.AwaitLog("msg=serving")
		seen = append(seen, hktest.JSON[status](m.Must("status", "--out", "json")))
		p.Stop()
	}
	if len(seen[0].Fingerprint) != 64 || seen[0].Fingerprint != seen[1].Fingerprint || strings.HasSuffix(seen[0].Address, ":0") {
		t.Errorf("two starts gave %v", seen)
	}
	m.Run("status").Exits(1, "no master answers in "+m.DataDir)
}

func TestServeRefusesWhatItCannotUse(t *testing.T) {
	m := start(t)
	serve := func(flags ...string) hktest.Result {
		return m.Run(append([]string{"serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0", "--data-dir", m.Path("other")}, flags...)...)
	}
	serve("--data-dir", m.DataDir).Exits(1, "in use by another hkmaster")
	serve("--listen", m.Address).Exits(1, "address already in use")
	serve("--nats-listen", m.BusAddress).Exits(1, "address already in use")
	serve("--file-root", m.Path("missing")).Exits(2, m.Path("missing"))
	serve("--file-root", m.Dir, "--data-dir", t.TempDir(), "--pillar-root", m.Path("pillar")).Exits(2, "every minion can read")
	serve("--file-root", m.Dir).Exits(2, "every minion can read")
	m.Must("status")
}

func TestBadUsageExitsWithTwo(t *testing.T) {
	m := start(t, "a")
	for line, want := range map[string]string{
		"minoin list":                  `did you mean "minion"`,
		"status --out xml":             "text or json",
		"token create --ttl soon":      "positive time",
		"token create --uses -1":       "--uses",
		"token create --roles a/b":     `"a/b"`,
		"role add a ..":                "the role",
		"run a":                        "at least 2",
		"run a test.pnig":              `did you mean "test.ping"`,
		"run a test.echo":              "text",
		"run a test.ping loudly=True":  "loudly",
		"run a test.echo \xff":         "not UTF-8",
		"run a test.ping --batch 0":    "a batch is",
		"run a test.ping --batch 101%": "a batch is",
		"run a test.ping --timeout 0":  "positive time",
		"run -E ( test.ping":           "missing closing )",
		"run -E -L a test.ping":        "pcre",
		"orch run nothing":             `no orchestration "nothing"`,
		"orch show":                    "no run yet",
		"orch watch 7":                 `no run "7"`,
	} {
		if r := m.Run(strings.Fields(line)...).Exits(2, want); r.Stdout != "" {
			t.Errorf("%s wrote a result: %s", line, r.Stdout)
		}
	}
}

func TestWhatMatchesNothingExitsWithThree(t *testing.T) {
	m := start(t, "a")
	for _, line := range []string{
		"run b* test.ping", "run b test.ping --batch 1", "role add b web", "role remove b web",
		"minion show b", "minion accept b", "minion reject b", "minion delete b", "token revoke abcdefgh",
	} {
		m.Run(strings.Fields(line)...).Exits(3)
	}
}

func TestEmptyListsAreJSONLists(t *testing.T) {
	m := start(t)
	for _, noun := range []string{"token", "minion", "orch", "artifact"} {
		equal(t, noun, m.Must(noun, "list", "--out", "json").Stdout, "[]\n")
	}
}

func TestTokensAreListedWithoutSecretsAndRevoked(t *testing.T) {
	m := start(t)
	token := m.Token("--roles", "web,db", "--uses", "2")
	m.NewMinion("a", "token: "+token).Serve().Connected()
	listed := m.Must("token", "list", "--out", "json")
	record := hktest.JSON[[]struct {
		ID      string
		Uses    int
		Expires time.Time
	}](listed)[0]
	if left := time.Until(record.Expires); record.Uses != 1 || left < 23*time.Hour || left > 24*time.Hour {
		t.Errorf("the token is listed as %+v", record)
	}
	if secret := strings.Split(token, ".")[2]; strings.Contains(listed.Text()+m.Log()+m.Read("data/master.db"), secret) {
		t.Error("the master keeps or shows the token's secret")
	}
	m.Run("token", "list").Exits(0, record.ID, "db,web", "1 of 2")
	m.Must("token", "revoke", record.ID)
	m.NewMinion("b", "token: "+token).Serve().Wait().Exits(1, "revoked")
	equal(t, "who stays", matched(m, "G@roles:web"), "a")
}

func TestMinionListShowsRolesAndConnections(t *testing.T) {
	m := start(t, "a")
	m.NewMinion("b", "").Serve("--token", m.Token("--roles", "web")).Connected().Stop()
	awaitOutput(t, m, "minion list", "disconnected")
	var got []string
	for _, entry := range hktest.JSON[[]map[string]any](m.Must("minion", "list", "--out", "json")) {
		got = append(got, fmt.Sprintf("%v %v %v", entry["id"], entry["roles"], entry["connected"]))
	}
	equal(t, "the list", got, []string{"a [] true", "b [web] false"})
	m.Run("minion", "show", "a").Exits(0, "kernel:", "Linux")
	m.Run("status").Exits(1, "1 of 2 connected", "minion b: disconnected")
}

func TestRolesAreGrainsAndOutlastTheMaster(t *testing.T) {
	m := start(t, "a", "b")
	m.Must("role", "add", "*", "web")
	m.Must("role", "add", "b", "db")
	m.Must("role", "remove", "G@roles:db", "web")
	m.Kill()
	m.Serve()
	equal(t, "the roles", returns(m, "*", "grains.get", "roles"), map[string]any{"a": []any{"web"}, "b": []any{"db"}})
}

func TestEventsFollowTheFleet(t *testing.T) {
	m := start(t)
	first, jobs := m.Start("events", "minion/a/*", "--count", "2", "--out", "json"), m.Start("events", "job/*")
	ended := m.Start("events", "job/*/finished", "--count", "1")
	for _, p := range []*hktest.Process{first, jobs, ended} {
		p.AwaitLog("following events")
	}
	m.Enrol("a")
	var tags []string
	for line := range strings.Lines(first.Wait().Exits(0).Stdout) {
		var event struct {
			Tag  string
			Time time.Time
			Data struct{ ID string }
		}
		hktest.Check(t, json.Unmarshal([]byte(line), &event))
		tags = append(tags, event.Tag+" "+event.Data.ID)
	}
	equal(t, "the events", tags, []string{"minion/a/accepted a", "minion/a/connected a"})
	m.Must("run", "a", "test.ping")
	ended.Wait().Exits(0, `"function":"test.ping"`, `"succeeded":1`)
	jobs.Signal(syscall.SIGINT)
	jobs.Wait().Exits(0)
}

func TestArtifactsAreAddedListedAndRemoved(t *testing.T) {
	m := start(t)
	content := strings.Repeat("a program\n", 300_000)
	m.Write("runc", content)
	m.Must("artifact", "add", "runc", "1.2.3", m.Path("runc"), "--arch", "arm64")
	type artifact struct {
		Name, Version, Arch, Digest string
		Size                        int
	}
	equal(t, "the list", hktest.JSON[[]artifact](m.Must("artifact", "list", "--out", "json")),
		[]artifact{{"runc", "1.2.3", "arm64", fmt.Sprintf("%x", sha256.Sum256([]byte(content))), len(content)}})
	m.Run("artifact", "add", "runc", "1.2.4", m.Path("missing")).Exits(2, "missing")
	m.Run("artifact", "add", "../runc", "1.2.4", m.Path("runc")).Exits(2, "../runc")
	m.Must("artifact", "remove", "runc", "1.2.3", "--arch", "arm64")
	equal(t, "the list", m.Must("artifact", "list", "--out", "json").Stdout, "[]\n")
}

func TestCallUsesTheMastersFilesPillarAndRoles(t *testing.T) {
	m := start(t)
	a := m.NewMinion("a", "").Serve("--token", m.Token("--roles", "web")).Connected()
	writePillar(m, "greeting: hello {{ grains.id }}")
	m.Write("states/motd.sls", "$DIR/motd: {file.managed: [contents: '{{ pillar.greeting }} {{ grains.roles[0] }}']}")
	equal(t, "the JSON", hktest.JSON[map[string]string](a.Call("--out", "json", "pillar.get", "greeting")), map[string]string{"local": "hello a"})
	a.Call("state.apply", "motd").Exits(0, "changed=1")
	equal(t, "the file", m.Read("motd"), "hello a web\n")
	a.Call("cmd.run", "exit 4").Exits(1)
	a.Call("test.pnig").Exits(2, "test.ping")
	writePillar(m, "fine: 1\nbroken: {{ nothing }}")
	a.Call("state.apply", "motd").Exits(2, "common.sls:2")
	m.NewMinion("b", "").Call("test.ping").Exits(2, "--local")
	m.Stop()
	a.Call("test.ping").Exits(1, "the master at "+m.Address)
}

func TestConfigurationFilesAsPeopleSaveThem(t *testing.T) {
	m := start(t)
	clean := "master: " + m.Address + "\ntoken: " + m.Token() + "\nid: ID\ngrains:\n  rack: r1\n"
	for id, text := range map[string]string{
		"007":  strings.ReplaceAll(clean, "\n", "\r\n"),
		"1.10": "\ufeff" + clean,
		"NO":   strings.TrimSpace(clean),
		"true": "---\n# ours\n\n" + strings.ReplaceAll(clean, "\n", "  # why\n"),
	} {
		hktest.NewMinion(t, id, strings.Replace(text, "id: ID", "id: "+id, 1)).Serve().Connected()
	}
	equal(t, "the ids", matched(m, "G@rack:r1"), "007,1.10,NO,true")
}

func TestBadConfigurationIsRefusedBeforeAnythingIsMade(t *testing.T) {
	t.Parallel()
	for config, want := range map[string][]string{
		"":                                   {"no master is named"},
		"id: a\nmastre: x":                   {"minion.yaml:2", `"master"`},
		"id: a\ngrains: [x]":                 {"minion.yaml:2", "grains"},
		"id: a\nid: b":                       {"minion.yaml:2"},
		"- master":                           {"must be a mapping"},
		"master: https://127.0.0.1:1":        {"not HOST or HOST:PORT"},
		"master: 127.0.0.1:0\ntoken: hk1.ab": {"not HOST or HOST:PORT", "the token is malformed"},
	} {
		n := hktest.NewMinion(t, "a", config).Serve()
		n.Wait().Exits(2, want...)
		if _, err := os.Stat(n.DataDir); err == nil {
			t.Errorf("%q left a data folder", config)
		}
	}
}
