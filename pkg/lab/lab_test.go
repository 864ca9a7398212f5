package lab

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"github.com/hakube/hakube/pkg/lab/internal/parts"
)

func labIn(t *testing.T, dir string) *Lab {
	t.Helper()
	l, err := New(Config{Dir: dir, CacheDir: t.TempDir(), Progress: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestPlanNamesAndNumbersHosts(t *testing.T) {
	got, err := Shape{Masters: 2, Workers: 1, Etcd: 1, Balancers: 1, Disks: true, SecondNetwork: true}.plan()
	if err != nil {
		t.Fatal(err)
	}
	want := &record{Networks: 2, Disks: true, Hosts: []hostRecord{
		{"admin", 10, []string{}},
		{"m1", 11, []string{"kube-master"}},
		{"m2", 12, []string{"kube-master"}},
		{"w1", 13, []string{"kube-minion"}},
		{"e1", 14, []string{"etcd"}},
		{"lb1", 15, []string{"lb"}},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAddRefusesBadAndTakenNames(t *testing.T) {
	r := record{Hosts: []hostRecord{{Name: "admin"}}}
	for _, name := range []string{"admin", "", "..", "a/b", "W1", "-a", "a-", "a b", "a\n", strings.Repeat("a", 64)} {
		if _, err := r.add(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestIDFollowsTheFolderNotItsSpelling(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	id := labIn(t, dir+"/new/lab").ID()
	if other := labIn(t, link+"/new/./lab/").ID(); other != id {
		t.Errorf("one folder has the ids %s and %s", id, other)
	}
	if labIn(t, dir).ID() == id {
		t.Errorf("two folders share the id %s", id)
	}
}

func TestForeignRecordIsNotTakenForALab(t *testing.T) {
	l := labIn(t, t.TempDir())
	if err := os.WriteFile(l.path(recordFile), []byte(`{"title": "chemistry"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := l.readRecord(); err == nil || !strings.Contains(err.Error(), "does not describe a lab") {
		t.Errorf("got %v", err)
	}
}

func TestPillarKeepsVersionsAsText(t *testing.T) {
	text, err := renderPillar(parts.Versions{
		Kubernetes: "1.34.3", Etcd: "3.6.17", Containerd: "1.70", Runc: "1.10", CNI: "2", HAProxy: "2.6", CoreDNS: "1.8.4",
		Dex: "2.44", Traefik: "3.7",
	})
	if err != nil {
		t.Fatal(err)
	}
	var got map[string]map[string]any
	if err := yaml.Unmarshal([]byte(text), &got); err != nil {
		t.Fatal(err)
	}
	got["kubernetes"] = map[string]any{"version": got["kubernetes"]["version"]}
	want := map[string]map[string]any{
		"kubernetes": {"version": "1.34.3"},
		"etcd":       {"version": "3.6.17"},
		"containerd": {"version": "1.70", "runc_version": "1.10", "cni_version": "2", "restrict_oom_score_adj": true},
		"images": {
			"pause": "lab.test/pause:1", "haproxy": "lab.test/haproxy:2.6", "coredns": "lab.test/coredns:1.8.4",
			"dex": "lab.test/dex:2.44", "traefik": "lab.test/traefik:3.7",
		},
		"artifacts": {"dir": "/srv/hakube/artifacts"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
