package fleet

import (
	"os"
	"strings"
	"testing"

	"github.com/hakube/hakube/test/hktest"
)

// listedRuns gives "ID:STATUS" for each run.
func listedRuns(m *hktest.Master) string {
	var all []string
	for _, run := range hktest.JSON[[]shownRun](m.Must("orch", "list", "--out", "json")) {
		all = append(all, run.Run+":"+run.Status)
	}
	return strings.Join(all, " ")
}

func awaitRuns(t *testing.T, m *hktest.Master, want string) {
	t.Helper()
	hktest.Await(t, "the runs", func() error { return hktest.Contains("<"+listedRuns(m)+">", "<"+want+">") })
}

func TestOldRunsGoAndTheirIDsDoNotReturn(t *testing.T) {
	t.Parallel()
	m := hktest.NewMaster(t)
	m.Run("serve", "--keep-runs", "0").Exits(2, "--keep-runs", "at least 1")
	m.ServeWith("--keep-runs", "2")
	m.Write("states/orch/x.sls", "a: test.nop")
	m.Must("orch", "run", "x")
	for range 4 {
		m.Must("orch", "run", "x", "--test")
	}
	awaitRuns(t, m, "1:succeeded 4:succeeded 5:succeeded")
	m.Run("orch", "show", "2").Exits(2, "run 2 is no longer kept")
	m.Kill()
	m.ServeWith("--keep-runs-for", "1ns")
	awaitRuns(t, m, "1:succeeded 5:succeeded")
	equal(t, "the next id", orch(m, 0, "run", "x").Run, "6")
}

func TestAFullDiskFailsARunThatResumesOnceThereIsRoom(t *testing.T) {
	for _, then := range []string{"resumed", "killed"} {
		t.Run(then, func(t *testing.T) {
			m := start(t, "a", "b")
			gate := m.Gate("work")
			m.Write("states/orch/x.sls", note("first")+shell("hold", gate.Command(), "batch: 1")+note("last"))
			watcher := m.Start("orch", "run", "x")
			gate.Await(1)
			makeRoom := m.FillDisk()
			gate.Open()
			watcher.Wait().Exits(1, "make room on the master's disk")
			equal(t, "what ran", notes(m)+"\n"+gate.Log(), "first first\na in\na out\n")
			equal(t, "the runs", listedRuns(m), "1:failed")
			equal(t, "the steps", orch(m, 1, "watch").statuses(), "first:succeeded hold:failed last:failed")
			for _, command := range []string{"orch run x", "orch resume", "token create", "role add a web"} {
				m.Run(strings.Fields(command)...).Exits(1, "make room")
			}
			equal(t, "who answers", matched(m, "not G@roles:web"), "a,b")

			if then == "killed" {
				m.Kill()
				m.Serve()
				orch(m, 0, "watch")
			} else {
				makeRoom()
				orch(m, 0, "resume")
			}
			equal(t, "what ran", notes(m)+"\n"+gate.Log(), "first first last last\na in\na out\nb in\nb out\n")
			m.Kill()
			m.Serve()
			equal(t, "the runs", listedRuns(m), "1:succeeded")
		})
	}
}

func TestAnUnfitDatabaseStopsTheMasterAndIsLeftAlone(t *testing.T) {
	m := start(t)
	serve := []string{"serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0"}
	m.Run(serve...).Exits(1, "in use by another hkmaster")
	m.Token()
	m.Stop()
	sound := m.Read("data/master.db")
	for _, damaged := range []string{"", sound[:10_000], strings.ReplaceAll(sound, "hakube fleet", "hakube flees")} {
		hktest.Check(t, os.WriteFile(m.Path("data/master.db"), []byte(damaged), 0o600))
		m.Run(serve...).Exits(1, "master.db is damaged", "hkmaster restore --replace")
		equal(t, "that the file is unchanged", m.Read("data/master.db") == damaged, true)
	}
}
