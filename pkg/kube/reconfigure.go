package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type reconfigureArgs struct {
	APIServers bool `arg:"api_servers" doc:"apply kube-apiserver on the masters, and not hakube.peers on every node"`
	deadlineArgs
}

// reconfigure does not fail for a node that is away: catch-up sees to it when it returns.
func (k *kube) reconfigure(ctx context.Context, s *orchestrate.Step, args *reconfigureArgs) (string, error) {
	if err := waitable(s); err != nil {
		return "", err
	}
	if args.APIServers {
		return "", k.applyAPIServers(ctx, s, args.Timeout)
	}
	nodes := s.View.Cluster.WithRole(plan.Roles()...)
	var away, failed []string
	for i, err := range forEach(nodes, atOnce, func(node *hakubev1.ClusterNode) error {
		if !k.serving(node.GetId()) {
			return errAway
		}
		return s.Apply(ctx, node.GetId(), orchestrate.Part{Name: "peers", SLS: []string{peerStates}, Timeout: args.Timeout})
	}) {
		if id := nodes[i].GetId(); err != nil && !k.serving(id) {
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
		summary += "; brought up to date on their return: " + strings.Join(away, ", ")
	}
	return summary, nil
}

var errAway = errors.New("it is away")

func (k *kube) serving(id string) bool { return k.connected(id) && k.Locks.Slot(id) == nil }

// applyAPIServers brings the API servers of the masters in service to the run's plan, one at a time.
func (k *kube) applyAPIServers(ctx context.Context, s *orchestrate.Step, limit time.Duration) error {
	now := k.committed()
	masters := now.cluster.WithRole(plan.Master)
	health := now.probeAll(ctx, apiServer, masters)
	// Those that are down go first, since the others' permits wait for them.
	for _, down := range []bool{true, false} {
		for i, node := range masters {
			id := node.GetId()
			if down != (health[i] != nil) || !k.serving(id) {
				continue
			}
			s.Waiting("updating the API server on " + id)
			if err := s.Apply(ctx, id, orchestrate.Part{Name: apiServer.name, SLS: []string{apiServer.name, "hakube.firewall.untouched"}, Timeout: statesTimeout}); err != nil {
				return fmt.Errorf("%s: %w", id, err)
			}
			w := nodeWait{step: s, what: apiServer.name, unit: apiServer.unit, waiting: []*hakubev1.ClusterNode{node}}
			w.check = func(ctx context.Context, nodes []*hakubev1.ClusterNode) []error {
				return now.probeAll(ctx, apiServer, nodes)
			}
			if err := w.run(ctx, limit); err != nil {
				return err
			}
		}
	}
	return nil
}
