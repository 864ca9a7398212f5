package master

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/tap"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestEachKeyHasItsOwnRateOfCallsAndSessions(t *testing.T) {
	for method, want := range map[string][2]int{
		hakubev1.MinionService_Session_FullMethodName: {30, 1},
		hakubev1.MinionService_Context_FullMethodName: {500, 50},
	} {
		synctest.Test(t, func(t *testing.T) {
			limits := newCallLimits(func(string) bool { return false })
			admitted := func(caller context.Context) (n int) {
				for ; n < 1000; n++ {
					call, end := context.WithCancel(caller)
					_, err := limits.admit(call, &tap.Info{FullMethodName: method})
					end()
					if synctest.Wait(); err != nil {
						break
					}
				}
				return n
			}
			deleted, successor := callerWithNewKey(t), callerWithNewKey(t)
			first, other := admitted(deleted), admitted(successor)
			time.Sleep(time.Second)
			if later := admitted(deleted); first != want[0] || other != want[0] || later != want[1] {
				t.Errorf("%s: %d in a row, %d for another key, and %d after a second", method, first, other, later)
			}
		})
	}
}

func callerWithNewKey(t *testing.T) context.Context {
	key, err := pki.NewKey()
	if err != nil {
		t.Fatal(err)
	}
	cert := &x509.Certificate{PublicKey: key.Public(), Subject: pkix.Name{CommonName: "a", Organization: pki.MinionSpec("a").GetOrganizations()}}
	return peer.NewContext(t.Context(), &peer.Peer{AuthInfo: credentials.TLSInfo{State: tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{{cert}}}}})
}
