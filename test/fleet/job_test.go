package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hakube/hakube/test/hktest"
)

type shownJob struct {
	Job, Status, Function, Target string
	Arguments, Running, Queued    []string
	Results                       map[string]struct {
		Outcome, Error string
		Return         any
	}
}

// outcomes gives the job's status, and the outcome of each of ids.
func (j shownJob) outcomes(ids ...string) string {
	text := j.Status
	for _, id := range ids {
		text += " " + id + ":" + j.Results[id].Outcome
	}
	return text
}

func async(m *hktest.Master, args ...string) string {
	return strings.TrimSuffix(m.Must(append([]string{"run", "--async"}, args...)...).Stdout, "\n")
}

func showJob(m *hktest.Master, status int, args ...string) shownJob {
	return hktest.JSON[shownJob](m.Run(append([]string{"job", "show", "--out", "json"}, args...)...).Exits(status))
}

func listJobs(m *hktest.Master) []shownJob {
	return hktest.JSON[[]shownJob](m.Must("job", "list", "--out", "json"))
}

// jobFiles gives all that the master has on disk of its jobs.
func jobFiles(m *hktest.Master) (all []string) {
	for _, path := range must(filepath.Glob(m.Path("data/jobs/*"))) {
		all = append(all, string(must(os.ReadFile(path))))
	}
	return all
}

func TestAnAsyncBatchGoesOnAndCanBeFollowed(t *testing.T) {
	m := start(t, "a", "b", "c")
	gate := m.Gate("work")
	id := async(m, "*", "cmd.run", gate.Command()+"; printf '\\033[2J'; [ $MINION != c ]", "--batch", "1")
	gate.Let(1)
	gate.Await(2)
	now := showJob(m, 0, id[:12])
	equal(t, "the job midway", fmt.Sprint(now.outcomes("a"), now.Running, now.Queued), "running a:succeeded[b] [c]")
	waiting := m.Start("job", "show", "--wait")
	gate.Open()
	shown := waiting.Wait().Exits(1, "Job "+id+", failed", `\x1b[2J`, "Returned:         3", "Of those, failed: 1 (c)")
	equal(t, "raw escapes", strings.Count(shown.Text(), "\x1b"), 0)
	equal(t, "the most at once", gate.Peak(), 1)
	m.Run("job", "kill", id).Exits(1, "already ended")
	m.Run("job", "show", "../master.db").Exits(2, "there is no job")
	m.Run("run", "--async", "nobody", "test.ping").Exits(3)
	m.Run("run", "--async", "a", "test.pnig").Exits(2, "test.ping")
	equal(t, "the jobs on record", len(listJobs(m)), 1)
}

func TestResultsAreShownAsTheyArrive(t *testing.T) {
	m := start(t, "a", "b")
	gate := m.Gate("work")
	m.Write("states/x.sls", "work: {cmd.run: [name: '[ $MINION = a ] || { "+gate.Command()+"; }']}")
	p := m.Start("run", "*", "state.apply", "x")
	awaitOutput(t, m, "job show", "Summary for a", "Still running:    1 (b)")
	p.Signal(syscall.SIGINT)
	p.Wait().Exits(1, "hkmaster job show call-")
	gate.Open()
	m.Run("job", "show", "--wait").Exits(0, "Summary for b", "Succeeded: 1 (changed=1)", "succeeded: state.apply x on *")
}

func TestKillEndsAllThatAJobStarted(t *testing.T) {
	m := start(t)
	minions := m.Enrol("a", "b", "c")
	gate := m.Gate("work")
	id := async(m, "*", "cmd.run", "sleep 600 & echo $! > "+m.Path("$MINION.pid")+"; "+gate.Command(), "--batch", "2")
	gate.Await(2)
	minions[1].Kill()
	m.Run("job", "kill", id).Exits(1, "a: stopped", "c: not started", "could not stop the job on b")
	equal(t, "the job", showJob(m, 1, id).outcomes("a", "b", "c"), "killed a:failed b:unreachable c:skipped")
	awaitGone(t, m, "a.pid")

	minions[1].Serve().Connected()
	m.Run("job", "kill", id).Exits(0, "b: stopped")
	awaitGone(t, m, "b.pid")
	equal(t, "the commands that started", gate.Arrivals(), 2)
}

