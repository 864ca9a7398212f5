package kube

import (
	"context"
	"crypto/x509"
	"errors"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/kube/certs"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/react"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (k *kube) certificates() feature {
	return feature{
		steps: []orchestrate.StepType{
			orchestrate.Define("kube.renew", "Renews the certificates that are due, one node at a time.", k.renew),
			orchestrate.Define("kube.rotate_ca", "Takes every node through one phase of replacing the authorities.", k.rotate),
		},
		duties: []react.Duty{{Orchestration: "renew", Due: k.renewalsDue, Pause: 30 * time.Second}},
		chores: []react.Chore{{Name: "certificate census", Do: (&census{k, map[string]answered{}}).take}},
		register: func(server grpc.ServiceRegistrar) {
			hakubev1.RegisterCertificateServiceServer(server, certificateService{kube: k})
		},
	}
}

func (k *kube) Profile(v *view.View, id, name string) (*pki.Authority, *hakubev1.CertificateSpec, error) {
	member, _ := v.Member(id)
	signer, spec, err := certs.Profile(v.Cluster, certs.Holder{ID: id, Roles: member.Roles}, name)
	if err != nil {
		return nil, nil, err
	}
	authority, authorityErr := k.vault.Authority(signer)
	lifetime, lifetimeErr := k.leafLifetime()
	if err := errors.Join(authorityErr, lifetimeErr); err != nil {
		return nil, nil, err
	}
	spec.Lifetime = durationpb.New(lifetime)
	return authority.Recording(func(cert *x509.Certificate) error {
		if signer == certs.Etcd {
			if err := k.serials.Signed(id, cert); err != nil {
				return err
			}
		}
		return k.vault.Signed(id, name, cert)
	}), spec, nil
}

// leafLifetime is the one last applied. Unlike appliedCluster, it serves a cluster that is still being built.
func (k *kube) leafLifetime() (time.Duration, error) {
	if k.Library.Applied() == nil {
		return pki.LeafLifetime, nil
	}
	shared, err := k.applied.cluster(k.Library)
	return shared.Certificates.Lifetime, err
}

func (k *kube) Secret(id, name string) ([]byte, error) {
	cluster, _ := k.Library.Cluster()
	member, _ := k.Fleet.Member(id)
	who := certs.Holder{ID: id, Roles: member.Roles}
	if profile, isList := strings.CutPrefix(name, "revoked/"); isList {
		return k.revocationList(cluster, who, profile)
	}
	return k.vault.Secret(cluster, who, name)
}

// revocationList is that of the authority that signs a profile. Only etcd reads one.
func (k *kube) revocationList(cluster *hakubev1.ClusterMap, who certs.Holder, profile string) ([]byte, error) {
	signer, _, err := certs.Profile(cluster, who, profile)
	if err != nil {
		return nil, err
	} else if signer != certs.Etcd {
		return nil, refusal.BadInput("the authority of the profile %s revokes nothing", profile)
	}
	authority, authorityErr := k.vault.Authority(signer)
	revoked, revokedErr := k.serials.Revoked()
	if err := errors.Join(authorityErr, revokedErr); err != nil {
		return nil, err
	}
	return authority.RevocationList(revoked)
}

type certificateService struct {
	hakubev1.UnimplementedCertificateServiceServer
	*kube
}

func (c certificateService) ListCertificates(context.Context, *hakubev1.ListCertificatesRequest) (*hakubev1.ListCertificatesResponse, error) {
	lifetime, err := c.leafLifetime()
	if err != nil {
		return nil, err
	}
	cluster, _ := c.Library.Cluster()
	all, listErr := c.vault.Expiries(cluster, c.Fleet.List(), lifetime, time.Now())
	rotation, rotationErr := c.vault.Rotation()
	return &hakubev1.ListCertificatesResponse{Certificates: all, Rotation: rotation}, errors.Join(listErr, rotationErr)
}
