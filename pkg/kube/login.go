package kube

import (
	"context"
	"slices"
	"time"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/kube/certs"
	"github.com/hakube/hakube/pkg/kube/internal/dex"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/react"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (k *kube) login() feature {
	return feature{
		steps: []orchestrate.StepType{
			orchestrate.Define("kube.deploy_dex", "Runs dex, or takes it away, as dex:enabled says.", k.deployDex),
			orchestrate.Define("kube.renew_dex", "Gives dex a new certificate if one is due. It goes by the files last applied.", k.renewDex),
		},
		duties: []react.Duty{{Orchestration: "renew-dex", Due: k.dexDue, Pause: 30 * time.Second}},
		register: func(server grpc.ServiceRegistrar) {
			hakubev1.RegisterLoginServiceServer(server, loginService{kube: k})
		},
	}
}

type loginService struct {
	hakubev1.UnimplementedLoginServiceServer
	*kube
}

func (l loginService) DescribeLogin(ctx context.Context, _ *hakubev1.DescribeLoginRequest) (*hakubev1.DescribeLoginResponse, error) {
	rollout, err := l.vault.DexRollout()
	if err != nil {
		return nil, err
	} else if rollout == nil {
		return nil, refusal.NotNow(`dex does not run: set dex:enabled, then "hkmaster orch run kubernetes"`)
	}
	authority, err := l.vault.Authority(certs.Kubernetes)
	if err != nil {
		return nil, err
	}
	return &hakubev1.DescribeLoginResponse{
		Server: l.committed().apiURL(ctx), TrustPem: authority.TrustPEM(),
		Issuer: rollout.GetIssuer(), ClientId: settings.CommandLineClient, Scopes: slices.Clone(dex.Scopes),
	}, nil
}
