package cert

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/state"
)

// revoked keeps a list that names the same certificates as the master's, which is signed anew for each caller.
func revoked(ctx context.Context, env *state.Env, args *trustArgs) (*state.Plan, error) {
	if plan, err := withoutAsking(env, args.Name); plan != nil || err != nil {
		return plan, err
	}
	wanted, err := revocations(ctx, env, args.Profile)
	if err != nil {
		return nil, err
	}
	text, err := readIfThere(args.Name)
	if err != nil {
		return nil, err
	}
	held, err := x509.ParseRevocationList(text)
	if err != nil || !slices.EqualFunc(held.RevokedCertificateEntries, wanted.RevokedCertificateEntries, func(a, b x509.RevocationListEntry) bool {
		return a.SerialNumber.Cmp(b.SerialNumber) == 0
	}) {
		text = wanted.Raw
	}
	return hostfile.Plan(env, file(args.Name, text, public, ""))
}

func revocations(ctx context.Context, env *state.Env, profile string) (*x509.RevocationList, error) {
	der, err := env.Master.Secret(ctx, "revoked/"+profile)
	if err != nil {
		return nil, err
	}
	list, err := x509.ParseRevocationList(der)
	if err != nil {
		return nil, fmt.Errorf("the master's revocation list: %w", err)
	}
	return list, nil
}

func isRevoked(ctx context.Context, env *state.Env, profile string, cert *x509.Certificate) (bool, error) {
	list, err := revocations(ctx, env, profile)
	return err == nil && slices.ContainsFunc(list.RevokedCertificateEntries, func(entry x509.RevocationListEntry) bool {
		return entry.SerialNumber.Cmp(cert.SerialNumber) == 0
	}), err
}
