package layout

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/hakube/hakube/"

// groups name the folders of pkg/. A package belongs to the one that holds it.
var groups = map[string][]string{
	"language":   {"inventory", "jinja", "pillar", "schema", "sls", "target", "tree", "value"},
	"wire":       {"bus", "pki", "wire"},
	"minion":     {"grains", "minion", "module", "state", "uplink"},
	"master":     {"artifact", "backup", "fleet", "lock", "master", "orchestrate", "react", "store"},
	"kubernetes": {"kube"},
	"lab":        {"lab"},
	// Helpers answer to the rules of whoever imports them; commands join the groups.
	"": {"internal", "cli"},
}

var mayUse = map[string][]string{
	"minion":     {"language", "wire"},
	"master":     {"language", "wire"},
	"kubernetes": {"master", "language", "wire"},
}

type pkg struct {
	ImportPath, Doc string
	// Deps are its imports, direct or not.
	Deps []string
}

var list = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "list", "-json=ImportPath,Doc,Deps", module+"pkg/...", module+"cmd/...").Output()
})

func packages(t *testing.T) (all []pkg) {
	t.Helper()
	output, err := list()
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p pkg
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		all = append(all, p)
	}
	return all
}

func groupOf(t *testing.T, importPath string) string {
	t.Helper()
	rest, ours := strings.CutPrefix(importPath, module+"pkg/")
	folder, _, _ := strings.Cut(rest, "/")
	for group, folders := range groups {
		if ours && slices.Contains(folders, folder) {
			return group
		}
	}
	if ours {
		t.Fatalf("pkg/%s is in no group", folder)
	}
	return ""
}

func TestImportsGoOneWay(t *testing.T) {
	for _, p := range packages(t) {
		own := groupOf(t, p.ImportPath)
		for _, dep := range p.Deps {
			if other := groupOf(t, dep); own != "" && other != "" && other != own && !slices.Contains(mayUse[own], other) {
				t.Errorf("%s (%s) depends on %s (%s)", p.ImportPath, own, dep, other)
			}
		}
	}
}

func TestOnlyKubeKnowsKubernetes(t *testing.T) {
	for _, p := range packages(t) {
		if own := groupOf(t, p.ImportPath); own != "" && own != "kubernetes" {
			wantNone(t, p, "k8s.io/", "go.etcd.io/etcd/")
		}
	}
}

func TestTheMinionStaysSmall(t *testing.T) {
	all := packages(t)
	minion := all[slices.IndexFunc(all, func(p pkg) bool { return p.ImportPath == module+"cmd/minion" })]
	wantNone(t, minion, "k8s.io/", "go.etcd.io/", "github.com/nats-io/nats-server/", "github.com/google/go-containerregistry/")
}

func wantNone(t *testing.T, p pkg, prefixes ...string) {
	t.Helper()
	for _, prefix := range prefixes {
		if i := slices.IndexFunc(p.Deps, func(dep string) bool { return strings.HasPrefix(dep, prefix) }); i >= 0 {
			t.Errorf("%s links %s", p.ImportPath, p.Deps[i])
		}
	}
}

func TestEveryPackageSaysWhatItIsFor(t *testing.T) {
	for _, p := range packages(t) {
		if p.Doc == "" {
			t.Errorf("%s has no package comment", p.ImportPath)
		}
	}
}
