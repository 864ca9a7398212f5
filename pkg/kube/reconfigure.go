package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type reconfigureArgs struct {
	APIServers bool `arg:"api_servers" doc:"apply kube-apiserver on the masters, and not hakube.peers on every node"`
	OnlyMissed bool `arg:"only_missed" doc:"with api_servers, only on masters that were away when that was last done"`
	deadlineArgs
}

// reconfigure does not fail for a node that is away: catch-up sees to it when it returns.
func (k *kube) reconfigure(ctx context.Context, s *orchestrate.Step, args *reconfigureArgs) (string, error) {
	if err := waitable(s); err != nil {
		return "", err
	}
	if args.APIServers {
		away, err := k.applyAPIServers(ctx, s, args.OnlyMissed, args.Timeout)
		return onReturn(away), err
	}
	nodes := s.View.Cluster.WithRole(plan.Roles()...)
	var away, failed []string
	for i, err := range forEach(nodes, atOnce, func(node *hakubev1.ClusterNode) error {
		if !k.servingSoon(ctx, node.GetId()) {
			return errAway
		}
		return s.Apply(ctx, node.GetId(), orchestrate.Part{Name: "peers", SLS: []string{peerStates}, Timeout: args.Timeout})
	}) {
		if id := nodes[i].GetId(); err != nil && !k.servingSoon(ctx, id) {
			away = append(away, id)
		} else if err != nil {
			failed = append(failed, id+": "+err.Error())
		}
	}
	if len(failed) > 0 {
		return "", fmt.Errorf("failed on %s, first on %s", countNodes(len(failed)), failed[0])
	}
	summary := countNodes(len(nodes) - len(away))
	if len(away) > 0 {
		summary += "; " + onReturn(away)
	}
	return summary, nil
}

func onReturn(away []string) string {
	if len(away) == 0 {
		return ""
	}
	return "brought up to date on their return: " + strings.Join(away, ", ")
}

var errAway = errors.New("it is away")
