package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/orchestrate"
)

var cloudControllers = map[string]string{
	settings.OpenStack: "openstack-cloud-controller-manager",
	settings.VSphere:   "vsphere-cloud-controller-manager",
	settings.External:  "your provider's cloud-controller-manager",
}

// adviseOnCloud says what is left to do about the provider's controller. No run
// waits for that, since the operator may need the cluster in order to install it.
func (k *kube) adviseOnCloud(ctx context.Context, s *orchestrate.Step) (advice string) {
	cluster, _ := settings.Decode(s.Renderer().Pillar) // preflight has reported any problem
	if cluster.CloudProvider == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, inquiryTimeout)
	defer cancel()
	err := k.withAPI(func(client *api.Client) error {
		nodes, err := client.Nodes(ctx)
		advice = cloudAdvice(cloudControllers[cluster.CloudProvider], nodes)
		return err
	})
	if err != nil {
		return fmt.Sprintf("\nCannot tell whether the cloud's controller has initialised the nodes: %v", plainError(err))
	}
	return advice
}

func cloudAdvice(controller string, nodes map[string]*corev1.Node) (advice string) {
	var waiting, unasked []string
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		if api.AwaitsCloud(nodes[name]) {
			waiting = append(waiting, name)
		} else if nodes[name].Spec.ProviderID == "" {
			unasked = append(unasked, name)
		}
	}
	if len(waiting) > 0 {
		advice += fmt.Sprintf("\nThese nodes take no workloads until the cloud's controller has initialised them: %s\nIf %s is not installed yet, apply its manifests with kubectl, or list them in addons:manifests and run again.",
			strings.Join(waiting, ", "), controller)
	}
	if len(unasked) > 0 {
		advice += fmt.Sprintf("\nThese nodes have no provider id, and the cloud's controller will give them none unless they are tainted. Once %s runs:\n  kubectl taint nodes %s %s",
			controller, strings.Join(unasked, " "), api.CloudTaint.ToString())
	}
	return advice
}
