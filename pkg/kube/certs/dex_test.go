package certs

import (
	"crypto/tls"
	"crypto/x509"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestClientSecretsAreMadeOnce(t *testing.T) {
	s := open(t, t.TempDir())
	both := []string{"a", "b"}
	tried := must(NewVault(s).ClientSecrets(both, true))
	first := must(NewVault(s).ClientSecrets(both, false))
	if first["a"] == tried["a"] || first["a"] == first["b"] || len(first["a"]) < 26 {
		t.Errorf("a test gave %v, and then a run %v", tried, first)
	}
	vault := NewVault(s)
	must(vault.ClientSecrets([]string{"a"}, true))
	if err := vault.SetDexRollout(nil); err != nil {
		t.Fatal(err)
	}
	if again := must(vault.ClientSecrets(both, false)); !maps.Equal(first, again) {
		t.Errorf("had %v, has %v", first, again)
	}
	must(vault.ClientSecrets([]string{"a"}, false))
	if again := must(vault.ClientSecrets(both, false)); again["a"] != first["a"] || again["b"] == first["b"] {
		t.Errorf("b was away: had %v, has %v", first, again)
	}
	if err := vault.Forget(); err != nil || must(vault.ClientSecrets(both, true))["a"] == first["a"] {
		t.Errorf("a secret outlives its cluster: %v", err)
	}
}

var dexNames = []string{"login.test", "fd00::1"}

func (s *site) issueDex() *x509.Certificate {
	pair := must(s.IssueDexPair(dexNames, s.lifetime))
	return must(tls.X509KeyPair(pair, pair)).Leaf
}

func TestDexCertificateIsReplacedOnlyWithCause(t *testing.T) {
	onSite(t, func(s *site) {
		cert := s.issueDex()
		want := func(fault string, names []string, lifetime time.Duration) {
			t.Helper()
			if got := must(s.DexCertificateFault(cert, names, lifetime, time.Now())); !strings.Contains(got, fault) || (got == "") != (fault == "") {
				t.Errorf("got %q, want %q", got, fault)
			}
		}
		if !slices.Equal(cert.ExtKeyUsage, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}) {
			t.Errorf("its uses are %v", cert.ExtKeyUsage)
		}
		want("names", dexNames[:1], s.lifetime)
		want("longer", dexNames, day)
		time.Sleep(20*day - time.Minute)
		want("", dexNames, 2*s.lifetime)
		time.Sleep(2 * time.Minute)
		want("two thirds", dexNames, s.lifetime)

		cert = s.issueDex()
		s.ok(s.Advance(Settled, "1"))
		s.ok(s.Advance(Trust, "1"))
		want("", dexNames, s.lifetime)
		s.ok(s.Advance(Paused, "2"))
		want("authority", dexNames, s.lifetime)
		cert = s.issueDex()
		s.ok(s.Advance(Switch, "2"))
		want("", dexNames, s.lifetime)
	})
}

func TestDexIsListedWhileItRuns(t *testing.T) {
	onSite(t, func(s *site) {
		want := func(entry string, listed bool) {
			t.Helper()
			if all := s.listed(); slices.Contains(all, entry) != listed {
				t.Errorf("%q listed: want %t in %v", entry, listed, all)
			}
		}
		s.ok(s.SetDexRollout(&hakubev1.DexRollout{CertificateDer: s.issueDex().Raw}))
		want("/dex 30 false", true)
		time.Sleep(22 * day)
		want("/dex 8 true", true)
		s.ok(s.SetDexRollout(nil))
		want("/dex 8 true", false)
	})
}
