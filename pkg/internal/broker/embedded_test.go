package broker

import (
	"crypto/tls"
	"testing"
	"time"

	"github.com/hakube/hakube/pkg/bus"
	"github.com/hakube/hakube/pkg/pki"
)

// busyFleet admits every minion, later than a NATS server's usual first ping.
type busyFleet struct{}

func (busyFleet) Check(pki.Identity) error {
	time.Sleep(1500 * time.Millisecond) // it is asked twice
	return nil
}

func (busyFleet) Report(string, bus.Kind, []byte) {}

func TestASlowAdmissionIsNotWasted(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	record, err := pki.NewAuthority("fleet")
	check(err)
	authority, err := pki.LoadAuthority(record)
	check(err)
	b := New()
	defer b.Close()
	check(b.Embed("127.0.0.1:0", authority, 1, busyFleet{}))

	own := authority.Own(pki.MinionSpec("w1"), time.Hour)
	config := &tls.Config{
		RootCAs: authority.Pool(), ServerName: pki.MasterName,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return own() },
	}
	outcomes := make(chan error, 16)
	reporter, err := bus.Dial("w1", b.Addresses(), config, func() { outcomes <- nil }, func(err error) { outcomes <- err })
	check(err)
	defer reporter.Close()
	check(<-outcomes)
}
