package jinja

import (
	"slices"
	"testing"
)

func TestSketchesTakeEveryBranch(t *testing.T) {
	const source = `a: {{ x }}
{%- if c %}
b: 1
{%- else %}
  {{- m() }}
{%- endif %}
{%- if not c and d %}
c: 2
{%- endif %}`
	branches, _ := Survey("t", []byte(source)).Branches()
	var got []string
	for _, branch := range branches {
		got = append(got, branch.Sketch(false).Text)
	}
	const first = "a: " + Unknown + "1x\n"
	if want := []string{first + "b: 1\n", first, first + "b: 1\nc: 2\n"}; !slices.Equal(slices.Compact(got), want) {
		t.Fatalf("%q", got)
	}
	if _, line := branches[len(branches)-1].Sketch(false).Source(3); line != 8 {
		t.Errorf("the third line is from line %d", line)
	}
}

func FuzzSurvey(f *testing.F) {
	f.Add("{% if a b %}{{ salt['a.b'](1) | map('x') }}{% else %}{% odd %}{% endodd %}{% endif %}")
	f.Add("{% macro m(a) %}{% for b in a %}{{ b }}: 1\n{% else %}{% include b ~ '.x' %}{% endfor %}{% endmacro %}")
	f.Fuzz(func(t *testing.T, source string) {
		outline := Survey("t", []byte(source))
		if outline.Partial && len(outline.Errors) == 0 {
			t.Fatal("it gave up, and did not say why")
		}
		branches, _ := outline.Branches()
		for _, branch := range branches {
			branch.Sketch(false)
			branch.Sketch(true)
		}
	})
}
