// Package cert keeps certificates, trust bundles and shared secrets that come
// from the master. A private key is made here, and never sent anywhere.
package cert

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module gives the cert states, secret.managed and the function cert.inspect.
func Module() state.Module {
	return state.Module{States: []state.Definition{
		state.Define("cert.managed", "Keep a key, and a current certificate for it that the master signs.", managed),
		state.Define("cert.trust", "Keep the bundle of the authorities that sign a profile's certificates.", trust),
		state.Define("cert.revoked", "Keep the list, in DER, of the certificates that a profile's authority has revoked.", revoked),
		state.Define("secret.managed", "Keep a file that the master gives only to entitled roles.", secret),
	}, Functions: []state.Function{
		state.Query("cert.inspect", "Give the certificates in a folder's .crt files, and the services whose restarts are pending.", inspect),
	}}
}

const (
	public  schema.Mode = 0o644
	private schema.Mode = 0o600
	folder  schema.Mode = 0o755
)

func file(path string, content []byte, mode schema.Mode, user string) hostfile.File {
	return hostfile.File{Path: path, Content: content, Mode: &mode, User: user, MakeDirs: true, DirMode: new(folder), Secret: true}
}

// withoutAsking gives the outcome if the master cannot or must not be asked, and
// else nothing. A test run does not ask for a file that does not exist yet,
// since the master would make keys for a cluster that may never be built.
func withoutAsking(env *state.Env, path string) (*state.Plan, error) {
	if env.Master == nil {
		return nil, errors.New("this needs the master, and there is none under --local")
	}
	if _, err := os.Stat(path); !env.Test || !errors.Is(err, fs.ErrNotExist) || !filepath.IsAbs(path) {
		return nil, hostfile.Absolute(path)
	}
	return &state.Plan{
		Comment: "get " + path + " from the master", Changes: value.DictOf("diff", "New file"),
		Apply: func(context.Context) error { return errors.New("a test run's plan cannot be applied") },
	}, nil
}

type trustArgs struct {
	Name    string `arg:"name,required" doc:"The file."`
	Profile string `arg:"profile,required" doc:"A certificate profile to which this minion is entitled."`
}

func trust(ctx context.Context, env *state.Env, args *trustArgs) (*state.Plan, error) {
	if plan, err := withoutAsking(env, args.Name); plan != nil || err != nil {
		return plan, err
	}
	described, err := env.Master.Certificate(ctx, args.Profile, nil)
	if err != nil {
		return nil, err
	}
	bundle, err := pki.ParseCertificates(described.GetTrustPem())
	if err != nil {
		return nil, fmt.Errorf("the master's bundle: %w", err)
	}
	// The master puts the signer first. In a fixed order, a change of signer restarts nothing.
	slices.SortFunc(bundle, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	return hostfile.Plan(env, file(args.Name, pki.EncodeCertificates(bundle...), public, ""))
}

type secretArgs struct {
	Name   string `arg:"name,required" doc:"The file. Only its owner can read it, and no diff shows it."`
	Secret string `arg:"secret,required" doc:"The secret's name on the master."`
}

func secret(ctx context.Context, env *state.Env, args *secretArgs) (*state.Plan, error) {
	if plan, err := withoutAsking(env, args.Name); plan != nil || err != nil {
		return plan, err
	}
	content, err := env.Master.Secret(ctx, args.Secret)
	if err != nil {
		return nil, err
	}
	return hostfile.Plan(env, file(args.Name, content, private, ""))
}
