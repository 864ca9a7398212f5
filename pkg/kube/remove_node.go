package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/value"
)

// cleanStates is the SLS that returns a machine to its state before the cluster.
const cleanStates = "hakube.clean"

// removeNode drops the node from the map last, so that a removal that failed can be run again.
func (k *kube) removeNode(ctx context.Context, s *orchestrate.Step, args *removalArgs) (string, error) {
	if err := waitable(s); err != nil {
		return "", err
	}
	id, summary := args.Node, args.Node+" is cleaned and forgotten"
	if k.committed().cluster.Node(id).HasRole(plan.Roles()...) {
		return "", fmt.Errorf("%s still has a role in the cluster", id)
	}
	if err := k.clean(ctx, s, args); err != nil && (!args.Force || ctx.Err() != nil) {
		return "", fmt.Errorf("%s is out of service, but could not be cleaned: %w\nRun the removal again, with --force to leave the machine as it is", id, err)
	} else if err != nil {
		summary = id + " is forgotten"
		s.Report(fmt.Sprintf("%s was not cleaned: %v\nKeep it off the network, or enrol it with no role and run: hkmaster run %[1]s state.apply %[3]s", id, err, cleanStates))
	}
	// Its rights go before its Node, which a kubelet that still runs would make again.
	if err := k.bindNodes(ctx, s, args.deadlineArgs); err != nil {
		return "", err
	}
	err := k.withAPI(func(client *api.Client) error {
		return persist(ctx, s, "the API to delete the Node", args.Timeout, func(ctx context.Context) error { return client.DeleteNode(ctx, strings.ToLower(id)) })
	})
	if _, enrolled := k.Fleet.Member(id); err == nil && enrolled {
		err = k.Fleet.Delete(id)
	}
	if err == nil {
		err = errors.Join(k.serials.Revoke(id), k.Locks.Forget(id))
	}
	if err != nil {
		return "", err
	}
	if k.Fleet.Listed(id) != nil {
		summary += `; take it out of the inventory, or "minion deploy" will bring it back`
	}
	return summary, errors.Join(k.publish(s, plan.Without(s.View.Cluster, id)), s.Changed(id, "", value.DictOf("removed", true)))
}

func (k *kube) clean(ctx context.Context, s *orchestrate.Step, args *removalArgs) error {
	if args.Force && !k.present(ctx, args.Node) {
		return errors.New("it is not connected")
	}
	s.Waiting("cleaning " + args.Node)
	return s.Apply(ctx, args.Node, orchestrate.Part{Name: "clean", SLS: []string{cleanStates}, Timeout: statesTimeout})
}
