package sls

import (
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/value"
)

func TestFilesAsEditorsSaveThemReadLikeCleanOnes(t *testing.T) {
	clean := files{
		"top.sls":   "base:\n  'w*':\n    - main\n",
		"d.yaml":    "text: |\n  one\n  two\n",
		"d.json":    "{\n  \"port\": 80\n}\n",
		"map.jinja": "{% import_yaml 'd.yaml' as y %}\n{% import_json 'd.json' as j %}\n{% set owner = 'Zoë' %}\n",
		"main.sls":  "#!jinja|yaml\n{% from 'map.jinja' import y, j, owner %}\na:\n  t.n:\n    - all: {{ [y.text, j.port, owner]|json }}\n",
	}
	for name, save := range map[string]func(string) string{
		"as it is":         func(s string) string { return s },
		"BOM and CRLF":     func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"blank lines":      func(s string) string { return s + "\n\n" },
	} {
		saved := files{}
		for path, text := range clean {
			saved[path] = save(text)
		}
		names, err := saved.renderer().Top()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		states, err := saved.renderer().Compile(names)
		if err != nil || len(states) != 1 {
			t.Fatalf("%s: %d states, %v", name, len(states), err)
		}
		// Whether the block keeps its last newline depends on whether the file has one to spare.
		if got, _ := states[0].Args.Get("all"); strings.Replace(value.Repr(got), `two\n`, "two", 1) != `['one\ntwo', 80, 'Zoë']` {
			t.Errorf("%s: got %s", name, value.Repr(got))
		}
	}
}

func TestMistypedFilesNameLineAndCause(t *testing.T) {
	const imported = "{% import_json 'd.json' as d %}"
	for _, c := range [][3]string{
		{"a:\n  t.n:\n    - Require: [b]", "", "main.sls:3: write the requisite require in lower case"},
		{"#!json\n{\n\"a\": \"t.n\",\n}", "", "main.sls:4: invalid JSON: a comma stands before the closing bracket"},
		{imported, "{\n\"a\": 1, // hunter2\n\"b\": 2}", "d.json:2: invalid JSON: JSON has no comments"},
		{imported, "{\"a\": 1}\n# hunter2", "d.json:2: invalid JSON: JSON has no comments"},
		{imported, "```json\n{}\n```", "d.json:1: invalid JSON: this line is a Markdown code fence"},
		{imported, "{\n\n'hunter2': 1}", "d.json:3: invalid JSON: text must be in straight double quotes"},
		{imported, "[1,\nNaN]", "d.json:2: invalid JSON: JSON has no NaN"},
		{imported, "{\"a\":\nTrue}", "d.json:2: invalid JSON: write true, false and null in lower case"},
		{imported, "[\"a\"\n\"hunter2\"]", "d.json:2: invalid JSON: check the commas"},
	} {
		_, err := files{"main.sls": c[0], "d.json": c[1]}.renderer().Compile([]string{"main"})
		if err == nil || !strings.HasPrefix(err.Error(), c[2]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}
