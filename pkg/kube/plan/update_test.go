package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
)

// aim sets the pillar's versions.
func (s *site) aim(kubernetes, etcd string) {
	s.pillar(fmt.Sprintf("kubernetes: {version: %s}\netcd: {version: %s}", kubernetes, etcd))
}

// builtAt is a built cluster, with an update to be planned.
func builtAt(ids, kubernetes, etcd string) *site {
	s := newSite(ids)
	s.aim(kubernetes, etcd)
	s.build()
	s.Update = true
	return s
}

// upgrade commits an update's plan, and gives each of ids in turn what it may have.
func (s *site) upgrade(kubernetes, etcd, ids string) {
	s.aim(kubernetes, etcd)
	s.start()
	for id := range strings.FieldsSeq(ids) {
		versions, _ := Upgrades(s.Previous, id, Programs)
		s.Previous = WithVersions(s.Previous, id, versions)
	}
}

func TestAnUpdateNeedsABuiltCluster(t *testing.T) {
	s := newSite("m1")
	s.start()
	s.Update = true
	want(t, "problems", Make(s.Input).Problems, "[there is no cluster to update\n    remedy: build it with hkmaster orch run kubernetes]")
}

func TestAnUpdateChangesNoRole(t *testing.T) {
	s := builtAt("m1 m2 mw3 w1 w2", "1.33.4", "3.6.5")
	s.add("w3", Worker)
	s.machine("w1").Roles, s.machine("w2").Roles, s.machine("mw3").Roles = []string{Master}, []string{Worker, Etcd}, []string{Master}
	p := s.sound(t)
	if !proto.Equal(p.Map, s.Previous) {
		t.Errorf("%v became %v", s.Previous, p.Map)
	}
	if !warns(p, "leaves out w1 as kube-master, w2 as etcd, w3 as kube-minion: hkmaster orch run kubernetes joins them") {
		t.Errorf("notes: %q", p.Warnings)
	}
}

func TestAnUpdateGoesOnWithoutAnyNode(t *testing.T) {
	s := builtAt("e1 e2 e3 m1 w1", "1.33.4", "3.6.5")
	for _, id := range []string{"e1", "e2", "m1", "w1"} {
		s.silence(id)
	}
	p := s.sound(t)
	want(t, "absent", p.Absent, "[e1 e2 m1 w1]")
	if !proto.Equal(p.Map, s.Previous) || !warns(p, "m1 did not answer") {
		t.Errorf("%v became %v, with %q", s.Previous, p.Map, p.Warnings)
	}
}

func TestWhatAnUpdateStillRefuses(t *testing.T) {
	updating := func(edit func(*site)) func(*site) { return func(s *site) { s.Update = true; edit(s) } }
	checkProblems(t, true, []problemCase{
		{"another range", "m1", "network: {pod_cidr: 10.0.0.0/16}", updating(func(*site) {}), []string{"input network:pod_cidr|built with|set it to"}},
		{"a new balancer", "m1", "api: {lb: {address: lb.example.com}}", updating(func(*site) {}), []string{"input api|have changed|orch run kubernetes"}},
		{"dex", "m1", "dex: {enabled: true, oidc: [{issuer: 'https://example.com', client_id: a, client_secret: b}]}", updating(func(*site) {}), []string{"input dex:enabled|has changed|orch run kubernetes"}},
		{"a bad version alone", "m1", "kubernetes: {version: 1.30}", updating(func(*site) {}), nil},
		{"a lost role", "m1 w1", "", updating(func(s *site) { s.machine("w1").Roles = nil }), []string{"input w1|lost the role|role add"}},
		{"another key under a member's id", "m1 w1 w2", "", updating(func(s *site) { s.machine("w2").Key = "other" }), []string{"input w2|enrolled again|role add"}},
	})
}

func TestDescribingAnUpdate(t *testing.T) {
	s := builtAt("m1 w1 w2", "1.33.4", "3.6.5")
	s.aim("1.34.3", "3.6.5")
	want(t, "text", s.sound(t).Describe(), `Kubernetes 1.33.4 -> 1.34.3, pods in 10.244.0.0/16 (vxlan), Services in 10.96.0.0/16
etcd 3.6.5 on m1, w1, w2

note: there is one master, so the API is down while m1 is updated
`)
	s = builtAt("e1 m1 m2", "1.33.4", "3.6.5")
	s.aim("1.33.4", "3.6.17")
	if p := s.sound(t); !strings.Contains(p.Describe(), "\netcd 3.6.5 -> 3.6.17 on e1\n") || !warns(p, "etcd has one member, so the API is down while e1") {
		t.Error(p.Describe())
	}
}

