package cert

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/state/statetest"
)

func TestRevocation(t *testing.T) {
	const states = `
list: {cert.revoked: [{name: "@DIR@/pki/list"}, {profile: p}]}
c: {cert.managed: [{name: "@DIR@/pki/c"}, {profile: p}, {revocable: true}]}
`
	f := setUp(t)
	publish := func(revoked ...x509.RevocationListEntry) {
		f.secret = string(must(f.authority.RevocationList(revoked)))
	}
	publish()
	f.Apply(states, "list=changed c=changed")
	publish()
	f.Apply(states, "list=same c=same")

	serial := must(pki.ParseCertificates(f.read("c.crt")))[0].SerialNumber
	publish(x509.RevocationListEntry{SerialNumber: serial, RevocationTime: time.Now()})
	statetest.Contains(t, f.Apply(states, "list=changed c=changed")[1].Changes, "it is revoked")
	if listed := must(x509.ParseRevocationList(f.read("list"))).RevokedCertificateEntries; len(listed) != 1 || listed[0].SerialNumber.Cmp(serial) != 0 {
		t.Errorf("the list has %v, want %v", listed, serial)
	}
	f.Apply(states, "list=same c=same")

	// etcd refuses every connection while its list is damaged.
	f.Write("pki/list", "damaged", 0o644)
	f.Apply(states, "list=changed c=same")
	f.secret = "damaged"
	f.Apply(states, "list=failed c=failed")
}
