// Package roster knows the operators who may call from other machines.
package roster

import (
	"context"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// The audit trail's names for callers who are no operator.
const (
	Automatic = "automatic"
	Unknown   = "unknown"
)

const maxName = 64

// Roster is safe for concurrent use. Memory follows the disk. The records that it gives must not be changed.
type Roster struct {
	store     *store.Store
	authority *pki.Authority
	// editing is held across a write, so that calls need not wait for the disk.
	editing sync.Mutex

	mu      sync.Mutex
	members map[string]*member
}

type member struct {
	record *hakubev1.OperatorRecord
	// standing ends when the operator is revoked.
	standing context.Context
	revoke   context.CancelFunc
}

// Open loads the roster from the store.
func Open(s *store.Store, authority *pki.Authority) (*Roster, error) {
	r := &Roster{store: s, authority: authority, members: map[string]*member{}}
	records, err := store.List[hakubev1.OperatorRecord](s, store.Operators, "")
	for _, record := range records {
		r.set(record.GetName(), record)
	}
	return r, err
}

// set replaces a record, and ends the calls made under the old one; nil is none.
func (r *Roster) set(name string, record *hakubev1.OperatorRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if was := r.members[name]; was != nil {
		was.revoke()
	}
	if delete(r.members, name); record != nil {
		m := &member{record: record}
		m.standing, m.revoke = context.WithCancel(context.Background())
		r.members[name] = m
	}
}

func (r *Roster) get(name string) *member {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.members[name]
}

// Add certifies a key. A name is taken until it is revoked or has expired.
func (r *Roster) Add(request *hakubev1.AddOperatorRequest, by string) (*hakubev1.OperatorRecord, *x509.Certificate, error) {
	name, ttl := request.GetName(), request.GetTtl().AsDuration()
	if err := checkName(name); err != nil {
		return nil, nil, refusal.BadInput("the operator's name %w", err)
	} else if ttl < time.Second || ttl > pki.LeafLifetime {
		return nil, nil, refusal.BadInput("a credential lasts from a second to 365 days")
	}
	key, err := pki.RequestKey(request.GetCsr())
	if err != nil {
		return nil, nil, refusal.BadInput("%w", err)
	}
	r.editing.Lock()
	defer r.editing.Unlock()
	if was := r.get(name); was != nil && time.Now().Before(was.record.GetExpires().AsTime()) {
		return nil, nil, refusal.BadInput(`there is an operator %s already: choose another name, or first "hkmaster operator revoke %[1]s"`, name)
	}
	cert, err := r.authority.Sign(key, pki.OperatorSpec(name), ttl)
	if err != nil {
		return nil, nil, err
	}
	record := &hakubev1.OperatorRecord{
		Name: name, ReadOnly: request.GetReadOnly(), CertificateDigest: digest.Of(cert.Raw),
		Added: timestamppb.Now(), AddedBy: by, Expires: timestamppb.New(cert.NotAfter),
	}
	if err := r.store.Write(store.Put(store.Operators, name, record)); err != nil {
		return nil, nil, err
	}
	r.set(name, record)
	return record, cert, nil
}

func checkName(name string) error {
	if len(name) > maxName {
		return fmt.Errorf("is longer than %d characters", maxName)
	} else if name == Automatic || name == Unknown {
		return fmt.Errorf("%q has a meaning of its own in the audit trail", name)
	}
	return pki.CheckID(name)
}

// List is in order of name, and includes those that have expired.
func (r *Roster) List() (records []*hakubev1.OperatorRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.members)) {
		records = append(records, r.members[name].record)
	}
	return records
}

// Revoke forgets an operator.
func (r *Roster) Revoke(name string) error {
	r.editing.Lock()
	defer r.editing.Unlock()
	if r.get(name) == nil {
		return refusal.NoMatch(`there is no operator %.80q: see "hkmaster operator list"`, name)
	}
	if err := r.store.Write(store.Delete(store.Operators, name)); err != nil {
		return err
	}
	r.set(name, nil)
	return nil
}

// Hold takes an operator's certificate that TLS has verified. The context that it gives
// ends when that is revoked or expires. The caller must release it.
func (r *Roster) Hold(ctx context.Context, cert *x509.Certificate) (held context.Context, record *hakubev1.OperatorRecord, release func(), _ error) {
	name := cert.Subject.CommonName
	revoked := refusal.Denied(`the credential of %s has been revoked: ask for a new one from "hkmaster operator add"`, name)
	expired := refusal.Denied(`the credential of %s has expired: ask for a new one from "hkmaster operator add"`, name)
	m := r.get(name)
	if m == nil || m.record.GetCertificateDigest() != digest.Of(cert.Raw) {
		return nil, nil, nil, revoked
	} else if !time.Now().Before(cert.NotAfter) {
		return nil, nil, nil, expired
	}
	held, cancel := context.WithCancelCause(ctx)
	stop, expiry := context.AfterFunc(m.standing, func() { cancel(revoked) }), time.AfterFunc(time.Until(cert.NotAfter), func() { cancel(expired) })
	return held, m.record, func() {
		stop()
		expiry.Stop()
		cancel(nil)
	}, nil
}
