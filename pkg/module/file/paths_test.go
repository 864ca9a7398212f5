package file

import (
	"os"
	"testing"

	"github.com/hakube/hakube/pkg/state/statetest"
)

func link(t *testing.T, target, path string) {
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
}

func TestRootIsNeverRemoved(t *testing.T) {
	m := statetest.New(t, Module())
	m.Env.Test = true
	m.Apply(`
a: {file.absent: [name: /]}
b: {file.absent: [name: /etc/..]}
c: {file.directory: [name: //, clean: true]}
d: {file.absent: [name: relative]}
`, "a=failed b=failed c=failed d=failed")
}

func TestLinksAreNotFollowedOutOfATree(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("outside/f", "", 0o644)
	m.Write("d/keep/this.log", "", 0o644)
	m.Write("d/keep/stray", "", 0o644)
	link(t, "../outside", m.Path("d/stray"))
	link(t, "../outside/f", m.Path("d/link.log"))
	link(t, "outside", m.Path("slash"))
	const text = `
d: {file.directory: [name: "@DIR@/d/", clean: true, exclude_pat: "E@log$", recurse: [mode], file_mode: 600]}
slash: {file.absent: [name: "@DIR@/slash/"]}
`
	m.Apply(text, "d=changed slash=changed")
	m.Apply(text, "d=same slash=same")
	m.WantPaths("d", "d/keep", "d/keep/this.log", "d/link.log", "outside", "outside/f")
	for path, want := range map[string]string{"outside/f": "0644", "d/keep/this.log": "0600"} {
		if got, err := m.Call(t.Context(), "file.get_mode", m.Path(path)); got.Value != want {
			t.Errorf("%s has mode %v, %v", path, got.Value, err)
		}
	}
}

func TestCleanOfAnUnmanagedDirectoryEmptiesIt(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("d/sub/f", "", 0o644)
	m.Apply("d: {file.directory: [name: '@DIR@/d', clean: true]}", "d=changed")
	m.WantPaths("d")
}

func TestCleanKeepsWhatARequiredStateOfTheSameFolderManages(t *testing.T) {
	m := statetest.New(t, Module())
	m.Source("app/sub/f", "x")
	const text = "files: {file.recurse: [name: '@DIR@/d', source: 'salt://app']}\nd: {file.directory: [name: '@DIR@/d', clean: true, require: [files]]}"
	m.Apply(text, "files=changed d=same")
	m.WantFile("d/sub/f", "x")
	m.Refuse("d: {file.directory: [name: '@DIR@/d', clean: true, max_depth: 0]}", "max_depth cannot be used with clean")
}

func TestATemplatesCallsChangeNothingInATest(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("f", "old", 0o644)
	const text = `{% do salt['file.replace']('@DIR@/f', 'old', 'new', backup=False) %}{% do salt['file.rename']('@DIR@/f', '@DIR@/g') %}
d: {file.exists: [name: '@DIR@']}`
	m.Apply(text, "d=same", "test=True")
	m.WantFile("f", "old")
	m.Apply(text, "d=same")
	m.WantFile("g", "new")
}

func TestForceReplacesWhatIsInTheWay(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("from/sub/f", "x", 0o644)
	m.Write("copy", "", 0o644)
	m.Write("link/f", "", 0o644)
	m.Write("dir", "", 0o644)
	link(t, "old", m.Path("stale"))
	const text = `
copy: {file.copy: [name: "@DIR@/copy", source: "@DIR@/from", force: true]}
link: {file.symlink: [name: "@DIR@/link", target: from, force: true]}
stale: {file.symlink: [name: "@DIR@/stale", target: from]}
dir: {file.directory: [name: "@DIR@/dir", force: true]}
nested: {file.rename: [name: "@DIR@/from", source: "@DIR@/from/sub", force: true]}
`
	m.Apply(text, "copy=changed link=changed stale=changed dir=changed nested=failed")
	m.Apply(text, "copy=same link=same stale=same dir=same nested=failed")
	m.WantPaths("copy", "copy/sub", "copy/sub/f", "dir", "from", "from/sub", "from/sub/f", "link", "stale")
	m.WantFile("stale/sub/f", "x")
}

func TestRecurseWritesNothingIfATemplateIsBroken(t *testing.T) {
	m := statetest.New(t, Module())
	m.Source("tree/a", "fine")
	m.Source("tree/b", "{{ nope }}")
	m.Apply("d: {file.recurse: [name: '@DIR@/d', source: 'salt://tree', template: jinja]}", "d=failed")
	m.WantPaths()
}

func TestPathFunctions(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("f", "text", 0o644)
	for want, call := range map[string][]string{
		"a//b": {"file.dirname", "a//b/"},
		"/":    {"file.dirname", "/a"},
		"":     {"file.basename", "a/"},
		"/b/c": {"file.join", "a", "/b/", "c"},
		"text": {"file.read", "@DIR@/f"},
	} {
		if got, err := m.Call(t.Context(), call[0], call[1:]...); got.Value != want {
			t.Errorf("%q gives %q, %v", call, got.Value, err)
		}
	}
}
