package kube

import (
	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (k *kube) building() feature {
	return feature{
		steps: []orchestrate.StepType{
			orchestrate.Define("kube.preflight", "Checks the pillar and the machines, gets the artifacts, and shows the plan.", k.preflight),
			orchestrate.Define("kube.commit_plan", "Makes the plan the cluster's, and assigns its roles.", k.commitPlan),
			orchestrate.Define("kube.await_etcd", "Waits until every etcd member is healthy, and records the founding.", k.awaitEtcd),
			orchestrate.Define("kube.await_services", "Waits until services answer on every node that runs them.", k.awaitServices),
			orchestrate.Define("kube.register_nodes", "Gives each Node its labels, taints and pod range.", k.registerNodes),
			orchestrate.Define("kube.apply", "Applies manifests with server-side apply.", k.apply),
			orchestrate.Define("kube.await_nodes", "Waits until every node is Ready and runs its haproxy pod.", k.awaitNodes),
			orchestrate.Define("kube.await_dns", "Waits until the cluster's DNS answers.", k.awaitDNS),
			orchestrate.Define("kube.show_access", "Says how to reach the cluster.", k.showAccess),
		},
		register: func(server grpc.ServiceRegistrar) {
			hakubev1.RegisterClusterServiceServer(server, operatorService{kube: k})
		},
	}
}
