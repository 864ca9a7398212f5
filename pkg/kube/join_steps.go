package kube

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// The roles that hold for one join alone.
const (
	joiner = "joining"
	// joinersPeer is any other node in service.
	joinersPeer = "joining-peer"
	// joinersControlPlane is a master or etcd member in service, if a master is joining.
	joinersControlPlane = "joining-control-plane"
)

// markJoiners comes between the plan and its commit, since it tells them apart.
func (k *kube) markJoiners(ctx context.Context, s *orchestrate.Step, _ *struct{}) (string, error) {
	if err := unbuilt(s); err != nil {
		return "", err
	}
	planned := s.View.Cluster
	committed, _ := k.Library.Cluster()
	unfinished, err := k.unfinished(ctx, committed, k.inService(committed))
	if err != nil {
		return "", err
	}
	marks, newMaster := map[string][]string{}, false
	for _, id := range k.inService(planned) {
		node := planned.Node(id)
		if slices.Contains(unfinished, id) || !slices.Equal(node.GetRoles(), committed.Node(id).GetRoles()) {
			marks[joiner], newMaster = append(marks[joiner], id), newMaster || node.HasRole(plan.Master)
		} else {
			marks[joinersPeer] = append(marks[joinersPeer], id)
		}
	}
	if len(marks[joiner]) == 0 {
		return "", errors.New("no machine can join: the plan above says why")
	}
	if newMaster {
		marks[joinersControlPlane] = slices.DeleteFunc(slices.Clone(marks[joinersPeer]), func(id string) bool { return !planned.Node(id).HasRole(plan.Master, plan.Etcd) })
	}
	return strings.Join(marks[joiner], ", "), s.Mark(marks)
}

func (k *kube) awaitJoiners(ctx context.Context, s *orchestrate.Step, args *deadlineArgs) (string, error) {
	if err := waitable(s); err != nil {
		return "", err
	}
	w := nodeWait{step: s, what: "the new nodes", unit: "kubelet"}
	for _, m := range s.View.Members {
		if slices.Contains(m.Roles, joiner) {
			w.waiting = append(w.waiting, s.View.Cluster.Node(m.ID))
		}
	}
	joiners := plan.IDs(w.waiting)
	err := k.withAPI(func(client *api.Client) error {
		w.check = func(ctx context.Context, nodes []*hakubev1.ClusterNode) []error {
			reasons := nodeReadiness(ctx, client, nodes)
			for i, node := range nodes {
				if reasons[i] == nil {
					_, reasons[i] = k.committed().firstUnwell(ctx, node)
				}
			}
			return reasons
		}
		return w.run(ctx, args.Timeout)
	})
	if err != nil {
		return "", err
	}
	return countNodes(len(joiners)), closeJoin(s, slices.DeleteFunc(slices.Clone(joiners), s.Absent))
}

// closeJoin records that nodes are healthy in their new roles, so that no join takes them up again.
func closeJoin(s *orchestrate.Step, ids []string) error {
	cluster := s.View.Cluster
	if !slices.ContainsFunc(ids, func(id string) bool { return cluster.Node(id).GetJoining() }) {
		return nil
	}
	if err := setPlan(s, plan.Joined(cluster, ids), cluster); err != nil {
		return err
	}
	return commit(s)
}
