package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/react"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// peerStates is the SLS of all that a node derives from its peers' entries in the map.
const peerStates = "hakube.peers"

func (k *kube) joining() feature {
	k.drift.found = map[string]*hakubev1.Drift{}
	duties := &joinDuties{kube: k}
	return feature{
		steps: []orchestrate.StepType{
			orchestrate.Define("kube.mark_joiners", "Gives later steps the roles joining, joining-peer and joining-control-plane.", k.markJoiners),
			orchestrate.Define("kube.await_joiners", "Waits until the nodes that are joining are healthy.", k.awaitJoiners),
		},
		duties: []react.Duty{
			{Orchestration: "join", Due: duties.joinDue, Pause: time.Minute},
			{Orchestration: "catch-up", Due: duties.catchUpDue, Pause: time.Minute},
			{Orchestration: "catch-up-api", Due: k.missedAPIUpdatesDue, Pause: time.Minute},
		},
		chores: []react.Chore{{Name: "the check for drift", Do: k.checkDriftWhenDue}},
	}
}

// followers remembers, by node, the digest of the last map that it was seen to follow.
// After a restart of the master each node is simply asked again.
type followers struct{ sync.Map }

func (f *followers) follows(id, mapDigest string) bool {
	seen, _ := f.Load(id)
	return seen == mapDigest
}

// unconfirmed gives the nodes in service that have not been seen to follow the view's map.
func (k *kube) unconfirmed(v *view.View) []string {
	return slices.DeleteFunc(k.inService(v.Cluster), func(id string) bool { return k.followers.follows(id, v.MapDigest) })
}

// newcomers are connected, and have a role that an automatic run would add.
func (k *kube) newcomers(v *view.View) (ids []string) {
	for _, m := range v.Members {
		if len(plan.Joining(v.Cluster, m.ID, m.Given)) > 0 && k.connected(m.ID) && !k.keptFromJoining(m.ID) {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// keptFromJoining tells a node that is out of service, or that may still run what a restore replaced.
func (k *kube) keptFromJoining(id string) bool {
	restore, err := k.lastRestore()
	return err != nil || k.Locks.Slot(id) != nil || slices.Contains(k.returned(restore), id)
}

// leftByOperator gives the operator's last run if it stopped midway on this map. What it left is for the operator.
func (k *kube) leftByOperator(v *view.View) *hakubev1.Run {
	last, _ := k.Runs().LastOrdered()
	if last.GetStatus() == hakubev1.Status_STATUS_SUCCEEDED || last.GetBadInput() || last.GetFinalMapDigest() != v.MapDigest {
		return nil
	}
	return last
}

// unfinished gives those of ids that the map shows as joining, or whose kubelet has never
// reported. It fails unless the API answers.
func (k *kube) unfinished(ctx context.Context, cluster *hakubev1.ClusterMap, ids []string) (found []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, 4*probeTimeout)
	defer cancel()
	err := k.withAPI(func(client *api.Client) error {
		live, err := client.Nodes(ctx)
		if err != nil {
			return plainError(err)
		}
		found = slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
			node := cluster.Node(id)
			reported := live[node.GetName()] != nil && live[node.GetName()].Status.NodeInfo.KubeletVersion != ""
			return !node.GetJoining() && (reported || !node.HasRole(plan.Master, plan.Worker))
		})
		return nil
	})
	return found, err
}

// joinDuties are asked one after the other, and share one listing of the Nodes.
type joinDuties struct {
	*kube
	// handed is what joinDue has just found, for catchUpDue to take once.
	handed *joinLook
}

type joinLook struct {
	mapDigest       string
	ids, unfinished []string
	err             error
}

func (k *joinDuties) look(ctx context.Context, v *view.View, ids []string, last *joinLook) *joinLook {
	if last != nil && last.mapDigest == v.MapDigest && slices.Equal(last.ids, ids) {
		return last
	}
	unfinished, err := k.unfinished(ctx, v.Cluster, ids)
	return &joinLook{v.MapDigest, ids, unfinished, err}
}

func (k *joinDuties) joinDue(ctx context.Context) (*react.Work, error) {
	k.handed = nil
	applied, built, err := k.appliedCluster()
	if !built || !applied.Cluster.AutoJoin {
		return nil, err
	}
	v := k.Library.LastApplied()
	newcomers, unconfirmed := k.newcomers(v), k.unconfirmed(v)
	if len(newcomers)+len(unconfirmed) == 0 {
		return nil, nil
	}
	if k.handed = k.look(ctx, v, unconfirmed, nil); k.handed.err != nil {
		return nil, k.handed.err
	}
	unfinished := slices.Clone(k.handed.unfinished)
	if last := k.leftByOperator(v); last != nil {
		unfinished = slices.DeleteFunc(unfinished, func(id string) bool { return !slices.Contains(last.GetAbsent(), id) })
	}
	if ids := slices.Concat(newcomers, unfinished); len(ids) > 0 {
		return &react.Work{Items: ids}, nil
	}
	return nil, nil
}

// catchUpDue compares each node with the map once, be it after a change or on its return.
func (k *joinDuties) catchUpDue(ctx context.Context) (*react.Work, error) {
	v, handed := k.Library.LastApplied(), k.handed
	k.handed = nil
	ids := k.unconfirmed(v)
	if len(ids) == 0 || !plan.Built(v.Cluster) {
		return nil, nil
	}
	// With the API down it goes on, since stale back ends may be the reason; unless a failed build or reset is.
	seen := k.look(ctx, v, ids, handed)
	if seen.err != nil && k.leftByOperator(v) != nil {
		return nil, nil
	}
	var mu sync.Mutex
	var behind []string
	problems := forEach(ids, comparesAtOnce, func(id string) error {
		if slices.Contains(seen.unfinished, id) || k.Runs().Busy() {
			return nil
		}
		differing, err := k.compare(ctx, v, id, peerStates)
		if err != nil {
			return fmt.Errorf("%s: %w", id, err)
		} else if len(differing) == 0 {
			k.followers.Store(id, v.MapDigest)
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		behind = append(behind, id)
		return nil
	})
	if len(behind) == 0 {
		return nil, errors.Join(problems...)
	}
	slices.Sort(behind)
	pillar, err := json.Marshal(struct {
		Target []string `json:"target"`
	}{behind})
	return &react.Work{Items: behind, Pillar: string(pillar)}, err
}
