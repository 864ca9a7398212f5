package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

var (
	everyRole = []string{plan.Etcd, plan.Master, plan.Worker}
	master    = Holder{"m1", []string{plan.Master}}
)

func testCluster() cluster {
	return &hakubev1.ClusterMap{
		Settings: &hakubev1.ClusterSettings{InfraDomain: "infra", DnsDomain: "k8s", ApiServiceAddress: "10.96.0.1", ApiNames: []string{"outside.test"}},
		Nodes: []node{
			{Id: "W1", Name: "w1", Address: "fd00::4", Roles: []string{plan.Worker}},
			{Id: "e1", Name: "e1", Address: "10.0.0.3", Roles: []string{plan.Etcd}},
			{Id: "m1", Name: "m1", Address: "10.0.0.1", Roles: []string{plan.Master}},
			{Id: "m2", Name: "m2", Address: "10.0.0.2", Roles: []string{plan.Etcd, plan.Master}},
			{Id: "w2", Name: "w2", Address: "10.0.0.5", Roles: []string{plan.Etcd, plan.Worker}},
		},
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T, dir string) *store.Store {
	s := must(store.Open(filepath.Join(dir, "db")))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestEntitlements(t *testing.T) {
	const (
		ofWorker = "kube-proxy kubelet"
		ofMaster = "admin apiserver apiserver-etcd-client apiserver-kubelet-client encryption-config front-proxy-client " +
			"kube-controller-manager kube-proxy kube-scheduler kubelet service-account-key service-account-trust"
	)
	vault := NewVault(open(t, t.TempDir()))
	for _, c := range []struct {
		name    string
		cluster cluster
		who     Holder
		want    string
	}{
		{"master", testCluster(), master, ofMaster},
		{"worker", testCluster(), Holder{"W1", []string{plan.Worker}}, ofWorker},
		{"member", testCluster(), Holder{"e1", []string{plan.Etcd}}, "etcd"},
		{"worker and member", testCluster(), Holder{"w2", []string{plan.Etcd, plan.Worker}}, "etcd " + ofWorker},
		{"worker whose new roles no run has planned", testCluster(), Holder{"W1", everyRole}, ofWorker},
		{"newcomer under a master's id", testCluster(), Holder{ID: "m1"}, ""},
		{"worker under a master's id", testCluster(), Holder{"m1", []string{plan.Worker}}, ""},
		{"a master's id in capitals", testCluster(), Holder{"M1", everyRole}, ""},
		{"a node's name, not its id", testCluster(), Holder{"w1", everyRole}, ""},
		{"no cluster", nil, Holder{"m1", everyRole}, ""},
	} {
		var got []string
		note := func(name string, given bool, err error) {
			if err == nil && given {
				got = append(got, name)
			} else if given || status.Code(err) != codes.PermissionDenied {
				t.Errorf("%s, %s: %v", c.name, name, err)
			}
		}
		for name := range profiles {
			_, spec, err := Profile(c.cluster, c.who, name)
			note(name, spec != nil, err)
		}
		for name := range secrets {
			content, err := vault.Secret(c.cluster, c.who, name)
			note(name, len(content) > 0, err)
		}
		if slices.Sort(got); strings.Join(got, " ") != c.want {
			t.Errorf("%s may have %v", c.name, got)
		}
	}
}

func TestContentsComeFromTheMap(t *testing.T) {
	for request, want := range map[string]string{
		"W1 kubelet":                  "kubernetes system:node:w1 [system:nodes] [w1 w1.infra fd00::4] server client",
		"W1 kube-proxy":               "kubernetes system:kube-proxy [hakube:proxy:w1] [] client",
		"w2 etcd":                     "etcd w2 [] [w2 w2.infra 10.0.0.5 localhost 127.0.0.1] server client",
		"m1 admin":                    "kubernetes hakube:admin:m1 [] [] client",
		"m1 apiserver-etcd-client":    "etcd kube-apiserver-etcd-client [] [] client",
		"m1 apiserver-kubelet-client": "kubernetes kube-apiserver-kubelet-client [] [] client",
		"m1 front-proxy-client":       "front-proxy front-proxy-client [] [] client",
		"m1 kube-scheduler":           "kubernetes system:kube-scheduler [] [localhost 127.0.0.1] server client",
		"m1 kube-controller-manager":  "kubernetes system:kube-controller-manager [] [localhost 127.0.0.1] server client",
		"m1 apiserver": "kubernetes kube-apiserver [] [10.0.0.1 10.0.0.2 10.96.0.1 127.0.0.1 api.infra kubernetes kubernetes.default " +
			"kubernetes.default.svc kubernetes.default.svc.k8s localhost m1 m1.infra m2 m2.infra outside.test] server",
	} {
		id, name, _ := strings.Cut(request, " ")
		authority, s, err := Profile(testCluster(), Holder{id, everyRole}, name)
		got := fmt.Sprintf("%s %s %v %v", authority, s.GetCommonName(), s.GetOrganizations(), s.GetNames())
		if s.GetServer() {
			got += " server"
		}
		if s.GetClient() {
			got += " client"
		}
		if got != want || err != nil {
			t.Errorf("%s: got %s, %v", request, got, err)
		}
	}
}

func TestUnknownAndRefusedRequestsMakeNothing(t *testing.T) {
	s := open(t, t.TempDir())
	vault := NewVault(s)
	for _, name := range []string{"", "fleet", "service-account", "../kubernetes", "KUBELET", strings.Repeat("x", 1<<20)} {
		_, _, profileErr := Profile(testCluster(), master, name)
		_, secretErr := vault.Secret(testCluster(), master, name)
		for _, err := range []error{profileErr, secretErr} {
			if status.Code(err) != codes.InvalidArgument || len(err.Error()) > 200 {
				t.Errorf("%.20s: %.200v", name, err)
			}
		}
	}
	if _, err := vault.Authority("fleet"); err == nil || s.Has(store.Authorities, "fleet") {
		t.Error("the vault gives an authority that is not the cluster's")
	}
	if _, err := vault.Secret(testCluster(), Holder{"W1", everyRole}, "encryption-config"); err == nil || s.Has(store.Keys, "encryption") {
		t.Error("a worker's request made a key")
	}
}

func TestAuthoritiesAreApart(t *testing.T) {
	vault := NewVault(open(t, t.TempDir()))
	check := func(what, signer string, cert *x509.Certificate) {
		for _, name := range authorities {
			_, err := cert.Verify(x509.VerifyOptions{Roots: must(vault.Authority(name)).Pool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}})
			if (err == nil) != (name == signer) || cert.IsCA {
				t.Errorf("%s under %s: %v", what, name, err)
			}
		}
	}
	for name := range profiles {
		signer, spec, err := Profile(testCluster(), Holder{"m2", everyRole}, name)
		if err != nil || slices.Contains(spec.GetOrganizations(), "system:masters") {
			t.Fatalf("%s: %v, %v", name, spec, err)
		}
		check(name, signer, must(must(vault.Authority(signer)).Sign(must(pki.NewKey()).Public(), spec, pki.LeafLifetime)))
	}
	for _, name := range authorities {
		config := must(vault.ClientTLS(name, "localhost"))
		check("the master's own", name, must(config.GetClientCertificate(&tls.CertificateRequestInfo{})).Leaf)
		if config.InsecureSkipVerify || !config.RootCAs.Equal(must(vault.Authority(name)).Pool()) {
			t.Errorf("the client of %s trusts others", name)
		}
	}
}

func contents(vault *Vault) map[string]string {
	all := map[string]string{}
	for _, name := range authorities {
		all[name] = string(must(vault.Authority(name)).TrustPEM())
	}
	for name := range secrets {
		c := testCluster()
		c.Node("m1").Roles = secrets[name].roles
		all[name] = string(must(vault.Secret(c, Holder{"m1", secrets[name].roles}, name)))
	}
	return all
}

func TestKeysAreMadeOnce(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	seen, vaults := make([]map[string]string, 16), []*Vault{NewVault(s), NewVault(s)}
	var group sync.WaitGroup
	for i := range seen {
		group.Go(func() { seen[i] = contents(vaults[i%2]) })
	}
	group.Wait()
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	later := contents(NewVault(open(t, dir)))
	for i := range seen {
		if !maps.Equal(seen[i], later) {
			t.Errorf("caller %d was given keys that did not last", i)
		}
	}
	for name, other := range contents(NewVault(open(t, t.TempDir()))) {
		if other == later[name] || name != "service-account-key" && strings.Contains(other, "PRIVATE") {
			t.Errorf("%s is the same in another cluster, or holds a private key", name)
		}
	}
}

func TestDamagedRecordsAreNotReplaced(t *testing.T) {
	s := open(t, t.TempDir())
	if err := s.Write(store.Put(store.Authorities, Etcd, &hakubev1.AuthorityRecord{Pairs: []*hakubev1.KeyPair{{KeyDer: []byte("x")}}}),
		store.Put(store.Keys, "service-account", &hakubev1.KeyListRecord{})); err != nil {
		t.Fatal(err)
	}
	_, authorityErr := NewVault(s).Authority(Etcd)
	_, secretErr := NewVault(s).Secret(testCluster(), master, "service-account-key")
	for _, err := range []error{authorityErr, secretErr} {
		if err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("got %v", err)
		}
	}
}

