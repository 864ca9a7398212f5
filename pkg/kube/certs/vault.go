// Package certs holds the cluster's authorities and shared keys, and says who
// may have which certificate and secret.
package certs

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// The cluster's authorities. They are apart, so that a certificate for one
// purpose is worthless for another.
const (
	Kubernetes = "kubernetes"
	Etcd       = "etcd"
	FrontProxy = "front-proxy"
)

var authorities = []string{Kubernetes, Etcd, FrontProxy}

const ownLifetime = 24 * time.Hour

// Vault makes each authority and key on first use, and replaces none unless it
// is told to. It is safe for concurrent use.
type Vault struct {
	store *store.Store

	mu     sync.Mutex
	loaded map[string]*loaded

	// noting is held to change a node's leaf records, or dex's.
	noting sync.Mutex
}

type loaded struct {
	*pki.Authority
	// callers signs for the master and for operators.
	callers *pki.Authority
	own     func() (*tls.Certificate, error)
}

// NewVault keeps its contents in s.
func NewVault(s *store.Store) *Vault { return &Vault{store: s, loaded: map[string]*loaded{}} }

// Authority gives one of the cluster's authorities, as it signs for nodes.
func (v *Vault) Authority(name string) (*pki.Authority, error) {
	l, err := v.load(name)
	if err != nil {
		return nil, err
	}
	return l.Authority, nil
}

// KubeconfigAuthority signs for operators. In a rotation it is the new one as soon
// as every API server trusts that, so that what it signs outlasts the rotation.
func (v *Vault) KubeconfigAuthority() (*pki.Authority, error) {
	l, err := v.load(Kubernetes)
	if err != nil {
		return nil, err
	}
	return l.callers, nil
}

// ClientTLS is how the master itself calls the services under an authority.
// Its key exists only in this process.
func (v *Vault) ClientTLS(authority, serverName string) (*tls.Config, error) {
	l, err := v.load(authority)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS12, RootCAs: l.Pool(), ServerName: serverName,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			now, err := v.load(authority) // a rotation may have moved on
			if err != nil {
				return nil, err
			}
			return now.own()
		},
	}, nil
}

// Forget deletes the cluster's authorities and keys, and all records of its certificates.
func (v *Vault) Forget() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.noting.Lock()
	defer v.noting.Unlock()
	leaves, err := v.leaves("")
	if err != nil {
		return err
	}
	ops := []store.Op{store.Delete(store.Rotations, rotationKey), store.Delete(store.Keys, dexKey)}
	for _, name := range authorities {
		ops = append(ops, store.Delete(store.Authorities, name))
	}
	for _, s := range secrets {
		ops = append(ops, store.Delete(store.Keys, s.list))
	}
	for _, leaf := range leaves {
		ops = append(ops, store.Delete(store.Leaves, leafKey(leaf)))
	}
	clear(v.loaded)
	return v.store.Write(ops...)
}

func (v *Vault) load(name string) (*loaded, error) {
	// The store holds the fleet's authority too.
	if !slices.Contains(authorities, name) {
		return nil, fmt.Errorf("the cluster has no authority %q", name)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if l := v.loaded[name]; l != nil {
		return l, nil
	}
	record, recordErr := v.record(name)
	rotation, rotationErr := v.Rotation()
	if err := errors.Join(recordErr, rotationErr); err != nil {
		return nil, err
	}
	l := new(loaded)
	var err error
	if l.Authority, err = pki.LoadAuthority(record); err == nil && rotation.GetPhase() == Paused {
		slices.Reverse(record.GetPairs())
	}
	if err == nil {
		l.callers, err = pki.LoadAuthority(record)
	}
	if err != nil {
		return nil, fmt.Errorf("the authority %s is damaged: %w", name, err)
	}
	// The master must be able to create the very bindings that others rely on.
	l.own = l.callers.Own(&spec{CommonName: "hkmaster", Organizations: []string{"system:masters"}, Client: true}, ownLifetime)
	v.loaded[name] = l
	return l, nil
}

func (v *Vault) record(name string) (*hakubev1.AuthorityRecord, error) {
	record := new(hakubev1.AuthorityRecord)
	create := func() (*hakubev1.AuthorityRecord, error) { return pki.NewAuthority("hakube " + name) }
	return record, store.GetOrMake(v.store, store.Authorities, name, record, create)
}
