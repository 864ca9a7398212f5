package revoke

import (
	"crypto/x509"
	"math/big"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hakube/hakube/pkg/store"
)

func TestOnlyWhatARemovedNodeHeldIsRevoked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := store.Open(filepath.Join(t.TempDir(), "db"))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = s.Close() }()
		ledger := &Ledger{Store: s}
		sign := func(holder string, serial int64) error {
			return ledger.Signed(holder, &x509.Certificate{SerialNumber: big.NewInt(serial), NotAfter: time.Now().Add(time.Hour)})
		}
		want := func(err error, serials ...int64) {
			t.Helper()
			entries, readErr := ledger.Revoked()
			var got []int64
			for _, entry := range entries {
				got = append(got, entry.SerialNumber.Int64())
			}
			if err != nil || readErr != nil || !slices.Equal(got, serials) {
				t.Fatalf("revoked %v (%v, %v), want %v", got, err, readErr, serials)
			}
		}
		want(sign("m1", 1))
		want(sign("m10", 2))
		want(sign("m1", 3))
		want(ledger.Revoke("m1"), 1, 3)
		want(sign("m1", 4), 1, 3) // a new machine of the same name

		time.Sleep(2 * time.Hour)
		want(sign("m2", 5), 1, 3)
		want(ledger.Revoke("w1"), 1, 3)
		want(ledger.Revoke("m2"), 5)
		want(ledger.Forget())
	})
}
