package kube

import (
	"context"
	"crypto/x509"
	"errors"
	"time"

	"github.com/hakube/hakube/pkg/kube/certs"
	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/internal/dex"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/react"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// dexDue sees only to a dex that an operator's run has deployed. Beside its certificate it
// follows the masters, since their number places the pods and the first may name the issuer.
func (k *kube) dexDue(context.Context) (*react.Work, error) {
	cluster, _ := k.Library.Cluster()
	if !dex.Enabled(cluster) {
		return nil, nil
	}
	applied, built, appliedErr := k.appliedCluster()
	rollout, rolloutErr := k.vault.DexRollout()
	if err := errors.Join(appliedErr, rolloutErr); err != nil || !built || rollout == nil || !applied.Dex.Enabled {
		return nil, err
	}
	site, siteErr := dex.Locate(applied.Dex, cluster)
	cert, certErr := x509.ParseCertificate(rollout.GetCertificateDer())
	if err := errors.Join(siteErr, certErr); err != nil {
		return nil, err
	}
	why, err := k.vault.DexCertificateFault(cert, site.Names, applied.Certificates.Lifetime, time.Now())
	if site.Issuer != rollout.GetIssuer() || dex.LoneMaster(cluster) != rollout.GetLoneMaster() {
		why = "its issuer or its masters have changed"
	}
	if why == "" {
		return nil, err
	}
	return &react.Work{Items: []string{cert.NotAfter.String() + ": " + why}}, err
}

// renewDex applies no edit, whoever starts it: the API servers would not have been told of it.
func (k *kube) renewDex(ctx context.Context, s *orchestrate.Step, args *deadlineArgs) (string, error) {
	if err := unbuilt(s); err != nil {
		return "", err
	}
	applied := k.Library.LastApplied()
	if !dex.Enabled(applied.Cluster) {
		return "not enabled", nil
	}
	files, err := applied.Files()
	if err != nil {
		return "", err
	}
	renderer, err := files.Renderer()
	if err != nil {
		return "", err
	}
	err = k.withAPI(func(client *api.Client) error {
		_, err := (&dexWork{k, s, client, applied, *renderer, args.Timeout}).deploy(ctx)
		return err
	})
	if errors.Is(err, errGaveWay) {
		return errGaveWay.Error(), nil
	}
	return "", err
}

// rotateDex takes dex through a phase that every node has taken. In trust, kube-root-ca.crt
// must have the new authority already: dex reads that once, to call the API.
func (k *kube) rotateDex(ctx context.Context, s *orchestrate.Step, phase hakubev1.RotationPhase, limit time.Duration) error {
	if !dex.Enabled(s.View.Cluster) || phase == certs.Drop {
		return nil
	}
	authority, err := k.vault.Authority(certs.Kubernetes)
	if err != nil {
		return err
	}
	bundle := authority.Certificates()
	return k.withAPI(func(client *api.Client) error {
		w := &dexWork{k, s, client, s.View, s.Renderer(), limit}
		if phase == certs.Switch {
			_, err := w.deploy(ctx)
			return err
		}
		return w.await(ctx, "dex to restart", func(ctx context.Context) error {
			return client.RestartDeployment(ctx, dex.Namespace, dex.Name, "authority "+pki.Fingerprint(bundle[len(bundle)-1].PublicKey))
		})
	})
}
