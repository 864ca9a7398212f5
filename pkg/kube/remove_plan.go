package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hakube/hakube/pkg/artifact"
	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/internal/drain"
	"github.com/hakube/hakube/pkg/kube/internal/gate"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type removalArgs struct {
	Node  string `arg:"node,required" doc:"the minion's id"`
	Force bool   `arg:"force" doc:"go on although the machine is dead, or cannot be drained or cleaned"`
	deadlineArgs
}

// planRemoval touches no machine.
func (k *kube) planRemoval(ctx context.Context, s *orchestrate.Step, args *removalArgs) (string, error) {
	now := k.committed()
	cluster, faults := settings.Decode(s.Renderer().Pillar)
	in := plan.Leaving{Settings: cluster, Previous: now.cluster, Target: args.Node}
	for _, node := range now.cluster.GetNodes() {
		id := node.GetId()
		minion, _, _ := k.Fleet.Describe(id)
		member, _ := s.View.Member(id)
		m := plan.Machine{ID: id, Roles: member.Given, Key: minion.GetKeyFingerprint(), Away: k.Locks.Slot(id) != nil}
		if !minion.GetConnected() {
			m.Silence = "it is not connected"
		}
		in.Machines = append(in.Machines, m)
	}
	if plan.Built(now.cluster) && (now.cluster.Node(args.Node).HasRole(plan.Etcd) || now.cluster.GetEtcd().GetLearner() == args.Node) {
		in.Live, _ = now.liveMembers(ctx, args.Node) // the plan says what it means to have none
	}
	p := plan.Remove(in)
	problems := slices.Concat(asProblems(faults), p.Problems, k.checkRestored(ctx, p.Map, false))
	if len(problems) == 0 {
		problems = k.obstaclesToRemoval(ctx, s, args)
	}
	if len(problems) == 0 {
		problems = k.gatherEtcd(ctx, p.Map, cluster, !s.Test())
	}
	if len(problems) > 0 {
		return "", listProblems("nothing was changed", problems)
	}
	s.Report(p.DescribeRemoval(args.Node))
	return args.Node, setPlan(s, p.Map, now.cluster)
}

// obstaclesToRemoval are those that lie in the state of the nodes.
func (k *kube) obstaclesToRemoval(ctx context.Context, s *orchestrate.Step, args *removalArgs) (problems []plan.Problem) {
	now, id := k.committed(), args.Node
	node, force := now.cluster.Node(id), "hkmaster node remove "+id+" --force"
	refuse := func(err error, remedy string) {
		if err != nil {
			problems = append(problems, plan.Problem{Subject: id, Text: err.Error(), Remedy: remedy, Input: true})
		}
	}
	if node.HasRole(plan.Master) {
		others := slices.DeleteFunc(now.cluster.WithRole(plan.Master), func(other *hakubev1.ClusterNode) bool { return other == node })
		if health := now.probeAll(ctx, apiServer, others); !slices.Contains(health, nil) {
			refuse(fmt.Errorf("no other master's API server is ready (%s: %w)", others[0].GetId(), health[0]), "mend that first")
		}
	}
	if args.Force || len(problems) > 0 {
		return problems
	}
	if !k.connected(id) {
		refuse(errors.New("is not connected, so it can be neither drained nor cleaned"), "start hkminion there; or, if the machine is gone for good: "+force)
		return problems
	}
	refuse(cmp.Or(gate.Room(now.cluster, k.Locks.Holders(), id, "", len(now.cluster.GetNodes())), k.gate.Spare(ctx, now.cluster, id)), "mend that first")
	own, err := settingsOf(s.View, id)
	if refuse(err, "mend it"); err != nil || !node.HasRole(plan.Master, plan.Worker) {
		return problems
	}
	err = k.withAPI(func(client *api.Client) error { return drain.On(client, node.GetName()).Check(ctx, drainRulesOf(own)) })
	if drain.Refused(err) {
		refuse(err, "move those pods, or see update:drain in the pillar; or "+force)
	}
	return problems
}

func drainRulesOf(own settings.Settings) drain.Rules {
	return nodeSettings{of: map[string]settings.Settings{"": own}}.drainRules("")
}

// gatherEtcd adds to the map the etcd programs that it lacks for a new member's architecture.
func (k *kube) gatherEtcd(ctx context.Context, next *hakubev1.ClusterMap, s settings.Settings, fetch bool) []plan.Problem {
	var members []*hakubev1.ClusterNode
	for _, node := range next.WithRole(plan.Etcd) {
		members = append(members, &hakubev1.ClusterNode{Roles: []string{plan.Etcd}, Arch: node.GetArch(), Versions: node.GetVersions()})
	}
	lacking := slices.DeleteFunc(plan.Artifacts(members, settings.Settings{}), func(ref artifact.Ref) bool { return listsArtifact(next, ref) })
	if len(lacking) == 0 {
		return nil
	}
	more, problems := k.gather(ctx, lacking, s, fetch)
	next.Artifacts = append(next.Artifacts, more...)
	return problems
}
