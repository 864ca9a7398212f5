package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// withAPI gives work a client for as long as it runs.
func (k *kube) withAPI(work func(*api.Client) error) error {
	client, err := k.committed().api()
	if err != nil {
		return err
	}
	defer client.Close()
	return work(client)
}

// present gives the Kubernetes nodes that the run has not set aside.
func present(s *orchestrate.Step) []*hakubev1.ClusterNode {
	return slices.DeleteFunc(s.View.Cluster.WithRole(plan.Master, plan.Worker), func(n *hakubev1.ClusterNode) bool { return s.Absent(n.GetId()) })
}

func (k *kube) awaitNodes(ctx context.Context, s *orchestrate.Step, args *deadlineArgs) (string, error) {
	if err := waitable(s); err != nil {
		return "", err
	}
	err := k.withAPI(func(client *api.Client) error {
		w := nodeWait{step: s, what: "the nodes", unit: "kubelet", waiting: present(s)}
		w.check = func(ctx context.Context, nodes []*hakubev1.ClusterNode) []error {
			return nodeReadiness(ctx, client, nodes)
		}
		return w.run(ctx, args.Timeout)
	})
	return fmt.Sprintf("%d Ready", len(present(s))), err
}

func nodeReadiness(ctx context.Context, client *api.Client, nodes []*hakubev1.ClusterNode) []error {
	live, nodesErr := client.Nodes(ctx)
	pods, podsErr := client.SystemPods(ctx, "app.kubernetes.io/name=hakube-haproxy")
	proxies := map[string]error{}
	for i := range pods {
		proxies[pods[i].Spec.NodeName] = api.PodReady(&pods[i])
	}
	reasons := make([]error, len(nodes))
	for i, node := range nodes {
		if !node.HasRole(plan.Master, plan.Worker) {
			continue
		}
		proxy, listed := proxies[node.GetName()]
		if !listed {
			proxy = errors.New("its haproxy pod is not listed yet")
		}
		reasons[i] = cmp.Or(nodesErr, podsErr, api.NodeReady(live[node.GetName()]), proxy)
	}
	return reasons
}

// awaitDNS ends with a real query, from each master to the DNS Service, which
// also proves kube-proxy and the pod network.
func (k *kube) awaitDNS(ctx context.Context, s *orchestrate.Step, args *deadlineArgs) (string, error) {
	if err := waitable(s); err != nil {
		return "", err
	}
	if err := k.withAPI(func(client *api.Client) error { return awaitPod(ctx, s, client, coreDNS, args) }); err != nil {
		return "", err
	}
	settings := s.View.Cluster.GetSettings()
	query := value.DictOf("name", "kubernetes.default.svc."+settings.GetDnsDomain(), "server", settings.GetDnsServiceAddress(), "timeout", probeTimeout.String())
	w := nodeWait{step: s, what: "an answer from the cluster's DNS", unit: "kube-proxy", waiting: s.View.Cluster.WithRole(plan.Master)}
	w.check = func(ctx context.Context, nodes []*hakubev1.ClusterNode) []error {
		return forEach(nodes, atOnce, func(node *hakubev1.ClusterNode) error {
			result, err := s.Ask(ctx, node.GetId(), "network.resolve", query, inquiryTimeout)
			if err == nil && result.GetOutcome() != hakubev1.Outcome_OUTCOME_SUCCEEDED {
				err = errors.New(result.GetError())
			}
			return err
		})
	}
	return "at " + settings.GetDnsServiceAddress(), w.run(ctx, args.Timeout)
}

// systemApp is a workload of ours in kube-system. image is its key among the map's images.
type systemApp struct{ name, selector, image string }

var coreDNS = systemApp{"CoreDNS", "k8s-app=kube-dns", "coredns"}

// awaitPod waits for one ready pod.
func awaitPod(ctx context.Context, s *orchestrate.Step, client *api.Client, app systemApp, args *deadlineArgs) error {
	var unready *corev1.Pod
	err := s.Await(ctx, app.name, args.Timeout, func(ctx context.Context) error {
		pods, err := client.SystemPods(ctx, app.selector)
		reason := cmp.Or(plainError(err), errors.New("it has no pods yet"))
		// The pods of the last rollout say nothing of the image that is wanted now.
		pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
			return pod.Spec.Containers[0].Image != s.View.Cluster.GetSettings().GetImages()[app.image]
		})
		for i := range pods {
			if unready, reason = &pods[i], api.PodReady(&pods[i]); reason == nil {
				break
			}
		}
		return reason
	})
	if err != nil && unready != nil && ctx.Err() == nil {
		if log := client.PodLog(ctx, unready); log != "" {
			err = fmt.Errorf("%w\nits last log lines:\n%s", err, log)
		}
	}
	return err
}
