package kube

import (
	"context"

	"github.com/hakube/hakube/pkg/orchestrate"
)

func (k *kube) login() feature {
	return feature{steps: []orchestrate.StepType{
		orchestrate.Define("kube.deploy_dex", "Runs dex, or takes it away, as dex:enabled says.", k.deployDex),
	}}
}

func (k *kube) deployDex(context.Context, *orchestrate.Step, *deadlineArgs) (string, error) {
	return "", nil
}
