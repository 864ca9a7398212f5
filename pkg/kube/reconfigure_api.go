package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/react"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// missedKey, with a master's id, is a memo: its API server may still name the former members of etcd.
// A comparison could not tell that from an operator's edit, for which nothing may restart by itself.
const missedKey = "missed-api-update/"

func (k *kube) missedAPIUpdate(id string) bool { return k.Store.Has(store.Memos, missedKey+id) }

// applyAPIServers brings the API servers of the masters in service to the run's plan, one at a time, and notes the rest.
func (k *kube) applyAPIServers(ctx context.Context, s *orchestrate.Step, onlyMissed bool, limit time.Duration) (away []string, _ error) {
	now := k.committed()
	masters := now.cluster.WithRole(plan.Master)
	if onlyMissed {
		masters = slices.DeleteFunc(slices.Clone(masters), func(node *hakubev1.ClusterNode) bool { return !k.missedAPIUpdate(node.GetId()) })
	}
	for _, node := range masters {
		k.present(ctx, node.GetId()) // or the probes would find it down
	}
	health := now.probeAll(ctx, apiServer, masters)
	// Those that are down go first, since the others' permits wait for them.
	for _, down := range []bool{true, false} {
		for i, node := range masters {
			id := node.GetId()
			if down != (health[i] != nil) {
				continue
			} else if !k.servingSoon(ctx, id) {
				away = append(away, id)
				continue
			}
			s.Waiting("updating the API server on " + id)
			if err := s.Apply(ctx, id, orchestrate.Part{Name: apiServer.name, SLS: []string{apiServer.name, "hakube.firewall.untouched"}, Timeout: statesTimeout}); err != nil {
				return nil, fmt.Errorf("%s: %w", id, err)
			}
			w := nodeWait{step: s, what: apiServer.name, unit: apiServer.unit, waiting: []*hakubev1.ClusterNode{node}}
			w.check = func(ctx context.Context, nodes []*hakubev1.ClusterNode) []error {
				return now.probeAll(ctx, apiServer, nodes)
			}
			if err := w.run(ctx, limit); err != nil {
				return nil, err
			}
		}
	}
	return away, k.noteMissed(away)
}

// noteMissed replaces the former notes.
func (k *kube) noteMissed(ids []string) error {
	former, err := k.Store.Sizes(store.Memos, missedKey)
	if err != nil {
		return err
	}
	var ops []store.Op
	for key := range former {
		ops = append(ops, store.Delete(store.Memos, key))
	}
	for _, id := range ids {
		ops = append(ops, store.PutBytes(store.Memos, missedKey+id, []byte{1}))
	}
	return k.Store.Write(ops...)
}

// missedAPIUpdatesDue gives the masters that are back.
func (k *kube) missedAPIUpdatesDue(context.Context) (*react.Work, error) {
	v := k.Library.LastApplied()
	var back []string
	for _, node := range v.Cluster.WithRole(plan.Master) {
		if id := node.GetId(); k.missedAPIUpdate(id) && k.serving(id) {
			back = append(back, id)
		}
	}
	if len(back) == 0 || !plan.Built(v.Cluster) || k.leftByOperator(v) != nil {
		return nil, nil
	}
	return &react.Work{Items: back}, nil
}