func TestAPIServersGoFirst(t *testing.T) {
	s := builtAt("m1 m2 m3 w1", "1.33.4", "3.6.5")
	may := func(id string, programs ...string) string { return fmt.Sprint(Upgrades(s.Previous, id, programs)) }
	s.upgrade("1.34.3", "3.6.17", "m1 m2")
	want(t, "the last master", may("m3", Programs...),
		"map[etcd:3.6.17 etcdctl:3.6.17 etcdutl:3.6.17 kube-apiserver:1.34.3] [kube-controller-manager kube-scheduler kubectl kubelet kube-proxy]")
	want(t, "some programs", may("m3", "etcd", "kubelet"), "map[etcd:3.6.17] [kubelet]")
	want(t, "a worker", may("w1", Programs...), "map[] [kubelet kube-proxy]")
	want(t, "a stranger", may("w9", Programs...), "map[] []")

	before := s.Previous
	s.Previous = WithVersions(before, "m3", map[string]string{"kube-apiserver": "1.34.3"})
	want(t, "the original", before.Node("m3").GetVersions()["kube-apiserver"], "1.33.4")
	want(t, "a worker, after the API servers", may("w1", Programs...), "map[kube-proxy:1.34.3 kubelet:1.34.3] []")
}

func TestNewcomersToAHalfUpgradedCluster(t *testing.T) {
	s := builtAt("m1 m2 m3 w1", "1.33.4", "3.6.5")
	s.upgrade("1.34.3", "3.6.5", "m1 m2")
	s.Update = false
	s.add("m4", Master)
	p := s.sound(t)
	want(t, "a new master", p.Map.Node("m4").GetVersions(),
		"map[kube-apiserver:1.33.4 kube-controller-manager:1.33.4 kube-proxy:1.33.4 kube-scheduler:1.33.4 kubectl:1.33.4 kubelet:1.33.4]")
	if !warns(p, "still have 1.33.4: hkmaster orch run update finishes") {
		t.Errorf("notes: %q", p.Warnings)
	}

	s.upgrade("1.34.3", "3.6.5", "m3 m4")
	s.machine("w1").Roles = []string{Master}
	want(t, "a promoted worker", s.sound(t).Map.Node("w1").GetVersions(),
		"map[kube-apiserver:1.34.3 kube-controller-manager:1.34.3 kube-proxy:1.33.4 kube-scheduler:1.34.3 kubectl:1.34.3 kubelet:1.33.4]")
}

func TestAMapWithoutVersionsHasItsSettings(t *testing.T) {
	s := builtAt("m1", "1.33.4", "3.6.5")
	s.Previous.Node("m1").Versions = nil
	want(t, "upgrading", Upgrading(s.Previous), "false")
	s.aim("1.34.3", "3.6.5")
	want(t, "kubelet", s.sound(t).Map.Node("m1").GetVersions()["kubelet"], "1.33.4")
}

func TestVersionsAreFreeUntilTheClusterIsBuilt(t *testing.T) {
	s := newSite("m1 w1")
	s.start()
	s.aim("1.31.0", "3.5.9")
	want(t, "in use", inUse(s.sound(t).Map, Programs...), "[1.31.0 3.5.9]")
}

func TestArtifactsOfAnUpgrade(t *testing.T) {
	s := builtAt("m1 w1", "1.33.4", "3.6.5")
	s.upgrade("1.34.3", "3.6.17", "m1")
	var got []string
	for _, ref := range Artifacts(s.Previous.GetNodes(), s.Settings) {
		if slices.Contains([]string{"etcd", "kube-apiserver", "kubelet"}, ref.Name) {
			got = append(got, ref.Name+" "+ref.Version)
		}
	}
	want(t, "artifacts", got, "[etcd 3.6.17 kube-apiserver 1.34.3 kubelet 1.33.4 kubelet 1.34.3]")
}
