package jinja_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

// FuzzTextStaysTextInYAML embeds a string in each place of a document with each filter, and reads it back.
func FuzzTextStaysTextInYAML(f *testing.F) {
	for _, text := range []string{
		"", " ", "a ", "a b", "NO", "y", "~", "Null", "1.30", "0644", "1e3", "0x1f", "1_000", "12:30", "2001-01-01", ".inf", "1.2.3", "5m",
		"<<", "=", "-", "- a", "? a", "---", "...", "a: b", "a #b", "a,b", "]", "}", "*a", "&a", "!!int 1", "|", ">", "%a", "@a", "`a`",
		"'", `"`, `\`, "a\nb: c", "a\r", "\t", "\x00", "\x1b[2J", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\ufffe", "\ufffd", "é😀",
		"“a”", "– a", "a\u200b", "http://a/b?c", "-x", "a#b", "(a)", "1a", "+1", "a:", "{{ 1 }}", "{% raw %}", strings.Repeat("long ", 500),
	} {
		f.Add(text)
	}
	const template = `
{%- for quote in ['json', 'tojson', 'yaml', 'yaml_encode', 'yaml_dquote', 'yaml_squote'] %}
{%- set q = [x]|map(quote)|first %}
- - {{ q }}
  - [{{ q }}, {k: {{ q }}}]
{%- endfor %}
- {{ data|yaml }}
- {{ data|yaml(false)|indent(2) }}
{%- if x|length < 150 %}
- {{ data|json }}
- {{ data|tojson(2)|indent(2) }}
{%- endif %}`
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			text = strings.ToValidUTF8(text, "?")
		}
		data := value.DictOf(text, value.NewList(text, value.DictOf(text, value.DictOf(text, text)), 1e20, 1e-7, nil))
		out := mustRender(t, envOf(nil), template, "x", text, "data", data)
		parsed, err := sls.ParseYAML("out", []byte(out.Text))
		if err != nil {
			t.Fatalf("%v in\n%s", err, out.Text)
		}
		want := value.NewList()
		for range 6 {
			want.Items = append(want.Items, value.NewList(text, value.NewList(text, value.DictOf("k", text))))
		}
		if want.Items = append(want.Items, data, data); utf8.RuneCountInString(text) < 150 {
			want.Items = append(want.Items, data, data)
		}
		if value.Repr(parsed) != value.Repr(want) {
			t.Errorf("%s\nread as %s", out.Text, value.Repr(parsed))
		}
	})
}
