package kube

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/types/known/timestamppb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/internal/drain"
	"github.com/hakube/hakube/pkg/kube/internal/roll"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const removalReason = "removal"

// withdrawNode ends with the point of no return: the minion loses its roles, so that
// nothing joins it again, and the map keeps for it no more than its vote in etcd.
func (k *kube) withdrawNode(ctx context.Context, s *orchestrate.Step, args *removalArgs) (string, error) {
	if err := waitable(s); err != nil {
		return "", err
	}
	before, goal := k.committed().cluster, new(hakubev1.ClusterMap)
	emptied, err := s.Recall(goalMemo, goal)
	if err == nil && !emptied {
		// Until it is empty, the node is what the committed map says, and not what the plan does.
		asItIs, empty := *s.View, k.drainLeaver
		goal, asItIs.Cluster = s.View.Cluster, before
		s.View = &asItIs
		if args.Force {
			empty = k.cordonLeaver
		}
		if err = empty(ctx, s, args); err == nil {
			err = s.Remember(goalMemo, goal)
		}
	}
	if err != nil {
		return "", err
	}
	if member, enrolled := k.Fleet.Member(args.Node); enrolled {
		for _, role := range plan.ClusterRoles(member.Given) {
			if _, err := k.Fleet.ChangeRole([]string{args.Node}, role, true); err != nil {
				return "", err
			}
		}
	}
	var voters []plan.Member
	for _, node := range before.WithRole(plan.Etcd) {
		voters = append(voters, plan.Member{Node: node.GetId(), Address: node.GetAddress()})
	}
	if s.View, err = s.Current(); err != nil {
		return "", err
	}
	if err := k.publish(s, plan.Interim(goal, before, voters, "")); err != nil {
		return "", err
	}
	return args.Node, errors.Join(k.propose(s, goal), s.Changed(args.Node, "", value.DictOf("withdrawn", true)))
}

// drainLeaver is the first half of a turn, which puts the node back in service if it fails.
func (k *kube) drainLeaver(ctx context.Context, s *orchestrate.Step, args *removalArgs) error {
	find := func(r *rolling, _ context.Context) error {
		r.found.Turns = []*hakubev1.Turn{{Minion: args.Node, Reasons: []string{removalReason}}}
		return r.settings.faults[args.Node]
	}
	how := &rollingArgs{Target: "*", Drain: true, Timeout: args.Timeout}
	_, err := k.roll(ctx, s, how, find, func(_ *rolling, options *roll.Options) { options.Maintenance = true })
	if err == nil && !k.Locks.Slot(args.Node).GetMaintenance() {
		return fmt.Errorf("the slot of %s was released midway: start the removal again", args.Node)
	}
	return err
}

// cordonLeaver does not ask the gate, which cannot tell a dead machine from one that is cut
// off; the plan has judged quorum. A dead kubelet ends no pod, so they go with the Node.
func (k *kube) cordonLeaver(ctx context.Context, s *orchestrate.Step, args *removalArgs) error {
	if node := s.View.Cluster.Node(args.Node); node.HasRole(plan.Master, plan.Worker) {
		err := k.withAPI(func(client *api.Client) error {
			return persist(ctx, s, "the API to cordon "+args.Node, args.Timeout, func(ctx context.Context) error {
				if err := drain.On(client, node.GetName()).SetCordon(ctx, true); !apierrors.IsNotFound(err) {
					return err
				}
				return nil
			})
		})
		if err != nil {
			return err
		}
	}
	if k.Locks.Slot(args.Node) != nil {
		return nil
	}
	group := readNodeSettings(s.View).terms(args.Node).Group
	return k.Locks.Hold(&hakubev1.Slot{Minion: args.Node, Group: group, Run: s.RunID(), Since: timestamppb.Now(), Reason: removalReason})
}
