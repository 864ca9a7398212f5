package certs

import (
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const dexKey = "dex"

func (v *Vault) dex() (*hakubev1.DexRecord, error) {
	record := new(hakubev1.DexRecord)
	if err := v.store.Get(store.Keys, dexKey, record); err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	return record, nil
}

func (v *Vault) editDex(edit func(*hakubev1.DexRecord)) error {
	v.noting.Lock()
	defer v.noting.Unlock()
	before, err := v.dex()
	if err != nil {
		return err
	}
	after := proto.CloneOf(before)
	if edit(after); proto.Equal(before, after) {
		return nil
	}
	return v.store.Write(store.Put(store.Keys, dexKey, after))
}

// ClientSecrets gives each of dex's clients the secret that it had, or else a new one,
// and forgets those of all other clients. A test stores and forgets nothing.
func (v *Vault) ClientSecrets(ids []string, test bool) (map[string]string, error) {
	secrets := map[string]string{}
	err := v.editDex(func(record *hakubev1.DexRecord) {
		for _, id := range ids {
			if secrets[id] = record.GetClientSecrets()[id]; secrets[id] == "" {
				secrets[id] = rand.Text()
			}
		}
		if !test {
			record.ClientSecrets = secrets
		}
	})
	return secrets, err
}

// DexRollout gives the last that has ended, or nil if dex does not run.
func (v *Vault) DexRollout() (*hakubev1.DexRollout, error) {
	record, err := v.dex()
	return record.GetRollout(), err
}

// SetDexRollout records one that has ended, or with nil that dex is gone. The clients' secrets stay.
func (v *Vault) SetDexRollout(rollout *hakubev1.DexRollout) error {
	return v.editDex(func(record *hakubev1.DexRecord) { record.Rollout = rollout })
}

func dexSpec(names []string) *spec { return &spec{CommonName: "dex", Names: names, Server: true} }

// DexCertificateFault says why a certificate of dex's is to be replaced, or gives "".
func (v *Vault) DexCertificateFault(cert *x509.Certificate, names []string, lifetime time.Duration, now time.Time) (string, error) {
	authority, err := v.Authority(Kubernetes)
	if err != nil {
		return "", err
	}
	signer := authority.Certificates()[0]
	switch {
	case cert.CheckSignatureFrom(signer) != nil:
		return "it is not from the authority that signs now", nil
	case pki.TermOf(cert).Exceeds(lifetime):
		return "it lasts longer than certificates:lifetime", nil
	// No leaf outlasts its authority, so one that ends with it would gain nothing.
	case pki.DueForRenewal(cert, now) && !cert.NotAfter.Equal(signer.NotAfter):
		return "two thirds of its life have passed", nil
	}
	return pki.Difference(cert, dexSpec(names)), nil
}

// IssueDexPair gives a certificate and its new key, as one PEM text. The master keeps neither.
func (v *Vault) IssueDexPair(names []string, lifetime time.Duration) ([]byte, error) {
	authority, authorityErr := v.Authority(Kubernetes)
	key, keyErr := pki.NewKey()
	if err := errors.Join(authorityErr, keyErr); err != nil {
		return nil, err
	}
	cert, err := authority.Sign(key.Public(), dexSpec(names), lifetime)
	if err != nil {
		return nil, err
	}
	keyPEM, err := pki.EncodeKey(key)
	return append(pki.EncodeCertificates(cert), keyPEM...), err
}

// dexExpiry lists dex's certificate, if it runs. No minion holds it.
func (v *Vault) dexExpiry(now time.Time) ([]*hakubev1.Certificate, error) {
	rollout, err := v.DexRollout()
	if rollout == nil {
		return nil, err
	}
	cert, err := x509.ParseCertificate(rollout.GetCertificateDer())
	if err != nil {
		return nil, fmt.Errorf("the record of dex's certificate is damaged: %w", err)
	}
	return []*hakubev1.Certificate{{
		Name: "dex", Kind: hakubev1.CertificateKind_CERTIFICATE_KIND_LEAF,
		Expires: timestamppb.New(cert.NotAfter), Overdue: overdue(pki.TermOf(cert), now),
	}}, nil
}
