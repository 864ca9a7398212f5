package cert

import (
	"context"
	"crypto/ecdsa"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type managedArgs struct {
	Name      string `arg:"name,required" doc:"The path without its ending: NAME.crt and NAME.key are kept."`
	Profile   string `arg:"profile,required" doc:"What the certificate is for. The master decides its names from that."`
	User      string `arg:"user" doc:"Who may read the key; by default the minion's own user."`
	Revocable bool   `arg:"revocable" doc:"Its authority keeps a revocation list. A certificate on that is issued again."`
}

// managed keeps the key when it renews, so that the two files match at every moment.
func managed(ctx context.Context, env *state.Env, args *managedArgs) (*state.Plan, error) {
	if plan, err := withoutAsking(env, args.Name+".crt"); plan != nil || err != nil {
		return plan, err
	}
	keyText, keyErr := readIfThere(args.Name + ".key")
	certText, certErr := readIfThere(args.Name + ".crt")
	if err := errors.Join(keyErr, certErr); err != nil {
		return nil, err
	}
	key, _ := pki.ParseKey(keyText) // one that is missing or damaged is made anew
	reason := "there is none"
	if certs, err := pki.ParseCertificates(certText); err == nil {
		described, err := env.Master.Certificate(ctx, args.Profile, nil)
		if err != nil {
			return nil, err
		}
		reason = staleness(certs[0], key, described, time.Now())
		if reason == "" && args.Revocable {
			if void, err := isRevoked(ctx, env, args.Profile, certs[0]); err != nil {
				return nil, err
			} else if void {
				reason = "it is revoked"
			}
		}
	}
	if reason == "" {
		return keepModes(env, args, keyText, certText)
	}
	return &state.Plan{
		Comment: "issue " + args.Name + ".crt", Changes: value.DictOf("issued", true, "reason", reason),
		Apply: func(ctx context.Context) error { return issue(ctx, env, args, key) },
	}, nil
}

// keepModes mends who may read a pair that is otherwise current.
func keepModes(env *state.Env, args *managedArgs, keyText, certText []byte) (*state.Plan, error) {
	key, keyErr := hostfile.Plan(env, file(args.Name+".key", keyText, private, args.User))
	cert, certErr := hostfile.Plan(env, file(args.Name+".crt", certText, public, ""))
	switch err := errors.Join(keyErr, certErr); {
	case err != nil:
		return nil, err
	case key.Apply == nil:
		return cert, nil
	case cert.Apply == nil:
		return key, nil
	}
	return &state.Plan{
		Comment: key.Comment + "; " + cert.Comment, Changes: value.DictOf("key", key.Changes, "certificate", cert.Changes),
		Apply: func(ctx context.Context) error { return errors.Join(key.Apply(ctx), cert.Apply(ctx)) },
	}, nil
}

func readIfThere(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return text, err
}

// staleness says why a certificate must be issued again, or "".
func staleness(cert *x509.Certificate, key *ecdsa.PrivateKey, wanted *hakubev1.CertificateResponse, now time.Time) string {
	if key == nil || !key.PublicKey.Equal(cert.PublicKey) {
		return "its key is gone"
	}
	if pki.DueForRenewal(cert, now) {
		return "two thirds of its life have passed"
	}
	if lifetime := wanted.GetSpec().GetLifetime(); lifetime != nil && pki.TermOf(cert).Exceeds(lifetime.AsDuration()) {
		return "it lasts longer than certificates:lifetime"
	}
	// The first of the bundle is the one that signs now.
	if trusted, err := pki.ParseCertificates(wanted.GetTrustPem()); err != nil || cert.CheckSignatureFrom(trusted[0]) != nil {
		return "the master's authority does not vouch for it"
	}
	return pki.Difference(cert, wanted.GetSpec())
}

// issue writes nothing until the master has signed.
func issue(ctx context.Context, env *state.Env, args *managedArgs, key *ecdsa.PrivateKey) (err error) {
	if key == nil {
		if key, err = pki.NewKey(); err != nil {
			return err
		}
	}
	request, err := pki.NewRequest(key)
	if err != nil {
		return err
	}
	signed, err := env.Master.Certificate(ctx, args.Profile, request)
	if err != nil {
		return err
	}
	if certs, err := pki.ParseCertificates(signed.GetCertificatePem()); err != nil || !key.PublicKey.Equal(certs[0].PublicKey) {
		return errors.New("the master's answer holds no certificate for this key")
	}
	keyText, err := pki.EncodeKey(key)
	if err != nil {
		return err
	}
	// The folder is not the key's user's, who could then replace its other files.
	if err := hostfile.MakeDirs(filepath.Dir(args.Name), hostfile.Attributes{Mode: new(folder)}); err != nil {
		return err
	}
	if err := hostfile.Write(file(args.Name+".key", keyText, private, args.User)); err != nil {
		return err
	}
	return hostfile.Write(file(args.Name+".crt", signed.GetCertificatePem(), public, ""))
}
