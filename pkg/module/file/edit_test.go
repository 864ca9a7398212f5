package file

import (
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/state/statetest"
)

const block = "blockreplace: [name: '@DIR@/f', marker_start: '# begin', marker_end: '# end', backup: false, "

func TestEditsConverge(t *testing.T) {
	const line = "line: [name: '@DIR@/f', "
	for _, c := range []struct{ state, before, after string }{
		{block + "content: new]", "127.0.0.1\t a  # mine\n# begin x\nold\n# end\n::1 last", "127.0.0.1\t a  # mine\n# begin x\nnew\n# end\n::1 last"},
		{block + "content: new]", "a\r\n# begin\r\n# end\r\n", "a\r\n# begin\r\nnew\r\n# end\r\n"},
		{block + "content: '']", "# begin\nold\n# end", "# begin\n# end"},
		{block + "content: '$1 \\1', append_if_not_found: true]", "mine", "mine\n# begin\n$1 \\1\n# end\n"},
		{block + "content: new, insert_after_match: ^a$]", "a\nb\n", "a\n# begin\nnew\n# end\nb\n"},
		{block + "source: 'salt://t', template: jinja, prepend_if_not_found: true]", "a\n", "# begin\n2\n# end\na\n"},
		{`replace: [name: '@DIR@/f', pattern: '^(?P<k>a)=1$', repl: '\g<k>0\t$\\', backup: false]`, "a=1\r\nb\r\n", "a0\t$\\\r\nb\r\n"},
		{"replace: [name: '@DIR@/f', pattern: ^x, repl: y, append_if_not_found: true, backup: false]", "a", "a\ny\n"},
		{`replace: [name: '@DIR@/f', pattern: '(?<=a=)1', repl: '2', backup: false]`, "\xe9\xff a=1 \xe9\n", "\xe9\xff a=2 \xe9\n"},
		{"prepend: [name: '@DIR@/f', text: top, header: true]", "a\ntop\n", "top\na\ntop\n"},
		{"comment: [name: '@DIR@/f', regex: '.*swap', backup: false]", "a swap\n#b swap\n", "#a swap\n#b swap\n"},
		{"append: [name: '@DIR@/f', text: ['a = 1', 'b', 'b']]", "a  =  1\nabc\n", "a  =  1\nabc\nb\n"},
		{line + "mode: insert, location: end, content: z]", "a", "a\nz\n"},
		{line + "mode: insert, location: start, content: z]", "", "z\n"},
		{line + "mode: insert, after: port, content: port2]", "  port\nb\n", "  port\n  port2\nb\n"},
		{line + "mode: ensure, after: ^a, before: ^c, content: B]", "a\n\tb\nc\n", "a\n\tB\nc\n"},
		{line + "mode: delete, content: a.b]", "a.b\naxb\n", "axb\n"},
	} {
		m := statetest.New(t, Module())
		m.Source("t", "{{ 1 + 1 }}")
		m.Write("f", c.before, 0o644)
		m.Apply("f: {file."+c.state+"}", "f=changed")
		m.WantFile("f", c.after)
		m.Apply("f: {file."+c.state+"}", "f=same")
		m.WantPaths("f")
	}
}

func TestDoubtfulEditsChangeNothing(t *testing.T) {
	for _, c := range []struct{ state, text, want string }{
		{block + "append_if_not_found: true]", "# begin\nmine\n", "no marker_end"},
		{block + "content: x]", "# begin\nmine\n# begin\n# end\n", "twice"},
		{block + "content: x]", "mine\n", "append_if_not_found"},
		{block + "content: 'a # end']", "# begin\n# end\n", "holds a marker"},
		{"line: [name: '@DIR@/f', mode: insert, after: a, content: x]", "a\na\n", "matches 2"},
		{"line: [name: '@DIR@/f', mode: ensure, after: a, before: d, content: x]", "a\nb\nc\nd\n", "more than one line"},
	} {
		m := statetest.New(t, Module())
		m.Write("f", c.text, 0o644)
		statetest.Contains(t, m.Apply("f: {file."+c.state+"}", "f=failed")[0].Comment, c.want)
		m.WantFile("f", c.text)
	}
}

func TestBadExpressionsAreRefused(t *testing.T) {
	for arguments, want := range map[string]string{
		"pattern: 'a(b', repl: x":              "f:pattern: bad regular expression",
		`pattern: a, repl: '\2'`:               "f:repl: ",
		`pattern: a, repl: '\d'`:               "f:repl: ",
		"pattern: a, repl: x, flags: [LOCALE]": "f:flags: the flags are",
	} {
		statetest.New(t, Module()).Refuse("f: {file.replace: [name: '@DIR@/f', "+arguments+"]}", "main.sls:1", want)
	}
}

func FuzzBlock(f *testing.F) {
	f.Add("a\n<\nold\n>\nb", "new\n")
	f.Fuzz(func(t *testing.T, text, content string) {
		a := blockArgs{Start: "<", End: ">", Append: true}
		content = terminated(strings.NewReplacer("<", "", ">", "").Replace(content))
		once, err := a.place(text, content)
		if err != nil {
			return
		}
		before, _, _ := strings.Cut(text, "<")
		if twice, err := a.place(once, content); err != nil || twice != once || !strings.HasPrefix(once, before) {
			t.Errorf("%q became %q, then %q (%v)", text, once, twice, err)
		}
	})
}
