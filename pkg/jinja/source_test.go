package jinja_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

func envOf(files map[string]string) *jinja.Env {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return &jinja.Env{FS: tree, ParseYAML: sls.ParseYAML}
}

func mustRender(t testing.TB, env *jinja.Env, template string, vars ...value.Value) *jinja.Output {
	t.Helper()
	out, err := env.Render("t", []byte(template), value.DictOf(vars...))
	if err != nil {
		t.Fatalf("%s\nfailed: %v", template, err)
	}
	return out
}

func TestOutputLinesPointAtTheirSource(t *testing.T) {
	env := envOf(map[string]string{
		"inc":  "{# note #}\none\ntwo",
		"lib":  "\n{% macro m() %}\none\ntwo\n{% endmacro %}{% macro wrap() %}open\n{{ caller() }}{% endmacro %}",
		"base": "top\n{% block b %}{% endblock %}\nend",
	})
	for template, want := range map[string]string{
		"a\n{% for i in [1, 2] -%}\nb\n{% endfor -%}\nc":                         "t:1 t:3 t:3 t:5",
		"{# a\nb #}  {% set x = [\n] %}c\n{{ 'd\\ne' }}\nf":                      "t:3 t:4 t:4 t:5",
		"a\n{% include 'inc' %}\nb":                                              "t:1 inc:1 inc:2 inc:3 t:3",
		"{% from 'lib' import m %}a{{ m()|indent(2) }}b":                         "t:1 lib:3 lib:4 t:1",
		"{% from 'lib' import m %}\n  {{ m()|trim }}":                            "t:1 lib:3 lib:4",
		"{% from 'lib' import wrap %}{% call wrap() -%}\na{% endcall %}":         "lib:5 t:2",
		"{% set x %}a\nb{% endset -%}\n\n{{ x }}":                                "t:1 t:2",
		"{% filter indent(2) %}a\n{% include 'inc' %}{% endfilter %}":            "t:1 inc:1 inc:2 inc:3",
		"{% extends 'base' %}\n\n{% block b %}a{% endblock %}":                   "base:1 t:3 base:3",
		"\ufeffa\r\n{% if true -%}\r\nb\r\n{% endif %}{% raw %}c\nd{% endraw %}": "t:1 t:3 t:4 t:5",
	} {
		out := mustRender(t, env, template)
		var got []string
		for i := range strings.Count(out.Text, "\n") + 1 {
			file, line := out.Source(i + 1)
			got = append(got, fmt.Sprintf("%s:%d", file, line))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q rendered %q\n got %v\nwant %s", template, out.Text, got, want)
		}
	}
}

func TestErrorsNameFileLineAndCause(t *testing.T) {
	env := envOf(map[string]string{
		"lib":      "{% macro m(a) %}\n{{ a.port }}{% endmacro %}",
		"broken":   "\n\n{% if %}",
		"bad.yaml": "{% for i in range(9) %}\nk{{ i }}: 1{% endfor %}\nk1: again\n",
		"bad.json": "{",
	})
	for template, want := range map[string]string{
		"\n{{ d['a'].b }}":                                "t:2: d['a'].b is undefined",
		"{% set x = [1,\n 2 + 'a'] %}":                    `t:2: cannot apply "+" to an integer and a string`,
		"{% if false %}\n{% elif nope %}{% endif %}":      "t:2: nope is undefined",
		"{% from 'lib' import m %}{{ m(d) }}":             "lib:2: a.port is undefined",
		"{% from 'lib' import m %}\n\n{{ m(1, 2) }}":      "t:3: macro m: too many arguments",
		"{% from 'lib' import n %}{{ n() }}":              "t:1: lib does not define n",
		"{% include 'broken' %}":                          `broken:3: expected an expression, found "%}"`,
		"\n{% include 'a/../none' %}":                     `t:2: template "none": file does not exist`,
		"{% include './../lib' %}":                        "t:1: the name of a template leads outside the file roots",
		"{% import_yaml 'bad.yaml' as y %}":               "bad.yaml:3: ",
		"{% import_json 'bad.json' as y %}":               "bad.json:1: invalid JSON",
		"\n{% load_yaml as y %}\na: 1\na: 2{% endload %}": "t:4: ",
		"\n{% for i in d %}\n\n":                          `t:2: "for" is never closed by "endfor"`,
		"{% if d %}\n{% endfor %}":                        `t:2: unexpected tag "endfor": "if" of line 1 is still open`,
		"{% trans %}":                                     `t:1: unknown tag "trans"`,
		"{{ d\n|shout }}":                                 `t:2: unknown filter "shout"`,
		"{{ d|json(default=1) }}":                         `t:1: json: unsupported argument "default"`,
		"\n{{ raise('set ' ~ 'a port') }}":                "t:2: set a port",
		"a\n\xff":                                         "t:2: the template is not UTF-8 text",
	} {
		_, err := env.Render("t", []byte(template), value.DictOf("d", value.DictOf("a", int64(1))))
		if got := refusal(t, err); !strings.HasPrefix(got, want) {
			t.Errorf("%q\n got %s\nwant %s", template, got, want)
		}
	}
}

func TestErrorsHoldNoValues(t *testing.T) {
	const secret = "hunter2"
	for _, expression := range []string{
		"{}[pw]", "pw.x", "pw + 1", "pw()", "[].index(pw)", "{}.pop(pw)", "'%d' % pw", "('%(' ~ pw ~ ')s') % {}",
		"('{' ~ pw ~ '}').format()", "'{:{}}'.format(1, pw)", "pw|round", "pw|load_json", "(pw ~ ': [')|load_yaml",
		"(pw ~ '!')|base64_decode", "'a'|regex_search(pw ~ '(')", `'a'|regex_replace('a', '\\g<' ~ pw ~ '>')`,
		"[{}]|map(attribute=pw)|join", "range(pw)", "pw|attr(pw)", "{'k': 'hunter2'}.x", "{}.get('k', 'hunter2').x",
		"1 'hunter2'", "1 hunter2",
	} {
		_, err := envOf(nil).Render("t", []byte("{{ "+expression+" }}"), value.DictOf("pw", secret))
		if got := refusal(t, err); strings.Contains(got, secret) {
			t.Errorf("%s: %s", expression, got)
		}
	}
}