func TestKeyListsServeARotation(t *testing.T) {
	older, newer := must(newSigningKey()), must(newSigningKey())
	if bundle := must(publicKeys([][]byte{newer, older})); bytes.Count(bundle, []byte("BEGIN PUBLIC KEY")) != 2 {
		t.Errorf("bundle: %s", bundle)
	}
	older, newer = must(newEncryptionKey()), must(newEncryptionKey())
	_, entry, _ := bytes.Cut(must(encryptionConfig([][]byte{older})), []byte("keys:\n"))
	if both := must(encryptionConfig([][]byte{newer, older})); !bytes.HasSuffix(both, entry) || bytes.Count(both, []byte("secret: ")) != 2 {
		t.Error("a key's name depends on its place in the list")
	}
}

func TestOnlyBalancersHaveTheirPassword(t *testing.T) {
	vault, c, roles := NewVault(open(t, t.TempDir())), testCluster(), []string{plan.Master, plan.Balancer}
	c.Node("e1").Roles = []string{plan.Balancer}
	if _, err := vault.Secret(c, Holder{"m1", roles}, "vrrp-password"); err == nil {
		t.Error("a master has the balancers' password")
	}
	if _, err := vault.Secret(c, Holder{"e1", roles}, "encryption-config"); err == nil {
		t.Error("a balancer has the masters' key")
	}
	if line := strings.Fields(string(must(vault.Secret(c, Holder{"e1", roles}, "vrrp-password")))); len(line) != 2 || len(line[1]) != 8 {
		t.Errorf("keepalived would not take %q", line)
	}
}
