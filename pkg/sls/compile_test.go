package sls

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hakube/hakube/pkg/value"
)

type files map[string]string

func (f files) renderer() *Renderer {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return &Renderer{Tree: tree, ID: "web1", Grains: value.DictOf("id", "web1")}
}

func compile(t *testing.T, f files) []*State {
	t.Helper()
	states, err := f.renderer().Compile([]string{"main"})
	if err != nil {
		t.Fatal(err)
	}
	return states
}

func namesOf(states []*State) string {
	var names []string
	for _, s := range states {
		names = append(names, s.Name)
	}
	return strings.Join(names, " ")
}

func TestRunOrder(t *testing.T) {
	for want, f := range map[string]files{
		"":              {"main.sls": "{% if false %}a: test.nop{% endif %}"},
		"1.1 1.10 NO 7": {"main.sls": "1.10: {t.n: [require: [t: 1.1]]}\n1.1: t.n\n7: {t.n: [require: [NO]]}\nNO: t.n"},
		"up near m": {
			"main.sls": "m: t.n\ninclude: [app.*, empty]", "empty.sls": "", "app/up.sls": "up: t.n\ninclude: [main]",
			"app/sub/init.sls": "include: [..up, .near]", "app/sub/near.sls": "near: t.n",
		},
		"first three auto minus last": {"main.sls": `
last: {t.n: [order: last]}
minus: {t.n: [order: -1]}
auto: t.n
three: {t.n: [order: 3]}
first: {t.n: [order: first]}`},
		"z y a":               {"main.sls": "a: {t.n: [onchanges: [y], require: [z]]}\ny: t.n\nz: t.n"},
		"/b.c /a.c r /x":      {"main.sls": "r: {t.n: [watch: [f: /*.c]]}\nfs: {f.m: [names: [/b.c, /x, /a.c, /x]]}"},
		"fetch drain deploy":  {"main.sls": "drain: {t.n: [prereq: [deploy]]}\ndeploy: {t.n: [require: [fetch]]}\nfetch: t.n"},
		"listener conf":       {"main.sls": "listener: {t.n: [listen: [conf]]}\nconf: {t.n: [listen: [listener]]}"},
		"kept":                {"main.sls": "exclude: [id: gone]\ngone: t.n\nkept: {t.n: [require_in: [gone]]}"},
		"given old new moved": {"main.sls": "s: {t.n: [require: [given, old]]}\nnew: t.n\nold: t.n\ngiven: t.n\nextend: {s: {t: [name: moved, require: [new]]}}"},
	} {
		if got := namesOf(RunOrder(compile(t, f))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRequisitesAndArguments(t *testing.T) {
	states := compile(t, files{"empty.sls": "", "only.sls": "include: [part]", "part.sls": "p: t.n", "main.sls": `
include: [empty, only]
a:
  t.n:
    - use: [b]
    - mode: 600
    - order: 1
    - require: [sls: empty, sls: only, other: b]
    - onchanges: [sls: empty]
b: {t.n: [mode: 644, user: root, watch_in: [t: a]]}`})
	var got []string
	for _, r := range states[0].Requisites {
		got = append(got, fmt.Sprintf("%s %s %s [%s]", r.At, r.Kind, r.Ref, namesOf(r.Targets)))
	}
	want := `main.sls:8 require sls: only [p]
main.sls:8 require other: b []
main.sls:9 onchanges sls: empty []
main.sls:10 watch t: b [b]`
	if strings.Join(got, "\n") != want {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
	if got := states[0].Key() + value.Repr(states[0].Args); got != `t_|-a_|-a_|-n{'mode': 600, 'name': 'a', 'user': 'root'}` {
		t.Error(got)
	}
}

func TestCompileErrors(t *testing.T) {
	for text, wants := range map[string][]string{
		"- hunter2":                                                 {"main.sls:1: an SLS file must map"},
		"#!py\nhunter2":                                             {`main.sls:1: the renderer "py" is not supported`},
		"include: [prat, ..x, a/../../b]":                           {`did you mean "part"`, "leaves the tree", "is not an SLS name"},
		"include: [part]\np: t.n":                                   {`main.sls:2: the id "p" is already used at part.sls:1`},
		"inculde: [part]":                                           {`did you mean "include"`},
		"a: {t.n: {k: hunter2}}\nb: {t: []}":                        {"main.sls:1: the arguments of", `main.sls:2: "b" names no function`},
		"a: {t.n: ['k:hunter2'], t.m: []}":                          {"a space after the colon", "two t states"},
		"a:\n  t.n:":                                                {"main.sls:2:", "drop the colon"},
		"a: {t.n: [require: b, watch: [t.n: b]]}":                   {"require must be a list", "without its function"},
		"a: {t.n: [order: hunter2, name: [x], watch_in: [b]]}":      {"order must be", "name must be a string", "watch_in matches no state"},
		"extend: {b: {t: []}}":                                      {`main.sls:1: cannot extend "b"`},
		"a: {t.n: [require: [b]]}\nb: {t.n: [onfail: [a]]}":         {`main.sls:2: requisite cycle: t "a" (main.sls:1) needs t "b" (main.sls:2) needs t "a"`},
		"{% for i in range(9) %}\na{{ i }}: t.n\n{% endfor %}\n\tb": {"main.sls:4: this line is indented with a tab"},
		"{% include 'part.sls' %}\n{#\n#}\np: t.n":                  {`main.sls:4: duplicate key "p", first at part.sls:1`},
		"\n{{ salt['pillar.gte']('x') }}":                           {"main.sls:2:", `did you mean "pillar.get"`},
	} {
		_, err := files{"main.sls": text, "part.sls": "p: t.n\n"}.renderer().Compile([]string{"main"})
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%q: got %v, want %s", text, err, want)
			}
		}
	}
}

// addSaltCases seeds f with the files under the roots of the recorded cases.
func addSaltCases(f *testing.F, add func(text string)) {
	topics, _ := filepath.Glob("../../test/saltcases/testdata/*.txtar")
	if len(topics) == 0 {
		f.Fatal("the recorded cases are missing")
	}
	for _, topic := range topics {
		data, err := os.ReadFile(topic)
		if err != nil {
			f.Fatal(err)
		}
		for section := range strings.SplitSeq(string(data), "\n-- ") {
			if name, text, _ := strings.Cut(section, " --\n"); path.Ext(name) == ".sls" || path.Ext(name) == ".yaml" {
				add(text + "\n")
			}
		}
	}
}

func FuzzTop(f *testing.F) {
	f.Add("base: {'G@id:w* and not L@a,b': [part, order: 1], w: [match: pcre, 'p*', ignore_missing: true]}\ninclude: [top, part]")
	addSaltCases(f, func(text string) {
		if strings.Contains(text, "base:") {
			f.Add(text)
		}
	})
	f.Fuzz(func(t *testing.T, text string) {
		names, err := files{"top.sls": text, "part.sls": "base: {'*': [part]}"}.renderer().Top()
		if err != nil && (!strings.Contains(err.Error(), ".sls") || strings.Contains(err.Error(), "internal error")) {
			t.Errorf("the error names no file, or is ours: %v", err)
		}
		if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
			t.Errorf("an SLS is given twice: %v", names)
		}
	})
}

func FuzzCompile(f *testing.F) {
	f.Add("include: [.part]\na: {t.n: [require: [sls: part], prereq: [b]]}\nb: {t: [n, names: [x, {y: [order: 1]}], watch: [t: 'p*']]}")
	f.Add("include: [part]\nexclude: [id: a]\nextend: {p: {t: [use: [a], onfail_in: [b]]}}\n{% for i in 'ab' %}\n{{ i }}: t.n\n{% endfor %}")
	addSaltCases(f, func(text string) { f.Add(text) })
	f.Fuzz(func(t *testing.T, text string) {
		states, err := files{"main.sls": text, "part.sls": "p: t.n"}.renderer().Compile([]string{"main"})
		if err != nil {
			if strings.Contains(err.Error(), "internal error: runtime") {
				t.Error(err)
			}
			return
		}
		ran := map[*State]bool{}
		for _, s := range RunOrder(states) {
			for _, r := range s.Requisites {
				for _, target := range r.Targets {
					if r.Kind != "listen" && ran[target] == (r.Kind == "prereq") {
						t.Errorf("%s is on the wrong side of its %s, %s", s.Key(), r.Kind, target.Key())
					}
				}
			}
			ran[s] = true
		}
		if len(ran) != len(states) {
			t.Errorf("%d of %d states run", len(ran), len(states))
		}
	})
}

func BenchmarkCompile(b *testing.B) {
	for _, size := range []int{200, 2000, 20000} {
		r := files{"main.sls": fmt.Sprintf(`{%% for i in range(%d) %%}
s{{ i }}:
  file.managed:
    - name: /etc/{{ i }}/conf
    - require:
      - file: /etc/{{ i + 1 }}/*
{%% endfor %%}`, size)}.renderer()
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				states, err := r.Compile([]string{"main"})
				if err != nil || len(RunOrder(states)) != size {
					b.Fatal(err)
				}
			}
		})
	}
}
