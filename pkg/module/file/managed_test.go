package file

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hakube/hakube/pkg/state/statetest"
)

func TestModeIsOctalAndZeroIsAMode(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("f", "", 0o666)
	for _, c := range [][2]string{{"0o640", "0640"}, {"440", "0440"}, {"'4755'", "4755"}, {"010", "0010"}, {"0", "0000"}} {
		text := "f: {file.managed: [name: '@DIR@/f', mode: " + c[0] + "]}"
		m.Apply(text, "f=changed")
		m.Apply(text, "f=same")
		m.Apply("f: {file.managed: [name: '@DIR@/f']}", "f=same")
		if got, err := m.Call(t.Context(), "file.get_mode", "@DIR@/f"); got.Value != c[1] {
			t.Errorf("mode %s gave %v, %v", c[0], got.Value, err)
		}
	}
}

func TestTestModeShowsTheSameChanges(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("f", "old\n", 0o644)
	const text = "f: {file.managed: [name: '@DIR@/f', contents: 1.10, mode: 664]}"
	planned := m.Apply(text, "f=would", "test=True")[0].Changes
	m.WantFile("f", "old\n")
	if made := m.Apply(text, "f=changed")[0].Changes; made != planned {
		t.Errorf("planned %s, made %s", planned, made)
	}
	statetest.Contains(t, planned, `-old\n+1.10\n`, "0664")
}

func TestPrivateContentIsNotShown(t *testing.T) {
	for _, arguments := range []string{
		"contents_pillar: motd",
		"contents: private words, show_changes: false",
		"contents: private words, mode: 600",
	} {
		m := statetest.New(t, Module())
		m.SetPillar("motd: private words")
		m.Write("f", "old\n", 0o644)
		rejected := m.Apply("f: {file.managed: [name: '@DIR@/f', check_cmd: '! cat', "+arguments+"]}", "f=failed")
		written := m.Apply("f: {file.managed: [name: '@DIR@/f', "+arguments+"]}", "f=changed")
		if shown := fmt.Sprint(rejected[0], written[0]); strings.Contains(shown, "private") {
			t.Errorf("%s shows %s", arguments, shown)
		}
	}
}

func TestCheckerCannotQuoteAFileThatWasPrivate(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("f", "old\n", 0o600)
	m.Write("g", "old\n", 0o644)
	run := m.Apply("{% for n in 'fg' %}\n{{ n }}: {file.managed: [name: '@DIR@/{{ n }}', contents: words, check_cmd: '! cat']}\n{% endfor %}",
		"f=failed g=failed")
	if strings.Contains(run[0].Comment, "words") || !strings.Contains(run[1].Comment, "words") {
		t.Errorf("got %q and %q", run[0].Comment, run[1].Comment)
	}
}

func TestCheckCmdGetsThePathAsOneWord(t *testing.T) {
	m := statetest.New(t, Module())
	m.Apply(`f: {file.managed: [name: "@DIR@/a b; $(false)/f", contents: ok, makedirs: true, check_cmd: grep -q ok]}`, "f=changed")
}

func TestDownload(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path != "/f" {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write([]byte("payload"))
	}))
	defer server.Close()
	m := statetest.New(t, Module())
	text := func(more string) string {
		return fmt.Sprintf("f: {file.managed: [name: '@DIR@/f', source: ['%s/gone', '%[1]s/f'], %s]}", server.URL, more)
	}
	statetest.Contains(t, m.Apply(text(""), "f=failed")[0].Comment, "needs source_hash")
	wrong := text(fmt.Sprintf("source_hash: sha256=%x", sha256.Sum256(nil)))
	statetest.Contains(t, m.Apply(wrong, "f=failed")[0].Comment, "does not match")
	m.Refuse(text("source_hash: sha256=abcd"), "main.sls:1: f:source_hash")
	m.WantPaths()

	right := text(fmt.Sprintf("source_hash: %x", sha256.Sum256([]byte("payload"))))
	m.Apply(right, "f=changed")
	m.WantFile("f", "payload")
	before := requests.Load()
	m.Apply(right, "f=same")
	if requests.Load() != before {
		t.Error("a file with the right hash was downloaded again")
	}
}

func TestBadSources(t *testing.T) {
	m := statetest.New(t, Module())
	m.Source("t.jinja", "fine\n{{ nope }}")
	for arguments, want := range map[string]string{
		"source: '@DIR@'": "not a regular file",
		"source: 'salt://t.jinja', template: jinja": "t.jinja:2",
	} {
		statetest.Contains(t, m.Apply("f: {file.managed: [name: '@DIR@/f', "+arguments+"]}", "f=failed")[0].Comment, want)
	}
	for arguments, want := range map[string]string{
		"template: mako":                         "only jinja",
		"source: 'salt://a/../../x'":             "leaves the state tree",
		"source: 's3://bucket/x'":                "want a salt://",
		"source: 'salt://a?saltenv=dev'":         "only base",
		"contents: '__slot__:salt:test.echo(a)'": "f:contents: __slot__",
		"contents: a, attrs: i":                  "f:attrs: unknown key",
		"contents: a, mode: keep":                "needs a source",
		"contents: a, backup: master":            "f:backup",
		"contents: a, encoding: ebcdic":          "f:encoding",
	} {
		m.Refuse("f: {file.managed: [name: '@DIR@/f', "+arguments+"]}", want)
	}
	m.WantPaths()
}

func TestUnchangedFileIsNotTouched(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("f", "x\n", 0o644)
	before, _ := os.Stat(m.Path("f"))
	m.Apply("f: {file.managed: [name: '@DIR@/f', contents: x, mode: 644, check_cmd: exit 1]}", "f=same")
	if after, err := os.Stat(m.Path("f")); err != nil || !os.SameFile(before, after) || !after.ModTime().Equal(before.ModTime()) {
		t.Errorf("the file was written: %v", err)
	}
}

func TestBackupEncodingAndCheckFolder(t *testing.T) {
	m := statetest.New(t, Module())
	m.Write("f", "old\n", 0o644)
	m.Write("tmp/kept", "", 0o644)
	const text = `f: {file.managed: [name: '@DIR@/f', contents: "é€", encoding: latin-1, encoding_errors: replace, backup: minion,
  tmp_dir: '@DIR@/tmp', check_cmd: 'echo > @DIR@/seen']}`
	m.Apply(strings.Replace(text, "replace", "strict", 1), "f=failed")
	m.Apply(text, "f=changed")
	m.Apply(text, "f=same")
	m.WantFile("f", "\xe9?\n")
	m.WantPaths("f", "seen", "tmp", "tmp/kept")
	seen, _ := os.ReadFile(m.Path("seen"))
	statetest.Contains(t, string(seen), m.Path("tmp/"))
	backups, _ := filepath.Glob(filepath.Join(m.Env.DataDir, "file_backup", m.Path("f_*")))
	if len(backups) != 1 {
		t.Fatalf("the backups are %q", backups)
	}
	if old, err := os.ReadFile(backups[0]); string(old) != "old\n" {
		t.Errorf("the backup holds %q (%v)", old, err)
	}
}
