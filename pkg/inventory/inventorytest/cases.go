// Package inventorytest reads the cases in pkg/inventory/testdata, for tests of the library and of the command.
package inventorytest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Case starts with "=== NAME". Options follow, and then files, each under "-- FILE --".
// The hosts, groups and precedence in accepted.txt and rejected.txt were recorded with ansible-core 2.14.
type Case struct {
	Name    string
	Options map[string][]string
	Files   map[string]string
}

var option = regexp.MustCompile(`(?m)^(path|save|error|ignored|warning): (.+)$`)

// Load reads the cases in a folder's *.txt.
func Load(t testing.TB, dir string) (cases []Case) {
	t.Helper()
	archives, _ := filepath.Glob(filepath.Join(dir, "*.txt")) // the pattern is sound
	for _, archive := range archives {
		data, err := os.ReadFile(archive)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range strings.Split(string(data), "\n=== ")[1:] {
			sections := strings.Split(strings.TrimRight(text, "\n"), "\n-- ")
			c := Case{strings.Fields(text)[0], map[string][]string{}, map[string]string{}}
			for _, m := range option.FindAllStringSubmatch(sections[0], -1) {
				c.Options[m[1]] = append(c.Options[m[1]], m[2])
			}
			for _, section := range sections[1:] {
				name, body, _ := strings.Cut(section+"\n", " --\n")
				c.Files[name] = body
			}
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		t.Fatal("there are no cases in " + dir)
	}
	return cases
}

// Unpack writes the case's files to dir, as its option "save" and the same words in also say. It gives what is to be imported.
func (c Case) Unpack(t testing.TB, dir, also string) (path string) {
	t.Helper()
	saved := strings.Join(c.Options["save"], " ") + " " + also
	for name, text := range c.Files {
		if strings.Contains(saved, "no-final-newline") {
			text = strings.TrimRight(text, "\n")
		}
		if strings.Contains(saved, "crlf") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		if strings.Contains(saved, "bom") {
			text = "\ufeff" + text
		}
		if name != "want.json" {
			Write(t, filepath.Join(dir, name), text)
		}
	}
	return filepath.Join(dir, c.Options["path"][0])
}

// Write writes a file, and the folders above it.
func Write(t testing.TB, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// CheckError judges the message with which the case was refused. The cases' secrets are all "hunter2".
func (c Case) CheckError(t testing.TB, message string) {
	t.Helper()
	want := c.Options["error"]
	if want == nil || !strings.Contains(strings.ToLower(message), strings.ToLower(want[0])) || strings.Contains(message, "hunter2") {
		t.Fatalf("the error is %q, want %q and no secret", message, want)
	}
}

// CheckResult compares the nodes and the pillar in a document with want.json.
func (c Case) CheckResult(t testing.TB, document string) {
	t.Helper()
	if want := c.Options["error"]; want != nil {
		t.Fatalf("there is no error, want %q", want)
	}
	var got, want struct{ Nodes, Pillar any }
	if err := json.Unmarshal([]byte(document), &got); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(c.Files["want.json"]), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" || strings.Contains(document, "hunter2") {
		t.Errorf("a secret is shown, or (-want +got):\n%s", diff)
	}
}
