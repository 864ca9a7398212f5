package inventory

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hakube/hakube/pkg/inventory/inventorytest"
	"github.com/hakube/hakube/pkg/schema"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func play(t *testing.T, c inventorytest.Case, saved string) {
	t.Chdir(t.TempDir())
	inv, err := Import(c.Unpack(t, ".", saved))
	if err != nil {
		c.CheckError(t, err.Error())
		return
	}
	var nodes []map[string]any
	for _, n := range inv.Nodes {
		nodes = append(nodes, map[string]any{"id": n.ID, "address": n.Address, "ssh_host": n.SSH.Host, "roles": n.Roles})
	}
	c.CheckResult(t, string(must(json.Marshal(map[string]any{"nodes": nodes, "pillar": inv.Pillar}))))
	if want := c.Options["ignored"]; want != nil && !slices.EqualFunc(inv.Ignored, want, func(got schema.Problem, want string) bool { return strings.Contains(got.Error(), want) }) {
		t.Errorf("ignored:\n%v\nwant %q", inv.Ignored, want)
	}
	if want := c.Options["warning"]; want != nil && !slices.EqualFunc(inv.Warnings, want, strings.Contains) {
		t.Errorf("the warnings are %q, want %q", inv.Warnings, want)
	}
}

func TestCases(t *testing.T) {
	for _, c := range inventorytest.Load(t, "testdata") {
		t.Run(c.Name, func(t *testing.T) { play(t, c, "") })
		t.Run(c.Name+" from Windows", func(t *testing.T) { play(t, c, "bom crlf") })
	}
}

func TestHowToReachANode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hosts")
	inventorytest.Write(t, path, `
bastion ansible_host=2001:db8::1 ansible_user=guest ansible_port=2200 ansible_ssh_private_key_file=gate
[masters]
a:2222 ansible_user=other ansible_ssh_user=deploy ansible_ssh_private_key_file="~/my keys/a"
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
	if diff := cmp.Diff([]string{"ansible_ssh_private_key_file", "bastion", "ansible_user", "ansible_private_key_file", "ansible_ssh_common_args"}, ignored); diff != "" {
		t.Error(diff)
	}
	if len(inv.Warnings) > 0 {
		t.Errorf("warnings: %q", inv.Warnings)
	}
}

func FuzzImport(f *testing.F) {
	for _, c := range inventorytest.Load(f, "testdata") {
		f.Add(c.Files[c.Options["path"][0]])
	}
	path := filepath.Join(f.TempDir(), "hosts")
	f.Fuzz(func(t *testing.T, text string) {
		inventorytest.Write(t, path, text)
		inv, err := Import(path)
		if err != nil {
			return
		}
		if len(inv.WithRole(Master)) == 0 || slices.ContainsFunc(inv.Nodes, func(n Node) bool { return n.ID == "" || n.SSH.Host == "" || len(n.Roles) == 0 }) {
			t.Errorf("accepted %+v", inv.Nodes)
		}
	})
}
