package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

var errNoCluster = errors.New(`no cluster has been planned: "hkmaster orch run kubernetes" builds one`)

// runKeys are the keys of --pillar that say what one run is to do.
var runKeys = []string{"update", "target", "force", "maintenance", "confirm", "snapshot"}

func (k *kube) commitPlan(_ context.Context, s *orchestrate.Step, _ *struct{}) (string, error) {
	cluster := s.View.Cluster
	if cluster == nil {
		return "", errNoCluster
	}
	for _, node := range cluster.WithRole(plan.Etcd) {
		if now, _ := k.Fleet.Member(node.GetId()); !slices.Contains(now.Roles, plan.Etcd) {
			if err := s.Changed(node.GetId(), "assign a role", value.DictOf("role", plan.Etcd)); err != nil {
				return "", err
			}
		}
	}
	summary := fmt.Sprintf("map version %d", cluster.GetVersion())
	if s.Test() {
		return summary, nil
	}
	return summary, commit(s)
}

// setPlan numbers a map after previous. Later steps see only the cluster roles that it gives.
func setPlan(s *orchestrate.Step, next, previous *hakubev1.ClusterMap) error {
	return s.SetPlan(versioned(next, previous), plan.Roles()...)
}

// commit gives the role etcd to the members that no operator gave it to, unless
// another machine has since enrolled under a member's id.
func commit(s *orchestrate.Step) error {
	assigned := map[string][]string{}
	for _, node := range s.View.Cluster.WithRole(plan.Etcd) {
		m, _ := s.View.Member(node.GetId())
		if pinned := s.View.Cluster.GetEtcd().GetMinionKeys()[m.ID]; m.Key == pinned && !slices.Contains(m.Given, plan.Etcd) {
			assigned[m.ID] = []string{plan.Etcd}
		}
	}
	return s.CommitPlan(assigned, runKeys...)
}

// unbuilt is the error of a step that needs a cluster when there is none to be
// had: in a test it would run.
func unbuilt(s *orchestrate.Step) error {
	if s.Test() && !plan.Built(s.View.Cluster) {
		return orchestrate.ErrWouldRun
	}
	if s.View.Cluster == nil {
		return errNoCluster
	}
	return nil
}

func (k *kube) showAccess(ctx context.Context, s *orchestrate.Step, _ *struct{}) (string, error) {
	if err := unbuilt(s); err != nil || s.Test() {
		return "", err
	}
	s.Report(fmt.Sprintf("The API is at %s. To use it:\n  (umask 077; hkmaster kubeconfig > admin.kubeconfig)\n  kubectl --kubeconfig admin.kubeconfig get nodes%s",
		s.View.Cluster.GetSettings().GetApiUrl(), k.adviseOnCloud(ctx, s)))
	return "", nil
}
