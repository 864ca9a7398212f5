package cmd

import (
	"slices"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/state/statetest"
	"github.com/hakube/hakube/pkg/value"
)

func TestFunctions(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("bin/tool", "#!/bin/sh\necho mine\n", 0o755)
	const noisy = "echo out; echo err >&2; exit 3"
	for _, c := range []struct {
		call []string
		want value.Value
		ok   bool
	}{
		{[]string{"cmd.run", noisy}, "out\nerr", false},
		{[]string{"cmd.run_stderr", noisy, "ignore_retcode=True"}, "err", true},
		{[]string{"cmd.retcode", noisy}, int64(3), false},
		{[]string{"cmd.retcode", noisy, "success_retcodes=[3]"}, int64(0), true},
		{[]string{"cmd.run", "cat; umask", "stdin=in", "umask=027"}, "in0027", true},
		{[]string{"cmd.run", "tool", "prepend_path=@DIR@/bin"}, "mine", true},
		{[]string{"cmd.run", `echo "$V"`, "env={V: 1.10}"}, "1.10", true},
		{[]string{"cmd.run", `printf 'a\377'`}, "a\ufffd", true},
		{[]string{"cmd.which", "no-such-program"}, nil, true},
	} {
		if got, err := m.Call(t.Context(), c.call[0], c.call[1:]...); err != nil || got.Value != c.want || got.OK != c.ok {
			t.Errorf("%q gives %+v, %v", c.call, got, err)
		}
	}
}

func TestTimeoutFailsTheState(t *testing.T) {
	run := statetest.New(t, Module()).Apply(`
slow: {cmd.run: [name: sleep 600, timeout: 0.05]}
guard: {cmd.run: [name: exit 0, unless: sleep 600, timeout: 0.05]}
`, "slow=failed guard=failed")
	statetest.Contains(t, run[0].Comment, "timed out after 50ms")
	statetest.Contains(t, run[1].Comment, "unless: timed out after 50ms")
}

func TestStatefulAndHiddenOutput(t *testing.T) {
	run := statetest.New(t, Module()).Apply(`
json: {cmd.run: [name: cat, stdin: '{"changed": true, "n": 2}', stateful: true]}
pairs: {cmd.run: [name: cat, stdin: "noise\nchanged=no comment='all is well'", stateful: true]}
prose: {cmd.run: [name: echo just words, stateful: true]}
hidden: {cmd.run: [name: cat, stdin: private, hide_output: true]}
`, "json=changed pairs=same prose=failed hidden=changed")
	if !strings.Contains(run[0].Changes, "'n': 2") || run[1].Comment != "all is well" || strings.Contains(run[3].Changes, "private") {
		t.Errorf("got %+v", []statetest.Result(run))
	}
}

func TestScriptUsesItsInterpreterAndLeavesNothing(t *testing.T) {
	m := statetest.New(t, Module())
	t.Setenv("TMPDIR", m.Dir)
	m.Source("strict.sh", "#!/bin/sh -e\nfalse\nexit 0\n")
	m.Source("plain.sh", `echo "got $1"`)
	run := m.Apply("strict: {cmd.script: [source: 'salt://strict.sh']}\nplain: {cmd.script: [name: 'salt://plain.sh word']}",
		"strict=failed plain=changed")
	statetest.Contains(t, run[1].Changes, "got word")
	m.WantPaths()
}

func FuzzStateful(f *testing.F) {
	f.Add("noise\nchanged=yes comment='a b'")
	f.Add(`{"changed": false}`)
	f.Fuzz(func(t *testing.T, output string) {
		if said, err := parseStateful(output); (said == nil) == (err == nil) {
			t.Errorf("got %v, %v", said, err)
		}
	})
}

func FuzzWords(f *testing.F) {
	f.Add(`a "b c" 'd' \e`, "it's")
	f.Fuzz(func(t *testing.T, first, second string) {
		_, _ = splitWords(first)
		if got, err := splitWords(quoteAll([]string{first, second})); err != nil || !slices.Equal(got, []string{first, second}) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestTestNameStandsInDuringATest(t *testing.T) {
	m := statetest.New(t, Module())
	m.Apply(`
idle: {cmd.run: [name: touch @DIR@/f, stateful: [test_name: echo changed=no]]}
due: {cmd.run: [name: touch @DIR@/f, stateful: [test_name: echo changed=yes]]}
`, "idle=same due=would", "test=True")
	m.WantPaths()
}

func TestOnlyRunHasAShellInATemplate(t *testing.T) {
	m := statetest.New(t, Module())
	m.Apply(`{% do salt['cmd.retcode']('echo >@DIR@/split') %}{% do salt['cmd.run']('echo >@DIR@/run') %}
{% do salt['cmd.run_all']('echo >@DIR@/asked', python_shell=True) %}
c: {cmd.run: [name: 'true']}`, "c=changed")
	m.WantPaths("asked", "run")
}
