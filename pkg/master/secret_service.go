package master

import (
	"context"
	"errors"

	"filippo.io/age"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// pillarKey names the master's own identities. They lie in the database, so that a backup carries them.
const pillarKey = "pillar"

// openIdentities gives all that decrypt pillar, and the public key of the master's own, which it makes at its first start.
func openIdentities(s *store.Store, files []string) (identities []age.Identity, recipient string, _ error) {
	record := new(hakubev1.KeyListRecord)
	err := store.GetOrMake(s, store.Keys, pillarKey, record, func() (*hakubev1.KeyListRecord, error) {
		identity, err := age.GenerateX25519Identity()
		if err != nil {
			return nil, err
		}
		return &hakubev1.KeyListRecord{Keys: [][]byte{[]byte(identity.String())}}, nil
	})
	if err != nil {
		return nil, "", err
	}
	for i, key := range record.GetKeys() {
		identity, err := age.ParseX25519Identity(string(key))
		if err != nil { // which may quote a part of the key
			return nil, "", errors.New("the master's key for pillar is damaged: restore a backup")
		}
		if identities = append(identities, identity); i == 0 {
			recipient = identity.Recipient().String()
		}
	}
	for _, file := range files {
		more, err := pillar.ReadIdentities(file)
		if err != nil {
			return nil, "", refusal.BadInput("--age-identity: %w", err)
		}
		identities = append(identities, more...)
	}
	return identities, recipient, nil
}

type secretService struct {
	hakubev1.UnimplementedSecretServiceServer
	recipient string
}

func (s secretService) Recipient(context.Context, *hakubev1.RecipientRequest) (*hakubev1.RecipientResponse, error) {
	return &hakubev1.RecipientResponse{Recipient: s.recipient}, nil
}
