package fleet

import (
	"strconv"
	"strings"
	"testing"

	"github.com/hakube/hakube/test/hktest"
)

func TestEncryptedPillarReachesOnlyItsMinionsStates(t *testing.T) {
	const marker = "s3cr3t-marker"
	m := start(t)
	a := m.Enrol("a")[0]
	events := m.Start("events")
	events.AwaitLog("following events")
	m.Write("pillar/top.sls", "base: {a: [db], thief: [rack]}")
	m.Write("pillar/db.sls", "#!yaml|age\n"+m.Pipe(marker+"\n", "secret", "encrypt", "--key", "motto"))
	m.Write("pillar/rack.sls", "rack: {{ grains.rack | yaml_encode }}")
	m.Write("states/x.sls", `
file: {file.managed: [name: $DIR/motto, contents: 'is {{ pillar.motto }}.']}
command: {cmd.run: [name: 'echo {{ pillar.motto }}; exit 1']}`)
	m.Write("states/orch/x.sls", apply("x", "tgt: a")+shell("cat", "cat $DIR/motto", "tgt: a"))
	m.Write("motto", "old\n")
	seen := []string{
		m.Run("run", "a", "state.apply", "x", "test=True").Exits(0).Text(),
		m.Run("run", "a", "state.apply", "x", "pillar={other: 1}").Exits(1, "<redacted>").Text(),
		a.Call("state.apply", "x").Exits(1, "<redacted>").Text(),
		m.Run("orch", "run", "x").Exits(1).Text(),
		m.Must("orch", "show", "--out", "json").Text(),
	}
	equal(t, "the file", m.Read("motto"), "is "+marker+".\n")
	m.Run("run", "a", "pillar.get", "motto").Exits(0, marker)

	stolen := strconv.Quote(m.Pipe(marker, "secret", "encrypt"))
	m.NewMinion("thief", "grains: {rack: "+stolen+"}").Serve("--token", m.Token()).Connected()
	seen = append(seen, m.Run("run", "thief", "pillar.items").Exits(2, "rack.sls:1: rack: ", "never decrypted").Text())
	m.Run("run", "a", "state.apply", "x", "pillar={motto: "+stolen+"}").Exits(2, "put it in a pillar file")

	m.Stop()
	seen = append(append(seen, jobFiles(m)...), events.Wait().Text(), m.Log(), a.Log(), m.Read("data/master.db"))
	for _, text := range seen {
		if i := strings.Index(text, marker); i >= 0 {
			t.Errorf("the secret is in %q", text[max(0, i-200):i+len(marker)])
		}
	}
}

func TestTheKeysThatOpenPillar(t *testing.T) {
	m := start(t)
	a := m.Enrol("a")[0]
	own := strings.TrimSpace(m.Must("backup", "keygen", m.Path("own.key")).Stdout)
	writePillar(m, "a: 1\n"+m.Pipe("for both", "secret", "encrypt", "--key", "motto", "-r", own))
	local := func(env ...string) hktest.Result {
		return hktest.Start(t, env, "hkminion", "call", "--config", a.ConfigFile, "--data-dir", a.DataDir,
			"--local", "--pillar-root", m.Path("pillar"), "pillar.get", "motto").Wait()
	}
	local("HK_AGE_IDENTITY=").Exits(2, "common.sls:2: motto: ", "HK_AGE_IDENTITY")
	local("HK_AGE_IDENTITY="+m.Path("own.key")).Exits(0, "for both")

	m.Must("backup", m.Path("backup"), "--recipient", own)
	restored := hktest.NewMaster(t)
	restored.Must("restore", m.Path("backup"), "--identity", m.Path("own.key"))
	restored.Serve()
	equal(t, "the restored master's key", restored.Must("secret", "recipient").Stdout, m.Must("secret", "recipient").Stdout)

	writePillar(m, m.Pipe("for the operator", "secret", "encrypt", "--key", "motto", "--offline", "-r", own))
	m.Run("run", "a", "pillar.items").Exits(2, "common.sls:1: motto: ", "another key")
	m.Stop()
	m.ServeWith("--age-identity", m.Path("own.key"))
	m.Run("run", "a", "pillar.items").Exits(0, "for the operator")
	if text := m.Run("secret", "encrypt", "hunter2").Exits(2, "standard input").Text(); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}
