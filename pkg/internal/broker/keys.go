package broker

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/nats-io/nkeys"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// recordName is that of the bus's authority and secret in the store.
const recordName = "bus"

// Keys are what the master and external servers know each other by. No private one leaves the master.
type Keys struct {
	store *store.Store
	// fleet certifies the servers' clients, and servers the servers. With one authority for
	// both, a minion could join the cluster as a server, and a server pose as the master.
	fleet, servers *pki.Authority
	// issuer signs the permissions of minions. The master is the user reader in
	// their account, and the user warden in the system's, where it closes connections.
	issuer, reader, warden nkeys.KeyPair
}

// OpenKeys makes them when first needed. They lie in the database, so that a backup carries them.
func OpenKeys(s *store.Store, fleet *pki.Authority) (*Keys, error) {
	authority, secret := new(hakubev1.AuthorityRecord), new(hakubev1.KeyListRecord)
	err := errors.Join(
		store.GetOrMake(s, store.Authorities, recordName, authority, func() (*hakubev1.AuthorityRecord, error) { return pki.NewAuthority("hakube bus") }),
		store.GetOrMake(s, store.Keys, recordName, secret, func() (*hakubev1.KeyListRecord, error) {
			return &hakubev1.KeyListRecord{Keys: [][]byte{[]byte(rand.Text() + rand.Text())}}, nil
		}),
	)
	if err != nil {
		return nil, err
	}
	k := &Keys{store: s, fleet: fleet}
	if k.servers, err = pki.LoadAuthority(authority); err == nil {
		err = k.derive(secret.GetKeys())
	}
	if err != nil {
		return nil, fmt.Errorf("the keys of the bus are damaged: %w", err)
	}
	return k, nil
}

func (k *Keys) derive(secrets [][]byte) error {
	if len(secrets) == 0 {
		return errors.New("there is no secret")
	}
	var errs []error
	pair := func(use string, kind nkeys.PrefixByte) nkeys.KeyPair {
		seed, err := hkdf.Key(sha256.New, secrets[0], nil, use, 32)
		made, seedErr := nkeys.FromRawSeed(kind, seed)
		errs = append(errs, err, seedErr)
		return made
	}
	k.issuer, k.reader, k.warden = pair("issuer", nkeys.PrefixByteAccount), pair("reader", nkeys.PrefixByteUser), pair("warden", nkeys.PrefixByteUser)
	return errors.Join(errs...)
}

func public(pair nkeys.KeyPair) string {
	key, _ := pair.PublicKey() // fails only for a seed that FromRawSeed has refused
	return key
}
