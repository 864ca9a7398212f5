package pillar

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/value"
)

const everyone = "base: {'*': [main]}"

func sourceOf(files map[string]string) Source {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Source{Tree: tree, Cache: &jinja.Cache{}}
}

func TestLayersAndIncludes(t *testing.T) {
	s := sourceOf(map[string]string{
		"top.sls":      "base: {'*': [app, empty], 'db*': [db]}",
		"app/init.sls": "include:\n- .part\n- user: {defaults: {login: ann}, key: 'x:y'}\na: {own: 1, list: [1]}",
		"app/part.sls": "include: [app]\na: {own: 0, part: 1.30}",
		"user.sls":     "login: {{ login }}",
		"empty.sls":    "",
		"db.sls":       "password: hunter2",
	})
	s.Defaults = value.DictOf("a", value.DictOf("default", true, "own", "default"))
	s.Override = value.DictOf("a", value.DictOf("list", value.NewList()))
	got, err := s.Render("web1", nil)
	if want := `{'a': {'default': True, 'own': 1, 'part': 1.3, 'list': []}, 'x': {'y': {'login': 'ann'}}}`; err != nil || value.Repr(got) != want {
		t.Fatalf("%s, %v", value.Repr(got), err)
	}
	a, _ := got.Get("a")
	if at := a.(*value.Dict).Origin("part"); at != (value.Origin{File: "app/part.sls", Line: 2, Text: "1.30"}) {
		t.Errorf("%#v", at)
	}
}

func TestNoTopFileLeavesTheDefaults(t *testing.T) {
	for _, s := range []Source{{}, sourceOf(map[string]string{"main.sls": "a: 1"})} {
		s.Defaults = value.DictOf("d", true)
		if got, err := s.Render("web1", nil); err != nil || !value.Equal(got, s.Defaults) {
			t.Errorf("%s, %v", value.Repr(got), err)
		}
	}
}

func TestMinionsShareNothing(t *testing.T) {
	s := sourceOf(map[string]string{
		"top.sls": "base: {'*': [main, plain]}", "plain.sls": "plain: []", "data.yaml": "seen: []",
		"main.sls": `{% import_yaml 'data.yaml' as data %}
{% for list in [data.seen, grains.seen, pillar.seen] %}{% do list.append(opts.id) %}{% endfor %}
all: {{ data.seen + grains.seen + pillar.seen }}`,
	})
	grains := value.DictOf("seen", value.NewList())
	s.Override, s.Defaults = grains.Clone(), value.DictOf("default", value.NewList())
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			got, err := s.Render(fmt.Sprint("m", i), grains)
			if want := fmt.Sprintf("{'default': [], 'all': ['m%d', 'm%[1]d', 'm%[1]d'], 'plain': [], 'seen': []}", i); err != nil || value.Repr(got) != want {
				t.Errorf("%s, %v", value.Repr(got), err)
			}
			for _, list := range got.All() {
				list.(*value.List).AppendAt("the caller's", value.Origin{})
			}
		})
	}
	group.Wait()
}

func TestErrors(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"top.sls:1: no such SLS":                    {"top.sls": everyone},
		"cannot match on pillar":                    {"top.sls": "base: {'I@a:b': []}"},
		"main.sls:1: a pillar file must be":         {"top.sls": everyone, "main.sls": "hunter2"},
		"main.sls:2: no such SLS":                   {"top.sls": everyone, "main.sls": "include:\n- absent"},
		`main.sls:1: default: unknown key; did you`: {"top.sls": everyone, "main.sls": "include: [a: {default: hunter2}]"},
		"first at a.sls:1\nb.sls:1: invalid Y":      {"top.sls": "base: {'*': [a, b]}", "a.sls": "k: 1\nk: 2", "b.sls": "k: *hunter2"},
	} {
		_, err := sourceOf(files).Render("web1", nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestIncludesCannotMultiplyWithoutEnd(t *testing.T) {
	files := map[string]string{"top.sls": everyone, "main.sls": "include: [f0]", "f40.sls": ""}
	for i := range 40 {
		files[fmt.Sprintf("f%d.sls", i)] = fmt.Sprintf("include: [f%d, f%[1]d]", i+1)
	}
	if _, err := sourceOf(files).Render("web1", nil); err == nil || !strings.Contains(err.Error(), "more than 10000 files") {
		t.Error(err)
	}
}

func BenchmarkRender(b *testing.B) {
	var shared strings.Builder
	for i := range 25 {
		fmt.Fprintf(&shared, "section%d:\n  port: 80\n  name: text\n  peers: [a, b]\n", i)
	}
	s := sourceOf(map[string]string{"top.sls": "base: {'*': [shared, own]}", "shared.sls": shared.String(), "own.sls": "host: {{ grains.id }}"})
	for i := 0; b.Loop(); i++ {
		id := fmt.Sprint("m", i)
		if _, err := s.Render(id, value.DictOf("id", id)); err != nil {
			b.Fatal(err)
		}
	}
}

// Each wanted pillar is what Salt 3006 makes of the files.
func TestMergingAsInSalt(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"{'b': 1, 'a': 1, 'c': 1, 'k': {'c': 0}}": {
			"top.sls": everyone, "main.sls": "include: [a: {defaults: {x: 1}}, c, d: {key: k}]",
			"a.sls": "include: [b]\na: {{ x }}", "b.sls": "b: {{ x }}", "c.sls": "c: {{ x }}", "d.sls": "c: {{ x | default(0) }}",
		},
		"{'v': 'a', 'w': 'b'}": {
			"top.sls": "base: {'*': [order: 2, a], 'w*': [order: 1, b], web1: [c]}", "a.sls": "v: a", "b.sls": "{v: b, w: b}", "c.sls": "{v: c, w: c}",
		},
		"{'v': 'a', 'w': 'x'}": {
			"top.sls": "base: {'*': ['g.*', x, g.a], web1: ['g.*']}", "g/a.sls": "v: a", "g/b.sls": "{v: b, w: b}", "x.sls": "w: x",
		},
		"{'l': [2], 'n': None, 'e': {'a': 1}}": {
			"top.sls": "base: {'*': [a, b, c, a]}", "a.sls": "{l: [1], n: {a: 1}, e: {a: 1}}", "b.sls": "{l: [2], n: ~, e: {}}", "c.sls": "[]",
		},
	} {
		if got, err := sourceOf(files).Render("web1", nil); err != nil || value.Repr(got) != want {
			t.Errorf("got %s, %v; want %s", value.Repr(got), err, want)
		}
	}
}
