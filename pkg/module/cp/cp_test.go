package cp

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/state/statetest"
	"github.com/hakube/hakube/pkg/value"
)

func minion(t *testing.T) *statetest.Minion {
	m := statetest.New(t, Module())
	m.Source("app/init.sls", "")
	m.Source("app/conf/a.txt", "{{ x }}\n")
	m.Source("app/conf/self", "{{ salt['cp.get_template']('salt://app/conf/self', '@DIR@/self') }}")
	m.Source("db.sls", "")
	m.Source(".git/HEAD", "")
	return m
}

func call(t *testing.T, m *statetest.Minion, line string) string {
	t.Helper()
	words := strings.Fields(strings.ReplaceAll(line, "@DIR@", m.Dir))
	result, err := m.Call(t.Context(), "cp."+words[0], words[1:]...)
	if err != nil {
		return err.Error()
	}
	return strings.ReplaceAll(value.Repr(result.Value), m.Dir, "@DIR@")
}

func TestReading(t *testing.T) {
	m := minion(t)
	for line, want := range map[string]string{
		"list_states":                        "['app', 'db']",
		"list_master":                        "['app/conf/a.txt', 'app/conf/self', 'app/init.sls', 'db.sls']",
		"list_master prefix=app/i":           "['app/init.sls']",
		"list_master_dirs":                   "['app', 'app/conf']",
		"get_file_str salt://app/conf/a.txt": `'{{ x }}\n'`,
		"get_file_str salt://none":           "False",
		"hash_file salt://none":              "''",
		"hash_file salt://db.sls":            "{'hash_type': 'sha256', 'hsum': 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855'}",
	} {
		if got := call(t, m, line); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestCopying(t *testing.T) {
	m := minion(t)
	m.Env.Test = true
	call(t, m, "get_file salt://db.sls @DIR@/db")
	m.WantPaths()
	m.Env.Test = false
	statetest.Contains(t, call(t, m, "get_file salt://app/conf/a.txt @DIR@"), "@DIR@/a.txt")
	m.WantFile("a.txt", "{{ x }}\n")
	call(t, m, "get_template salt://app/conf/a.txt @DIR@/new/b makedirs=True x=1")
	m.WantFile("new/b", "1\n")
	statetest.Contains(t, call(t, m, "get_dir salt://app/conf @DIR@/to"), "['@DIR@/to/conf/a.txt', '@DIR@/to/conf/self']")
	m.WantFile("to/conf/a.txt", "{{ x }}\n")
	m.Env.DataDir = filepath.Join(m.Dir, "data")
	statetest.Contains(t, call(t, m, "cache_file salt://app/conf/a.txt"), "@DIR@/data/files/app/conf/a.txt")
	m.WantFile("data/files/app/conf/a.txt", "{{ x }}\n")
}

func TestRefusals(t *testing.T) {
	m := minion(t)
	for line, want := range map[string]string{
		"get_file_str salt://../secret":                "leaves the state tree",
		"get_dir salt://app/../.. @DIR@":               "leaves the state tree",
		"get_dir salt://none @DIR@":                    "no files in none",
		"get_file salt://none @DIR@/x":                 "does not exist",
		"get_file salt://db.sls relative":              "absolute",
		"get_file salt://db.sls @DIR@/no/x":            "makedirs",
		"get_template salt://app/conf/self @DIR@/self": "nested more than 5 deep",
		"list_states prod":                             "only base exists",
	} {
		statetest.Contains(t, call(t, m, line), want)
	}
	m.WantPaths()
}
