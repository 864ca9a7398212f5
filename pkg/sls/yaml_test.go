package sls

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/value"
)

func TestParseYAML(t *testing.T) {
	for text, want := range map[string]string{
		"[yes, OFF, y, 'no', None, tRUE, ~]":                `[True, False, 'y', 'no', 'None', 'tRUE', None]`,
		"[0644, 089, 0o644, 1_000, 0x1F, 0b11, +7, 1:30]":   `[644, '089', '0o644', 1000, 31, 3, 7, 90]`,
		"[1.10, .5, 1e3, 1.5e+2, 1.2.3, 2024-02-29]":        `[1.1, 0.5, '1e3', 150.0, '1.2.3', '2024-02-29']`,
		"[99999999999999999999, !!str 1, !!binary aGk=]":    `['99999999999999999999', '1', 'hi']`,
		"- &a {x: 1, z: 1}\n- {z: 2, <<: [{x: 3}, *a]}":     `[{'x': 1, 'z': 1}, {'x': 3, 'z': 2}]`,
		"\ufeff---\r\na: |\r\n  one\r\n  \ttwo\r\nb: 1\r\n": `{'a': 'one\n\ttwo\n', 'b': 1}`,
		"[a “b” c, '“d”', e – f, g\u00a0h]":                 `['a “b” c', '“d”', 'e – f', 'g\xa0h']`,
		"# nothing\n": "None",
		"a: 1\n---\n": "{'a': 1}",
	} {
		if got, err := ParseYAML("f", []byte(text)); err != nil || value.Repr(got) != want {
			t.Errorf("%q: got %s, %v", text, value.Repr(got), err)
		}
	}
}

func TestBadYAMLNamesLineAndCauseButNoValue(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"a: hunter2\nb: 1\na: 2":           `f:3: duplicate key "a", first at f:1`,
		"a:\n\tb: hunter2":                 "f:2: this line is indented with a tab",
		"a:\n  b: hunter2\n\tc: 2":         "f:3: this line is indented with a tab",
		"a:\n\u00a0\u00a0b: hunter2":       "f:2: this line has a no-break space",
		"a: 1\nb: *hunter2":                "f:2: invalid YAML: an alias names no earlier anchor",
		"a:\u00a0hunter2\nb: 1":            "f:1: this line has a no-break space",
		"a: 1\n\ufeffb: hunter2":           "f:2: this line starts with a byte order mark",
		"a: hunter2\nb: true\u00a0":        "f:2: a key or value here starts or ends with a no-break",
		"a:\n\u3000b: hunter2":             "f:2: a key or value here starts or ends with",
		"a: hunter2\u00a0# why":            "f:1: this line has a no-break space",
		"a: 1\nb: “hunter2”":               "f:2: this line has curly quotes",
		"base:\n  ‘*’: [hunter2]":          "f:2: this line has curly quotes",
		"base:\n  *: [hunter2]":            `f:2: invalid YAML: quote text that starts with "*"`,
		"a:\n  – hunter2":                  "f:2: this line has a long dash",
		"a: @hunter2":                      "quote it",
		"a: !hunter2":                      "f:1: this YAML tag is not supported",
		"a: !!int hunter2":                 "does not fit",
		"a: [hunter2\nb: 1":                "starts at f:1",
		"a: hunter2: x":                    "f:1: invalid YAML: mapping values",
		"a: {{ hunter2 }}":                 "f:1: a key must be a scalar",
		"a: 1\n---\nb: hunter2":            "f:2: a second YAML document",
		"a: 1\nb: caf\xe9":                 "f:2: this line is not UTF-8",
		"\xff\xfea\x00":                    "UTF-16",
		"a: &a [*a]":                       "f:1: this alias holds itself",
		"a: &a {<<: *a}":                   "f:1: this alias holds itself",
		bomb:                               "aliases expand to more than",
		strings.Repeat("- ", 300) + "x":    "nested more than 200 levels",
		strings.Repeat("[", 100_000):       "depth",
		strings.Repeat("#", maxFileSize+1): "larger than 4 MiB",
	} {
		_, err := ParseYAML("f", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}

func TestParseArgs(t *testing.T) {
	args, kwargs, err := ParseArgs([]string{
		"5", "true", "1.10", "NO", "a: b", "echo # x", "a==b", "A B=c", "[ -f /x ]", "[x", "'5'", `"a" "b"`, "[a, 1]", "None", "",
		"mode=0644", `pillar={"v":1.30}`, "empty=", "test=True",
	})
	wantArgs := `[5, True, '1.10', 'NO', 'a: b', 'echo # x', 'a==b', 'A B=c', '[ -f /x ]', '[x', '5', '"a" "b"', ['a', 1], None, '']`
	if got := value.Repr(value.NewList(args...)); err != nil || got != wantArgs {
		t.Errorf("%s, %v", got, err)
	}
	if got := value.Repr(kwargs); got != `{'mode': 644, 'pillar': {'v': 1.3}, 'empty': '', 'test': True}` {
		t.Fatal(got)
	}
	pillar, _ := kwargs.Get("pillar")
	if kwargs.Origin("mode").Text != "0644" || pillar.(*value.Dict).Origin("v").Text != "1.30" {
		t.Error("the text as typed was lost")
	}
	if _, _, err := ParseArgs([]string{"a=1", "a=2"}); err == nil {
		t.Error("accepted a repeated keyword")
	}
}

func FuzzYAML(f *testing.F) {
	f.Add([]byte("a: &a {b: [1, 0x1F, 'x']}\nc:\n  <<: *a\n  d: |\n    text\n? e\n: !!float 1\n"))
	f.Add([]byte("\ufeff%YAML 1.1\r\n---\r\n- &x [*x]\r\n- >-\r\n  a\r\n- \"\\u00e9\" # c\r\n- !!binary YQ==\r\n- 1:30\r\n...\r\n"))
	addSaltCases(f, func(text string) { f.Add([]byte(text)) })
	f.Fuzz(func(t *testing.T, text []byte) {
		v, err := ParseYAML("f", text)
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error names no file: %v", err)
		}
		if value.Repr(v) != value.Repr(value.Clone(v)) {
			t.Error("a clone differs")
		}
		// The filter refuses only what is not UTF-8, and what passes a limit.
		for _, flow := range []value.Value{true, false, nil} {
			if written, err := jinja.FilterText("yaml", v, value.DictOf("flow_style", flow)); err == nil && len(written) <= maxFileSize {
				if again, err := ParseYAML("f", []byte(written)); err != nil || value.Repr(again) != value.Repr(v) {
					t.Errorf("%s\nreads back as %s, %v", written, value.Repr(again), err)
				}
			}
		}
	})
}

func FuzzArgs(f *testing.F) {
	for _, seed := range []string{"k={a: [1]}", "'x'", "1.10", "[ -f x ]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, word string) {
		args, kwargs, err := ParseArgs([]string{word})
		if err != nil || len(args)+kwargs.Len() != 1 {
			t.Fatalf("one word gave %d and %d arguments, %v", len(args), kwargs.Len(), err)
		}
		if len(args) == 1 && args[0] != nil && !strings.ContainsAny(word, `{["'`) && !strings.EqualFold(value.Str(args[0]), word) {
			t.Errorf("became %s", value.Repr(args[0]))
		}
	})
}
