package pki

import (
	"crypto/ecdsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	operatorGroup = "hakube:operators"
	// credentialBlock has the headers Format and Master, and no content.
	credentialBlock  = "HAKUBE OPERATOR"
	credentialFormat = "1"
)

// OperatorSpec describes an operator's certificate. What it allows is in the master's record, not in it.
func OperatorSpec(name string) *hakubev1.CertificateSpec {
	return &hakubev1.CertificateSpec{CommonName: name, Organizations: []string{operatorGroup}, Client: true}
}

// IsOperator reads a certificate that TLS has already verified.
func IsOperator(cert *x509.Certificate) bool {
	return slices.Equal(cert.Subject.Organization, []string{operatorGroup})
}

// Credential is all that an operator needs to call the master from another machine.
type Credential struct {
	// Master is a host and a port.
	Master      string
	Certificate *x509.Certificate
	trust       []*x509.Certificate
	key         *ecdsa.PrivateKey
}

// CheckAddress refuses what is not a host with a port.
func CheckAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil || number == 0 || host == "" || strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r == '/' || r > '~' }) {
		return fmt.Errorf("%.80q is not a host with a port, such as master.example.com:7443", address)
	}
	return nil
}

// EncodeCredential gives a credential's file, in PEM. The key may be left out, and be joined to it later.
func EncodeCredential(master string, certificatePEM, trustPEM, keyPEM []byte) []byte {
	header := pem.EncodeToMemory(&pem.Block{Type: credentialBlock, Headers: map[string]string{"Format": credentialFormat, "Master": master}})
	return slices.Concat(header, certificatePEM, trustPEM, keyPEM)
}

// ParseCredential takes the blocks in any order. Its error never quotes the key.
func ParseCredential(text []byte) (*Credential, error) {
	c := new(Credential)
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if err := c.take(block); err != nil {
			return nil, err
		}
	}
	switch {
	case c.Master == "" && c.key != nil:
		return nil, errors.New(`it has only a key: append what "hkmaster operator add --request" printed`)
	case c.Master == "" || c.Certificate == nil || len(c.trust) == 0:
		return nil, errors.New(`it is not what "hkmaster operator add" prints`)
	case c.key == nil:
		return nil, errors.New(`it has no key: append it to the file that "hkmaster operator request" wrote`)
	case !c.key.PublicKey.Equal(c.Certificate.PublicKey):
		return nil, errors.New("its certificate is for another key")
	}
	return c, nil
}

func (c *Credential) take(block *pem.Block) (err error) {
	switch block.Type {
	case credentialBlock:
		if format := block.Headers["Format"]; format != credentialFormat {
			return fmt.Errorf("its format is %.20q, and this hkmaster knows only %s: upgrade it", format, credentialFormat)
		}
		c.Master = block.Headers["Master"]
		return CheckAddress(c.Master)
	case "EC PRIVATE KEY":
		if c.key, err = x509.ParseECPrivateKey(block.Bytes); err != nil {
			return errors.New("its key is damaged")
		}
	case "CERTIFICATE":
		switch cert, err := x509.ParseCertificate(block.Bytes); {
		case err != nil:
			return fmt.Errorf("a certificate in it is damaged: %w", err)
		case cert.IsCA:
			c.trust = append(c.trust, cert)
		default: // the last, so that a renewal can be appended
			c.Certificate = cert
		}
	}
	return nil
}

// TLS accepts only a certificate for serving as MasterName, which the fleet's authority gives to no minion or operator.
func (c *Credential) TLS() *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, ServerName: MasterName, RootCAs: Pool(c.trust...),
		Certificates: []tls.Certificate{{Certificate: [][]byte{c.Certificate.Raw}, PrivateKey: c.key, Leaf: c.Certificate}},
	}
}
