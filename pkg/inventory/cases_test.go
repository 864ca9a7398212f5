package inventory

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hakube/hakube/pkg/schema"
)

// A case in testdata starts with "=== NAME". Options follow, and then files, each under "-- FILE --".
// The hosts, groups and precedence in accepted.txt and rejected.txt were recorded with ansible-core 2.14.
type importCase struct {
	name    string
	options map[string][]string
	files   map[string]string
}

var option = regexp.MustCompile(`(?m)^(path|save|error|ignored|warning): (.+)$`)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func loadCases() (cases []importCase) {
	for _, archive := range must(filepath.Glob("testdata/*.txt")) {
		for _, text := range strings.Split(string(must(os.ReadFile(archive))), "\n=== ")[1:] {
			sections := strings.Split(strings.TrimRight(text, "\n"), "\n-- ")
			c := importCase{strings.Fields(text)[0], map[string][]string{}, map[string]string{}}
			for _, m := range option.FindAllStringSubmatch(sections[0], -1) {
				c.options[m[1]] = append(c.options[m[1]], m[2])
			}
			for _, section := range sections[1:] {
				name, body, _ := strings.Cut(section+"\n", " --\n")
				c.files[name] = body
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func write(t testing.TB, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func (c importCase) play(t *testing.T, saved string) {
	t.Chdir(t.TempDir())
	for name, text := range c.files {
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
			write(t, name, text)
		}
	}
	inv, err := Import(c.options["path"][0])
	if want := c.options["error"]; want != nil || err != nil {
		if text := fmt.Sprint(err); want == nil || err == nil || !strings.Contains(strings.ToLower(text), strings.ToLower(want[0])) || strings.Contains(text, "hunter2") {
			t.Fatalf("the error is %v, want %q and no secret", err, want)
		}
		return
	}
	var nodes []map[string]any
	for _, n := range inv.Nodes {
		nodes = append(nodes, map[string]any{"id": n.ID, "address": n.Address, "ssh_host": n.SSH.Host, "roles": n.Roles})
	}
	var got, want any
	_ = json.Unmarshal(must(json.Marshal(map[string]any{"nodes": nodes, "pillar": inv.Pillar})), &got)
	_ = json.Unmarshal([]byte(c.files["want.json"]), &want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if want := c.options["ignored"]; want != nil && !slices.EqualFunc(inv.Ignored, want, func(got schema.Problem, want string) bool { return strings.Contains(got.Error(), want) }) {
		t.Errorf("ignored:\n%v\nwant %q", inv.Ignored, want)
	}
	if want := c.options["warning"]; want != nil && !slices.EqualFunc(inv.Warnings, want, strings.Contains) {
		t.Errorf("the warnings are %q, want %q", inv.Warnings, want)
	}
}

func TestCases(t *testing.T) {
	cases := loadCases()
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.play(t, strings.Join(c.options["save"], " ")) })
		t.Run(c.name+" from Windows", func(t *testing.T) { c.play(t, "bom crlf") })
	}
}

func TestHowToReachANode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hosts")
	write(t, path, `
bastion ansible_host=2001:db8::1 ansible_user=guest ansible_port=2200
[masters]
a:2222 ansible_ssh_user=deploy ansible_ssh_private_key_file="~/my keys/a"
b ansible_ssh_common_args='-o ProxyJump=me@gate:22'
c ansible_ssh_common_args='-o ProxyCommand="nc %h %p"' ansible_private_key_file="{{ lookup('env', 'KEY') }}"
`)
	inv := must(Import(path))
	const bastion = "guest@[2001:db8::1]:2200"
	want := []SSH{{"a", "deploy", 2222, "~/my keys/a", bastion}, {Host: "b", Jump: "me@gate:22"}, {Host: "c", Jump: bastion}}
	if diff := cmp.Diff(want, []SSH{inv.Nodes[0].SSH, inv.Nodes[1].SSH, inv.Nodes[2].SSH}); diff != "" {
		t.Error(diff)
	}
	var ignored []string
	for _, p := range inv.Ignored {
		ignored = append(ignored, p.Key)
	}
	if diff := cmp.Diff([]string{"bastion", "ansible_private_key_file", "ansible_ssh_common_args"}, ignored); diff != "" {
		t.Error(diff)
	}
	if len(inv.Warnings) > 0 {
		t.Errorf("warnings: %q", inv.Warnings)
	}
}

func FuzzImport(f *testing.F) {
	for _, c := range loadCases() {
		f.Add(c.files[c.options["path"][0]])
	}
	path := filepath.Join(f.TempDir(), "hosts")
	f.Fuzz(func(t *testing.T, text string) {
		write(t, path, text)
		inv, err := Import(path)
		if err != nil {
			return
		}
		if len(inv.WithRole(Master)) == 0 || slices.ContainsFunc(inv.Nodes, func(n Node) bool { return n.ID == "" || n.SSH.Host == "" || len(n.Roles) == 0 }) {
			t.Errorf("accepted %+v", inv.Nodes)
		}
	})
}
