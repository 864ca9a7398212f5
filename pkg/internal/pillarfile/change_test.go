package pillarfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/value"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// root makes a folder from pairs of a name and a text.
func root(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		check(t, os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o640))
	}
	return dir
}

func read(dir, file string) string {
	data, _ := os.ReadFile(filepath.Join(dir, file))
	return string(data)
}

func request(roots ...string) Request {
	return Request{Dir: roots[0], Roots: roots, Settings: value.DictOf("a", value.DictOf("b", "{{ 1.30 }}", "c", int64(2)))}
}

func keep(t *testing.T, r Request) *Change {
	t.Helper()
	c, err := Prepare(r)
	check(t, err)
	check(t, Apply(c.Writes, func() error { return nil }))
	return c
}

func wantRefusal(t *testing.T, r Request, part string) {
	t.Helper()
	if _, err := Prepare(r); err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the error is %v, want %q", err, part)
	}
}

func TestTheTopFileOnlyGainsOurName(t *testing.T) {
	// What lies between « and » is added.
	for _, top := range []string{
		"# mine\nbase:\n  'w*': [x]\n  '*':  # all\n    # first\n    - «inventory\n    - »x\n",
		"\ufeffbase:\r\n  \"*\":\r\n  - «inventory\r\n  - »x",
		"base: {'*': [«inventory, »x]}",
		"base:\n  '*': [«inventory, »]\n",
		"base:\n  «'*':\n    - inventory\n  »'w*':\n    - x\n",
		"base:\n  '*':\n    - «inventory\n    - »x\n{% if grains.id == 'a' %}\n    - y\n{% endif %}\n",
		"base:\n  '*':\n«    - inventory\n»{% if grains.id != 'a' %}\n    - x\n{% endif %}\n",
		"base:\n  '*':\n    - x\n    - inventory\n",
		"base:\n  '*': ['*tory']\n",
		"base:«\n  '*':\n    - inventory»\n",
		"# nothing yet\n«" + newTop + "»",
	} {
		head, rest, _ := strings.Cut(top, "«")
		added, tail, _ := strings.Cut(rest, "»")
		dir := root(t, topFile, head+tail, "x.sls", "x: 1")
		c, err := Prepare(request(dir))
		if err != nil {
			t.Errorf("%q: %v", top, err)
			continue
		}
		check(t, Apply(c.Writes, func() error { return nil }))
		if got, _ := value.Lookup(c.After, "a:b", ":"); read(dir, topFile) != head+added+tail || got != "{{ 1.30 }}" {
			t.Errorf("%q became %q, and gives %v", top, read(dir, topFile), got)
		}
		if again := keep(t, request(dir)); len(again.Writes) > 0 {
			t.Errorf("%q: a second time writes %v", top, again.Writes)
		}
	}
}

func TestNoNameGoesUnderACondition(t *testing.T) {
	wantRefusal(t, request(root(t, topFile, "base:\n{% if grains.id != 'a' %}\n  '*':\n    - x\n{% endif %}\n", "x.sls", "")), `add "- inventory"`)
}

func TestATopFileInALaterRootIsNotHidden(t *testing.T) {
	first, second := root(t), root(t, "real.sls", "base: {'*': [x]}", "x.sls", "")
	check(t, os.Symlink("real.sls", filepath.Join(second, topFile)))
	keep(t, request(first, second))
	info, err := os.Stat(filepath.Join(second, "real.sls"))
	if check(t, err); exists(filepath.Join(first, topFile)) || read(second, "real.sls") != "base: {'*': [inventory, x]}" || info.Mode() != 0o640 {
		t.Errorf("the top file is %q, with mode %v", read(second, "real.sls"), info.Mode())
	}
}

func TestAUsersFileOrEditStays(t *testing.T) {
	wantRefusal(t, request(root(t, File, "mine: 1")), "--force")
	wantRefusal(t, request(root(t), root(t, File, "mine: 1")), "rename it")

	r := request(root(t))
	keep(t, r)
	r.Settings = value.DictOf("d", value.Strings([]string{"no"}))
	if notes := fmt.Sprint(keep(t, r).Notes); notes != "[inventory.sls no longer sets a:b, a:c]" {
		t.Error(notes)
	}
	check(t, os.WriteFile(filepath.Join(r.Dir, File), []byte(read(r.Dir, File)+"# mine\n"), 0o644))
	wantRefusal(t, r, "has your edits")
	r.Force = true
	if keep(t, r); strings.Contains(read(r.Dir, File), "mine") {
		t.Error("force has left the edit")
	}
}

func TestOverridesAreNamed(t *testing.T) {
	for top, want := range map[string]string{
		"base: {'*': [x]}":            "[x.sls:2 overrides the inventory's a:c]",
		"base: {'*': [x, inventory]}": "[the inventory's a:c overrides that of x.sls:2]",
	} {
		if notes := fmt.Sprint(keep(t, request(root(t, topFile, top, "x.sls", "a:\n  c: 3"))).Notes); notes != want {
			t.Errorf("%s: %s", top, notes)
		}
	}
}

func TestAFailureTakesEverythingBack(t *testing.T) {
	const top = "base: {'*': [x]}"
	dir, failure := root(t, topFile, top, "x.sls", ""), errors.New("no master")
	fresh := filepath.Join(dir, "new")
	for _, r := range []Request{request(dir), request(fresh)} {
		c, err := Prepare(r)
		check(t, err)
		if err := Apply(c.Writes, func() error { return failure }); !errors.Is(err, failure) || read(dir, topFile) != top || exists(filepath.Join(dir, File)) || exists(fresh) {
			t.Errorf("%v, and top.sls is %q", err, read(dir, topFile))
		}
	}

	c, err := Prepare(request(dir))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, topFile), []byte("edited"), 0o644))
	if err := Apply(c.Writes, func() error { return nil }); err == nil || read(dir, topFile) != "edited" || exists(filepath.Join(dir, File)) {
		t.Errorf("an edit made meanwhile gives %v", err)
	}
}
