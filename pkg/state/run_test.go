package state_test

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hakube/hakube/pkg/module/cmd"
	"github.com/hakube/hakube/pkg/module/file"
	"github.com/hakube/hakube/pkg/module/test"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/state/statetest"
	"github.com/hakube/hakube/pkg/value"
)

func newMinion(t testing.TB, extra ...state.Definition) *statetest.Minion {
	return statetest.New(t, cmd.Module(), file.Module(), test.Module(), state.Module{States: extra})
}

// acting returns a state that always has something to change.
func acting(name string, apply func(context.Context) error) state.Definition {
	return state.Define(name, "", func(context.Context, *state.Env, *struct{}) (*state.Plan, error) {
		return &state.Plan{Changes: state.Dict("done", 1), Apply: apply}, nil
	})
}

func TestEveryProblemIsReportedBeforeAnythingRuns(t *testing.T) {
	m := newMinion(t)
	m.Refuse(`@DIR@/first: file.managed
a:
  file.manged: []
b:
  file.managed:
    - mdoe: 600
    - dir_mode: 999
c:
  cmd.run:
    - retry: {attempts: 0}
    - unless:
      - fun: file.file_exist
d:
  file.directory:
    - listen: [a]
e: file.symlink
`,
		`main.sls:3: a: unknown state function "file.manged"`, "file.managed",
		"main.sls:6: b:mdoe", "main.sls:7: b:dir_mode", "main.sls:10: c:retry", `main.sls:12: c: no such function "file.file_exist"`,
		"main.sls:15: d: file.directory has no reaction", "main.sls:16: e:target: is required")
	m.WantPaths()
}

func TestAnyAndAllRequisites(t *testing.T) {
	newMinion(t).Apply(`
good: test.succeed_with_changes
quiet: test.nop
bad: test.fail_without_changes
worse: test.fail_with_changes
{% for id, kind, targets in [
  ('a', 'require_any', ['bad', 'quiet']), ('b', 'require_any', ['bad', 'worse']),
  ('c', 'onchanges_any', ['bad', 'good']), ('d', 'onchanges_any', ['worse', 'quiet']),
  ('e', 'onfail_all', ['bad', 'good']), ('f', 'onfail_all', ['bad', 'worse']),
  ('g', 'onfail_any', ['bad', 'good'])] %}
{{ id }}:
  test.succeed_with_changes:
    - {{ kind }}: {{ targets|json }}
{% endfor %}
h:
  cmd.wait:
    - name: exit 0
    - watch_any: [bad, good]
i:
  cmd.wait:
    - name: exit 0
    - watch_any: [worse, quiet]
`, "good=changed quiet=same bad=failed worse=failed a=changed b=failed c=changed d=same e=same f=changed g=changed h=changed i=same")
}

func TestPrereqChainsAndFailures(t *testing.T) {
	const chain = `
stop: {test.succeed_with_changes: [prereq: [drain]]}
drain: {test.%s: [prereq: [deploy]]}
deploy: {file.managed: [name: "@DIR@/app", contents: new]}
`
	m := newMinion(t)
	m.Apply(strings.Replace(chain, "%s", "fail_with_changes", 1), "stop=changed drain=failed deploy=failed")
	m.WantPaths()
	working := strings.Replace(chain, "%s", "succeed_with_changes", 1)
	m.Apply(working, "stop=would drain=would deploy=would", "test=True")
	m.Apply(working, "stop=changed drain=changed deploy=changed")
	m.Apply(working, "stop=same drain=same deploy=same")
}

func TestGuardsMayCallFunctions(t *testing.T) {
	m := newMinion(t)
	m.Write("there", "", 0o644)
	m.Apply(`
a: {test.succeed_with_changes: [onlyif: [{fun: file.file_exists, args: ["@DIR@/there"]}]]}
b: {test.succeed_with_changes: [unless: [{fun: file.file_exists, path: "@DIR@/there"}]]}
c: {test.succeed_with_changes: [onlyif: false]}
d: {test.succeed_with_changes: [onlyif: [{fun: cmd.run_all, cmd: exit 3, get_return: retcode}]]}
`, "a=changed b=same c=same d=changed")
}

func TestPanicFailsOneState(t *testing.T) {
	planning := func(context.Context, *state.Env, *struct{}) (*state.Plan, error) { panic("in plan") }
	m := newMinion(t, state.Define("broken.plan", "", planning), acting("broken.apply", func(context.Context) error { panic("in apply") }))
	run := m.Apply("a: broken.plan\nb: broken.apply\nc: test.succeed_with_changes", "a=failed b=failed c=changed")
	statetest.Contains(t, run[0].Comment+run[1].Comment, "broken.plan: in plan", "broken.apply: in apply")
}

func TestFailedActionClaimsNoChanges(t *testing.T) {
	m := newMinion(t, acting("broken.apply", func(context.Context) error { return errors.New("disk full") }))
	if got := m.Apply("a: broken.apply", "a=failed")[0]; got.Changes != "{}" || got.Comment != "disk full" {
		t.Errorf("got %+v", got)
	}
}

func TestCancelStopsTheRunAndKeepsItsResults(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	m := newMinion(t, acting("slow.apply", func(ctx context.Context) error {
		cancel(errors.New("operator"))
		<-ctx.Done()
		return context.Cause(ctx)
	}))
	m.Source("main.sls", "a: test.succeed_with_changes\nb: {slow.apply: [retry: {attempts: 9, interval: 3600}]}\nc: {file.managed: [name: '@DIR@/c']}")
	result, err := m.Call(ctx, "state.apply", "main")
	run := statetest.Read(result)
	if err != nil || result.OK || run.String() != "a=changed b=failed c=failed" {
		t.Fatalf("got %v, %v", run, err)
	}
	statetest.Contains(t, run[2].Comment, "Not run", "operator")
	m.WantPaths()
}

func TestRetryKeepsItsInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var times []time.Time
		m := newMinion(t, acting("flaky.apply", func(context.Context) error {
			if times = append(times, time.Now()); len(times) < 2 {
				return errors.New("not yet")
			}
			return nil
		}))
		m.Apply("a: {flaky.apply: [retry: true]}", "a=changed")
		if len(times) != 2 || times[1].Sub(times[0]) != 30*time.Second {
			t.Errorf("attempts at %v", times)
		}
	})
}

func TestTestModeForgivesWhatEarlierStatesMayProvide(t *testing.T) {
	const needy = `
conf: {file.managed: [name: "@DIR@/app/conf", contents: x]}
owned: {file.managed: [name: "@DIR@/owned", user: no-such-account]}
guarded: {cmd.run: [name: exit 0, cwd: "@DIR@/app", unless: exit 1]}
typo: {file.managed: [name: "@DIR@/typo", source: "salt://nowhere"]}
broken: {file.managed: [name: "@DIR@/broken", source: "salt://t", template: jinja]}
reads: {file.managed: [name: "@DIR@/reads", source: "salt://r", template: jinja]}
`
	m := newMinion(t)
	m.Source("t", "{% include 'nowhere' %}")
	m.Source("r", "{{ salt['file.read']('@DIR@/app/conf') }}")
	m.Apply(needy, "conf=failed owned=failed guarded=failed typo=failed broken=failed reads=failed", "test=True")
	m.Env.Test = true
	run := m.Apply(`dir: {file.directory: [name: "@DIR@/app"]}`+needy,
		"dir=would conf=would owned=would guarded=would typo=failed broken=failed reads=would", "test=False")
	statetest.Contains(t, run[2].Comment, "Would run", "no-such-account")
	m.WantPaths()
}

func TestFailhardForTheWholeRun(t *testing.T) {
	newMinion(t).Apply("a: test.fail_without_changes\nb: test.nop", "a=failed", "failhard=True")
}

func TestResultHasSaltsShape(t *testing.T) {
	m := newMinion(t)
	m.Source("web/init.sls", "a: test.nop\nb: {test.succeed_with_changes: [name: n]}")
	result, err := m.Call(t.Context(), "state.sls", "web")
	if err != nil {
		t.Fatal(err)
	}
	entry, _ := value.Lookup(result.Value, "test_|-b_|-n_|-succeed_with_changes", ":")
	statetest.Contains(t, value.Repr(entry), "'name': 'n'", "'result': True", "'changes': {'", "'comment': '",
		"'__id__': 'b'", "'__sls__': 'web'", "'__run_num__': 1", "'duration': ", "'start_time': '")
}

func BenchmarkUnchangedTemplates(b *testing.B) {
	m := newMinion(b)
	m.Source("t.jinja", "{{ n }} on {{ opts.id }}\n")
	m.Source("main.sls", `{% for n in range(200) %}
@DIR@/{{ n }}: {file.managed: [source: "salt://t.jinja", template: jinja, mode: 644, context: {n: {{ n }} }]}
{% endfor %}`)
	apply := func() {
		if result, err := m.Call(b.Context(), "state.apply", "main"); err != nil || !result.OK {
			b.Fatal(err, statetest.Read(result))
		}
	}
	apply()
	for b.Loop() {
		apply()
	}
}

func TestParallelStatesMeetAndAreAwaited(t *testing.T) {
	m := statetest.New(t, cmd.Module())
	if err := syscall.Mkfifo(m.Path("pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	// Neither of the first two can end unless the other has started.
	m.Apply(`
reader: {cmd.run: [name: cat pipe > read, cwd: '@DIR@', timeout: 60, parallel: true]}
writer: {cmd.run: [name: echo word > pipe, cwd: '@DIR@', timeout: 60]}
after: {cmd.wait: [name: grep word read, cwd: '@DIR@', watch: [reader]]}
last: {cmd.run: [name: exit 1, parallel: true]}
`, "reader=changed writer=changed after=changed last=failed")
}

func TestUnsupportedArgumentsStopTheRun(t *testing.T) {
	m := statetest.New(t, cmd.Module(), file.Module())
	m.Env.DataDir = ""
	for text, want := range map[string]string{
		"cmd.run: [fire_event: true]":               "s:fire_event: is not supported",
		"cmd.run: [reload_pillar: true]":            "s:reload_pillar: is not supported",
		"cmd.run: [saltenv: dev]":                   "s:saltenv: only base",
		"cmd.run: [use_vt: true]":                   "s:use_vt: is not supported",
		"module.run: [name: cmd.rnu]":               `did you mean "cmd.run"`,
		"module.run: [name: state.apply]":           "within a state run",
		"module.run: [cmd.run: [a, timeout: soon]]": "timeout: must be",
		"module.run: [cmd.run: [a], cwd: /]":        "s:cwd: is not a function",
		"file.managed: [name: /f, backup: minion]":  "s:backup: needs the minion's folder",
	} {
		m.Refuse("first: {file.touch: [name: '@DIR@/f']}\ns: {"+text+"}", "main.sls:2", want)
	}
	m.WantPaths()
}

func TestUmaskReachesGuardsAndCalls(t *testing.T) {
	m := statetest.New(t, cmd.Module())
	m.Apply(`s: {module.run: [name: cmd.run, cmd: umask > @DIR@/f, umask: 027, onlyif: test $(umask) = 0027]}`, "s=changed")
	m.WantFile("f", "0027\n")
}
