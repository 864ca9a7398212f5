package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/kube/certs"
	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/internal/dex"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

var errGaveWay = errors.New("gave way to an operator")

// await ends early for an operator, since Kubernetes carries on with a rollout by itself.
func (w *dexWork) await(ctx context.Context, what string, probe func(context.Context) error) error {
	return w.step.Await(ctx, what, w.limit, func(ctx context.Context) error {
		err := probe(ctx)
		if err != nil && w.step.GivesWay() {
			return wait.Final(errGaveWay)
		}
		return plainError(err)
	})
}

func (w *dexWork) awaitNamespace(ctx context.Context) error {
	return w.await(ctx, "the namespace "+dex.Namespace+" to go", func(ctx context.Context) error {
		return w.client.NotEnding(ctx, dexNamespace())
	})
}

// awaitPods fails with the last log lines of a pod that is not ready.
func (w *dexWork) awaitPods(ctx context.Context) error {
	var unready *corev1.Pod
	err := w.await(ctx, "dex's pods", func(ctx context.Context) error {
		lag := w.client.RolledOut(ctx, dex.Namespace, dex.Name)
		if unready = nil; lag == nil {
			return nil
		}
		pods, _ := w.client.Pods(ctx, dex.Namespace, dex.Pods) // they only explain
		for i := range pods {
			if why := api.PodReady(&pods[i]); why != nil && pods[i].DeletionTimestamp == nil {
				unready = &pods[i]
				return fmt.Errorf("%w; %w", plainError(lag), why)
			}
		}
		return lag
	})
	if err != nil && unready != nil && ctx.Err() == nil && !errors.Is(err, errGaveWay) {
		if log := w.client.PodLog(ctx, unready); log != "" {
			err = fmt.Errorf("%w\nthe last log lines of %s:\n%s", err, unready.Name, pillar.NewRedactor(w.renderer.Pillar).Text(log))
		}
	}
	return err
}

// awaitAPIServers returns once each has fetched dex's keys by the internal name, and so takes its tokens.
func (w *dexWork) awaitAPIServers(ctx context.Context, site dex.Site) error {
	r := w.committed()
	var notes []string
	masters := slices.DeleteFunc(r.cluster.WithRole(plan.Master), func(master *hakubev1.ClusterNode) bool {
		own, _ := w.view.Pillar(master.GetId()) // the plan has rendered it
		flag := settings.OverridesLogin(own)
		if flag != "" {
			notes = append(notes, fmt.Sprintf("The API server on %s is not told of dex, since kubernetes:extra_args sets its %s.", master.GetId(), flag))
		}
		return flag != "" || !w.serving(master.GetId())
	})
	w.step.Report(strings.Join(append(notes, "dex is at "+site.Issuer+". To log in with kubelogin:\n  hkmaster kubeconfig --oidc > login.kubeconfig"), "\n"))
	servers := nodeWait{step: w.step, what: "the API servers to fetch dex's keys", unit: apiServer.unit, waiting: masters}
	servers.check = func(ctx context.Context, nodes []*hakubev1.ClusterNode) []error {
		return forEach(nodes, atOnce, func(node *hakubev1.ClusterNode) error {
			config, err := w.vault.ClientTLS(certs.Kubernetes, apiName)
			if err != nil {
				return err
			}
			server, err := api.New(r.dialer(node, apiServer.port), config)
			if err != nil {
				return err
			}
			defer server.Close()
			return site.KnownTo(ctx, server)
		})
	}
	return servers.run(ctx, w.limit)
}
