package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"math/big"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// LeafLifetime is how long the certificates of minions and services last.
	LeafLifetime      = 365 * 24 * time.Hour
	authorityLifetime = 10 * LeafLifetime
	// backdate lets a machine whose clock is behind accept a new certificate.
	backdate = time.Hour
)

// Authority signs certificates. It is safe for concurrent use.
type Authority struct {
	key *ecdsa.PrivateKey
	// trust[0] belongs to key.
	trust []*x509.Certificate
	// record, if set, must succeed before a certificate is given out.
	record func(*x509.Certificate) error
}

// NewAuthority makes the record of a new self-signed authority.
func NewAuthority(name string) (*hakubev1.AuthorityRecord, error) {
	key, err := NewKey()
	if err != nil {
		return nil, err
	}
	now := time.Now()
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             now.Add(-backdate),
		NotAfter:              now.Add(authorityLifetime),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign | x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, err
	}
	return &hakubev1.AuthorityRecord{Pairs: []*hakubev1.KeyPair{{CertificateDer: certDER, KeyDer: keyDER}}}, nil
}

// LoadAuthority opens a stored authority.
func LoadAuthority(record *hakubev1.AuthorityRecord) (*Authority, error) {
	if len(record.GetPairs()) == 0 {
		return nil, errors.New("the authority has no key")
	}
	key, err := x509.ParseECPrivateKey(record.GetPairs()[0].GetKeyDer())
	if err != nil {
		return nil, err
	}
	a := &Authority{key: key}
	for _, pair := range record.GetPairs() {
		cert, err := x509.ParseCertificate(pair.GetCertificateDer())
		if err != nil {
			return nil, err
		}
		a.trust = append(a.trust, cert)
	}
	return a, nil
}

// Recording gives an authority that signs alike, but only what record has taken.
func (a *Authority) Recording(record func(*x509.Certificate) error) *Authority {
	return &Authority{key: a.key, trust: a.trust, record: record}
}

// Certificates are those of the bundle, the signer's first. They must not be changed.
func (a *Authority) Certificates() []*x509.Certificate { return a.trust }

// TrustPEM is the bundle that verifies this authority's certificates, the signer first.
func (a *Authority) TrustPEM() []byte { return EncodeCertificates(a.trust...) }

// Pool is the same bundle, for a TLS configuration.
func (a *Authority) Pool() *x509.CertPool { return Pool(a.trust...) }

// Fingerprint is that of the signing key, which tokens pin.
func (a *Authority) Fingerprint() string { return Fingerprint(a.key.Public()) }

// Sign certifies key as spec describes. The certificate never outlasts the authority.
func (a *Authority) Sign(key crypto.PublicKey, spec *hakubev1.CertificateSpec, lifetime time.Duration) (*x509.Certificate, error) {
	signer := a.trust[0]
	template := certificateOf(spec)
	now := time.Now()
	template.NotBefore, template.NotAfter = now.Add(-backdate), now.Add(lifetime)
	if template.NotAfter.After(signer.NotAfter) {
		template.NotAfter = signer.NotAfter
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer, key, a.key)
	if err != nil {
		return nil, err
	}
	cert, err := x509.ParseCertificate(der)
	if err == nil && a.record != nil {
		err = a.record(cert)
	}
	if err != nil {
		return nil, err
	}
	return cert, nil
}

// RevocationList signs a list of certificates that are void, in DER. It lasts as long as the authority.
func (a *Authority) RevocationList(revoked []x509.RevocationListEntry) ([]byte, error) {
	now := time.Now()
	return x509.CreateRevocationList(rand.Reader, &x509.RevocationList{
		Number: big.NewInt(now.UnixNano()), ThisUpdate: now.Add(-backdate), NextUpdate: a.trust[0].NotAfter, RevokedCertificateEntries: revoked,
	}, a.trust[0], a.key)
}

// Own gives a source of certificates for this process's use. Their keys stay
// in memory, and they are replaced before they expire.
func (a *Authority) Own(spec *hakubev1.CertificateSpec, lifetime time.Duration) func() (*tls.Certificate, error) {
	var (
		mu      sync.Mutex
		current *tls.Certificate
	)
	return func() (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if current != nil && !DueForRenewal(current.Leaf, time.Now()) {
			return current, nil
		}
		key, err := NewKey()
		if err != nil {
			return nil, err
		}
		leaf, err := a.Sign(key.Public(), spec, lifetime)
		if err != nil {
			return nil, err
		}
		// The authority is sent along for callers that know only its fingerprint.
		current = &tls.Certificate{Certificate: [][]byte{leaf.Raw, a.trust[0].Raw}, PrivateKey: key, Leaf: leaf}
		return current, nil
	}
}
