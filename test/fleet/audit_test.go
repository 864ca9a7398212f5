package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hakube/hakube/test/hktest"
)

// audited gives a line for each entry, with "local" for whichever user runs the tests.
func audited(m *hktest.Master, flags ...string) (lines []string) {
	for _, e := range hktest.JSON[[]struct {
		Operator, Action, Subject, Outcome, Run string
		Nodes                                   []string
	}](m.Must(append([]string{"audit", "--out", "json"}, flags...)...)) {
		operator, _, _ := strings.Cut(e.Operator, ":")
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(operator, e.Action, e.Subject, e.Nodes, e.Outcome, e.Run)), " "))
	}
	return lines
}

func TestTheAuditTrailSaysWhoRanWhatAndWhere(t *testing.T) {
	m := start(t, "a", "b")
	alice, viewer := addOperator(t, m, "alice"), addOperator(t, m, "viewer", "--read-only")
	m.Write("states/orch/on-b.sls", note("one", "tgt: b"))
	alice.run("run", "*", "test.ping").Exits(0)
	alice.run("run", "nobody", "test.ping").Exits(3)
	alice.run("orch", "run", "on-b").Exits(0)
	alice.run("role", "add", "b", "web").Exits(0)
	alice.run("status").Exits(0)
	viewer.run("minion", "delete", "b").Exits(1)
	m.Must("run", "b", "cmd.run", "true")
	// The job itself finds its entry.
	alice.run("run", "a", "cmd.run", "grep -h alice "+filepath.Join(m.DataDir, "audit", "changes-*")).Exits(0, "cmd.run")
	m.Kill()
	m.Serve()

	equal(t, "alice", audited(m, "--operator", "alice", "--limit", "4"), []string{
		"alice run test.ping [] rejected", "alice orch run on-b [b] succeeded 1", "alice role add web [b] done", "alice run cmd.run [a] done",
	})
	equal(t, "b", audited(m, "--node", "b", "--since", "1h"), []string{
		"alice run test.ping [a b] done", "alice orch run on-b [b] succeeded 1", "alice role add web [b] done",
		"viewer minion delete [b] refused", "local run cmd.run [b] done",
	})
	equal(t, "the future", audited(m, "--since", "2999-01-01"), nil)
	m.Must("audit").Exits(0, "job call-", ", pid ", "127.0.0.1:", "operator add viewer --read-only")
	m.Run("audit", "--since", "yesterday").Exits(2, "7d")
}

func TestWithNoAuditTrailOnlyLocalOperatorsChangeAnything(t *testing.T) {
	m := start(t)
	alice, folder := addOperator(t, m, "alice"), filepath.Join(m.DataDir, "audit")
	m.Stop()
	m.Serve()
	hktest.Check(t, os.RemoveAll(folder))
	alice.run("token", "create").Exits(1, "nothing was done")
	equal(t, "tokens", len(hktest.JSON[[]any](m.Must("token", "list", "--out", "json"))), 0)
	m.Token()
	m.AwaitLog("not in the audit trail", "operator=local:")
	hktest.Check(t, os.Mkdir(folder, 0o700))
	alice.run("token", "create").Exits(0)
}

func TestAutomaticRunsAreAudited(t *testing.T) {
	m := startReacting(t, note("one", "tgt: a"))
	m.Must("role", "add", "b", "web")
	awaitOutput(t, m, "orch show 2", "succeeded")
	equal(t, "entries", audited(m, "--operator", "automatic"), []string{"automatic orch run react [a] succeeded 2"})
}