func awaitGone(t *testing.T, m *hktest.Master, pidFile string) {
	t.Helper()
	pid := must(strconv.Atoi(strings.TrimSpace(m.Read(pidFile))))
	hktest.Await(t, "the end of the process in "+pidFile, func() error {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil && !strings.Contains(string(stat), ") Z ") {
			return errors.New(string(stat))
		}
		return nil
	})
}

func TestAJobCutShortByTheMastersDeathEndsHonestly(t *testing.T) {
	m := start(t, "a", "b", "c")
	m.Must("run", "*", "test.ping")
	gate := m.Gate("work")
	id := async(m, "*", "cmd.run", gate.Command()+"; echo done", "--batch", "1")
	gate.Let(1)
	gate.Await(2)
	m.Kill()
	torn := must(os.OpenFile(m.Path("data/jobs/"+id+".v1"), os.O_APPEND|os.O_WRONLY, 0))
	must(torn.WriteString("\x00\x00\x01\x00half an entry"))
	hktest.Check(t, torn.Close())
	gate.Open()
	m.Serve()
	after := showJob(m, 1, id, "--wait")
	equal(t, "the job", after.outcomes("a", "b", "c"), "interrupted a:succeeded b:succeeded c:skipped")
	equal(t, "the result that b kept", after.Results["b"].Return, "done")
	equal(t, "the commands that started", gate.Arrivals(), 2)
	equal(t, "the ping", showJob(m, 0, listJobs(m)[0].Job).outcomes("c"), "succeeded c:succeeded")
}

func TestJobRecordsArePruned(t *testing.T) {
	t.Parallel()
	m := hktest.NewMaster(t)
	m.ServeWith("--keep-jobs", "2")
	m.Enrol("a")
	m.Must("run", "a", "cmd.run", "true")
	for range 3 {
		m.Must("run", "a", "test.ping")
	}
	jobs := listJobs(m)
	equal(t, "the records", fmt.Sprint(len(jobs), len(jobFiles(m)), " ", jobs[0].Function), "3 3 cmd.run")
	m.Stop()
	m.ServeWith("--keep-jobs-for", "1ms")
	equal(t, "the records that have aged", len(listJobs(m))+len(jobFiles(m)), 0)
}

func TestJobRecordsHoldNoSecrets(t *testing.T) {
	const marker = "s3cr3t-marker"
	m := start(t, "a")
	writePillar(m, "db: {password: "+marker+", pin_token: 'x7z', user: ann}")
	m.Write("states/x.sls", "x: {test.succeed_with_changes: [comment: '{{ pillar.db.password }}']}")
	m.Must("run", "a", "state.apply", "x", "pillar={plain: "+marker+"-given}", "test=True")
	equal(t, "the arguments", showJob(m, 0).Arguments, []string{"x", "pillar=<redacted>", "test=True"})
	m.Run("run", "I@db:password:"+marker, "pillar.items").Exits(0, marker)
	m.Run("job", "show").Exits(0, "ann", "<redacted>")
	m.Must("run", "a", "pillar.get", "db:pin_token")
	equal(t, "a short secret", showJob(m, 0).Results["a"].Return, "<redacted>")
	m.Must("run", "a", "cmd.run", "cat "+m.Path("pillar/common.sls")+" # "+marker+"-typed")
	m.Write("pillar/top.sls", "[")
	m.Run("run", "a", "cmd.run", "cat "+m.Path("pillar/common.sls")).Exits(0, marker)
	m.Run("job", "show").Exits(0, "withheld")
	for _, text := range jobFiles(m) {
		if strings.Contains(text, marker) {
			t.Errorf("a record has a secret: %q", text)
		}
	}
}
