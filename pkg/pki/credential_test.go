package pki

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type issued struct {
	cert           *x509.Certificate
	pair           tls.Certificate
	keyPEM, public []byte
}

func operatorsFleet(t testing.TB) (*Authority, func(*hakubev1.CertificateSpec) issued) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	record, err := NewAuthority("fleet")
	check(err)
	fleet, err := LoadAuthority(record)
	check(err)
	return fleet, func(spec *hakubev1.CertificateSpec) issued {
		key, err := NewKey()
		check(err)
		cert, err := fleet.Sign(key.Public(), spec, time.Hour)
		check(err)
		keyPEM, err := EncodeKey(key)
		check(err)
		pair := tls.Certificate{Certificate: [][]byte{cert.Raw}, PrivateKey: key}
		return issued{cert, pair, keyPEM, EncodeCredential("master:7443", EncodeCertificates(cert), fleet.TrustPEM(), nil)}
	}
}

func TestAnOperatorTakesOnlyTheMasterForTheMaster(t *testing.T) {
	fleet, issue := operatorsFleet(t)
	other, _ := operatorsFleet(t)
	alice, minion := issue(OperatorSpec("alice")), issue(MinionSpec(MasterName))
	credential, err := ParseCredential(slices.Concat(alice.keyPEM, alice.public))
	if err != nil {
		t.Fatal(err)
	}
	for name, server := range map[string]*tls.Config{
		"the master":                       MasterTLS(fleet, 0, tls.NoClientCert),
		"another fleet's master":           MasterTLS(other, 0, tls.NoClientCert),
		"a minion with the master's name":  {Certificates: []tls.Certificate{minion.pair}},
		"an operator of the master's name": {Certificates: []tls.Certificate{issue(OperatorSpec(MasterName)).pair}},
	} {
		listener, err := tls.Listen("tcp", "127.0.0.1:0", server)
		if err != nil {
			t.Fatal(err)
		}
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = conn.Read(make([]byte, 1)) // until the client has judged
				_ = conn.Close()
			}
		}()
		conn, err := tls.DialWithDialer(new(net.Dialer), "tcp", listener.Addr().String(), credential.TLS())
		if (err == nil) != (name == "the master") {
			t.Errorf("%s: %v", name, err)
		}
		if _ = listener.Close(); err == nil {
			_ = conn.Close()
		}
	}
	if _, err := IdentityOf(alice.cert); err == nil || IsOperator(minion.cert) || !IsOperator(alice.cert) {
		t.Error("a minion and an operator are mistaken for each other")
	}
}

func TestAWrongCredentialSaysWhatIsWrong(t *testing.T) {
	_, issue := operatorsFleet(t)
	alice, bob := issue(OperatorSpec("alice")), issue(OperatorSpec("bob"))
	whole := string(alice.public) + string(alice.keyPEM)
	for text, want := range map[string]string{
		"hello":              "is not what",
		string(alice.keyPEM): "only a key",
		string(alice.public): "no key",
		string(alice.public) + string(bob.keyPEM):                 "another key",
		strings.Replace(whole, "Format: 1", "Format: 2", 1):       "upgrade",
		strings.Replace(whole, "master:7443", "master", 1):        "host with a port",
		strings.Replace(whole, "master:7443", "unix://x:7443", 1): "host with a port",
	} {
		if _, err := ParseCredential([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzParseCredential(f *testing.F) {
	_, issue := operatorsFleet(f)
	alice := issue(OperatorSpec("alice"))
	f.Add(slices.Concat(alice.public, alice.keyPEM))
	f.Fuzz(func(t *testing.T, text []byte) {
		if c, err := ParseCredential(text); err == nil && (CheckAddress(c.Master) != nil || len(c.TLS().Certificates) != 1) {
			t.Errorf("accepted %q", text)
		}
	})
}
