package certs

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// secret is a file made from one of the stored key lists.
type secret struct {
	list string
	// roles entitle to it.
	roles  []string
	newKey func() ([]byte, error)
	render func(keys [][]byte) ([]byte, error)
}

var secrets = map[string]secret{
	"service-account-key":   {"service-account", masters, newSigningKey, func(keys [][]byte) ([]byte, error) { return keys[0], nil }},
	"service-account-trust": {"service-account", masters, newSigningKey, publicKeys},
	"encryption-config":     {"encryption", masters, newEncryptionKey, encryptionConfig},
	"vrrp-password":         {"vrrp", []string{plan.Balancer}, newVRRPPassword, vrrpPassword},
}

// Secret gives a file that the nodes of one role share, and that no one else may have.
func (v *Vault) Secret(c *hakubev1.ClusterMap, who Holder, name string) ([]byte, error) {
	s, ok := secrets[name]
	if !ok {
		return nil, refusal.BadInput("there is no secret %.64q", name)
	}
	if err := who.entitled(c, s.roles, "secret", name); err != nil {
		return nil, err
	}
	record := new(hakubev1.KeyListRecord)
	err := store.GetOrMake(v.store, store.Keys, s.list, record, func() (*hakubev1.KeyListRecord, error) {
		key, err := s.newKey()
		return &hakubev1.KeyListRecord{Keys: [][]byte{key}}, err
	})
	if err != nil {
		return nil, err
	}
	if len(record.GetKeys()) == 0 {
		return nil, fmt.Errorf("the key list %s is damaged: it is empty", s.list)
	}
	return s.render(record.GetKeys())
}

func newSigningKey() ([]byte, error) {
	key, err := pki.NewKey()
	if err != nil {
		return nil, err
	}
	return pki.EncodeKey(key)
}

func publicKeys(keys [][]byte) (bundle []byte, _ error) {
	for _, text := range keys {
		key, err := pki.ParseKey(text)
		if err != nil {
			return nil, err
		}
		der, err := x509.MarshalPKIXPublicKey(key.Public())
		if err != nil {
			return nil, err
		}
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})...)
	}
	return bundle, nil
}

func newEncryptionKey() ([]byte, error) {
	key := make([]byte, 32)
	_, err := rand.Read(key)
	return key, err
}

// encryptionConfig names a key by its digest, so that stored secrets find it
// wherever it stands in the list.
func encryptionConfig(keys [][]byte) ([]byte, error) {
	config := []byte(`apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
  - resources: [secrets]
    providers:
      - secretbox:
          keys:
`)
	for _, key := range keys {
		config = fmt.Appendf(config, "            - {name: k%.8s, secret: %q}\n", digest.Of(key), base64.StdEncoding.EncodeToString(key))
	}
	return config, nil
}

// newVRRPPassword gives as many characters as VRRP has room for.
func newVRRPPassword() ([]byte, error) { return []byte(rand.Text()[:8]), nil }

func vrrpPassword(keys [][]byte) ([]byte, error) {
	return fmt.Appendf(nil, "auth_pass %s\n", keys[0]), nil
}
