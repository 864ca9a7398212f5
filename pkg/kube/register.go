package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/target"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const controlPlaneMark = "node-role.kubernetes.io/control-plane"

var roleLabels = map[string]string{
	plan.Master: controlPlaneMark,
	plan.Worker: "node-role.kubernetes.io/worker",
	plan.Etcd:   "node-role.kubernetes.io/etcd",
}

func (k *kube) registerNodes(ctx context.Context, s *orchestrate.Step, args *deadlineArgs) (string, error) {
	if err := unbuilt(s); err != nil {
		return "", err
	}
	hasWorkers := len(s.View.Cluster.WithRole(plan.Worker)) > 0
	var todo []api.Marks
	for _, node := range present(s) {
		marks, err := marksOf(s, node, hasWorkers)
		if err != nil {
			return "", fmt.Errorf("the pillar of %s: %w", node.GetId(), err)
		}
		todo = append(todo, marks)
	}
	bound := make(chan error, 1)
	go func() { bound <- k.bindNodes(ctx, s, *args) }()
	err := k.withAPI(func(client *api.Client) error {
		// A Node that its kubelet updates meanwhile is refused, and read again.
		return persist(ctx, s, "the API to take the nodes", args.Timeout, func(ctx context.Context) error {
			return client.MarkAll(ctx, todo, s.Test(), func(node string, changes []string) error {
				return s.Changed("Node "+node, "", value.DictOf("marks", strings.Join(changes, "\n")))
			})
		})
	})
	return fmt.Sprintf("nodes: %d", len(todo)), errors.Join(err, <-bound)
}

// bindNodes gives rights to the credentials of the plan's nodes, and to no others'.
func (k *kube) bindNodes(ctx context.Context, s *orchestrate.Step, args deadlineArgs) error {
	_, err := k.apply(ctx, s, &applyArgs{Manifests: []settings.Manifest{{Path: "node-rights"}}, deadlineArgs: args})
	return err
}

func marksOf(s *orchestrate.Step, node *hakubev1.ClusterNode, hasWorkers bool) (api.Marks, error) {
	marks := api.Marks{Name: node.GetName(), PodCIDR: node.GetPodCidr(), Labels: map[string]string{}}
	pillar, err := s.View.Pillar(node.GetId())
	if err != nil {
		return marks, err
	}
	own, problems := settings.Decode(pillar)
	marks.Cloud = own.CloudProvider != ""
	member, _ := s.View.Member(node.GetId())
	who := target.Subject{ID: member.ID, Grains: member.Grains(), Pillar: pillar}
	for _, role := range node.GetRoles() {
		if label, has := roleLabels[role]; has {
			marks.Labels[label] = ""
		}
	}
	maps.Copy(marks.Labels, own.Kubernetes.Labels.For(who))
	if marks.Taints = own.Kubernetes.Taints.For(who); plan.Tainted(node, hasWorkers) {
		marks.Taints = append(marks.Taints, corev1.Taint{Key: controlPlaneMark, Effect: corev1.TaintEffectNoSchedule})
	}
	return marks, problems.Err()
}
