package dex

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
)

// KnownTo gives nil if an API server has fetched dex's keys. It shows the server a token
// whose only fault is its signature, and reads how far the server got with it.
func (s Site) KnownTo(ctx context.Context, server *api.Client) error {
	claims := fmt.Sprintf(`{"iss":%q,"aud":%q,"sub":"hakube-probe","exp":%d}`, s.Issuer, settings.APIClient, time.Now().Add(time.Hour).Unix())
	var parts []string
	for _, part := range []string{`{"alg":"RS256"}`, claims, rand.Text()} {
		parts = append(parts, base64.RawURLEncoding.EncodeToString([]byte(part)))
	}
	refusal, err := server.TokenRefusal(ctx, strings.Join(parts, "."))
	switch {
	case err != nil:
		return err
	case strings.Contains(refusal, "not initialized"):
		return fmt.Errorf("it has not reached %s yet", s.Internal)
	case !strings.Contains(refusal, "oidc:"):
		return fmt.Errorf(`it does not know the issuer %s: "hkmaster orch run kubernetes" tells it`, s.Issuer)
	case strings.Contains(refusal, "fetching keys") || !strings.Contains(refusal, "signature"):
		return errors.New(refusal)
	}
	return nil
}
