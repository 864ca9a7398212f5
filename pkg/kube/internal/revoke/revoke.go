// Package revoke remembers who was given which certificate of etcd's authority,
// so that etcd can be told to refuse those of a machine that has been removed.
package revoke

import (
	"crypto/x509"
	"errors"
	"math/big"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const key = "etcd-serials"

// Ledger is safe for concurrent use.
type Ledger struct {
	Store *store.Store

	editing sync.Mutex
}

// Signed records a certificate. It must succeed before that is given out.
func (l *Ledger) Signed(holder string, cert *x509.Certificate) error {
	now := time.Now()
	return l.edit(func(all []*hakubev1.Serial) []*hakubev1.Serial {
		// The revoked stay until the next revocation, so that only that changes the members' list.
		all = slices.DeleteFunc(all, func(s *hakubev1.Serial) bool { return s.GetRevoked() == nil && s.GetExpires().AsTime().Before(now) })
		return append(all, &hakubev1.Serial{Number: cert.SerialNumber.Bytes(), Holder: holder, Expires: timestamppb.New(cert.NotAfter)})
	})
}

// Revoke voids all that holder has been given so far.
func (l *Ledger) Revoke(holder string) error {
	now := time.Now()
	return l.edit(func(all []*hakubev1.Serial) []*hakubev1.Serial {
		held := func(s *hakubev1.Serial) bool { return s.GetHolder() == holder && s.GetRevoked() == nil }
		if !slices.ContainsFunc(all, held) {
			return all
		}
		for _, s := range all {
			if held(s) {
				s.Revoked = timestamppb.New(now)
			}
		}
		return slices.DeleteFunc(all, func(s *hakubev1.Serial) bool { return s.GetExpires().AsTime().Before(now) })
	})
}

// Revoked gives the entries of the revocation list.
func (l *Ledger) Revoked() (entries []x509.RevocationListEntry, _ error) {
	all, err := l.read()
	for _, s := range all {
		if s.GetRevoked() != nil {
			entries = append(entries, x509.RevocationListEntry{SerialNumber: new(big.Int).SetBytes(s.GetNumber()), RevocationTime: s.GetRevoked().AsTime()})
		}
	}
	return entries, err
}

// Forget is for when the authority itself is gone.
func (l *Ledger) Forget() error {
	return l.edit(func([]*hakubev1.Serial) []*hakubev1.Serial { return nil })
}

func (l *Ledger) read() ([]*hakubev1.Serial, error) {
	record := new(hakubev1.Serials)
	if err := l.Store.Get(store.Memos, key, record); err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	return record.GetSerials(), nil
}

func (l *Ledger) edit(change func([]*hakubev1.Serial) []*hakubev1.Serial) error {
	l.editing.Lock()
	defer l.editing.Unlock()
	all, err := l.read()
	if err != nil {
		return err
	}
	return l.Store.Write(store.Put(store.Memos, key, &hakubev1.Serials{Serials: change(all)}))
}
