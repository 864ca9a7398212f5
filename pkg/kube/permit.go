package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/kube/internal/gate"
)

const (
	// permitWait is how long the others have to become healthy.
	permitWait = time.Minute
	// downFor is how long a service must itself say that it is unwell to count as down.
	downFor = 15 * time.Second
	// maxHold frees the turn of a minion that never gives it back. That is safe,
	// since the next in turn needs this one's service to be healthy.
	maxHold = 6 * time.Minute
	// settleAfterStart lets a restart that the last master process permitted show in the probes.
	settleAfterStart = 2 * time.Second
)

// guarded are the services whose restarts need a permit.
var guarded = []component{etcdMember, apiServer}

// Permit lets one node at a time restart a service, and only while the gate can
// spare that service, or it is down on this node anyway.
func (k *kube) Permit(ctx context.Context, id, service string) (release func(), err error) {
	c, err := componentNamed(guarded, service)
	if err != nil {
		return nil, refusal.BadInput("no such permit: %w", err)
	}
	if now := k.committed(); c.unit == etcdMember.unit && now.cluster.GetEtcd().GetLearner() == id {
		return now.permitLearner(ctx, now.cluster.Node(id))
	} else if !now.cluster.Node(id).HasRole(c.roles...) {
		return nil, refusal.Denied("%s does not run %s for the cluster", id, service)
	}
	select {
	case k.turns[c.unit] <- struct{}{}:
	case <-time.After(2 * maxHold):
		return nil, refusal.NotNow("waited %s for other nodes to finish restarting %s", 2*maxHold, service)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	giveBack, err := k.awaitPermit(ctx, gate.Service(c.unit), id)
	if err != nil {
		<-k.turns[c.unit]
		return nil, refusal.NotNow("%w", err)
	}
	if c.unit == etcdMember.unit {
		k.spareLeadership(ctx, id)
	}
	release = sync.OnceFunc(func() {
		giveBack()
		<-k.turns[c.unit]
	})
	time.AfterFunc(maxHold, release)
	return release, nil
}

func (k *kube) awaitPermit(ctx context.Context, service gate.Service, id string) (release func(), err error) {
	lastWell := time.Now()
	err = wait.For(ctx, fmt.Sprintf("every other %s to be healthy", service), permitWait, nil, func(ctx context.Context) (err error) {
		release, err = k.gate.Permit(ctx, service, id, func(own error) bool {
			if !admitsFault(own) {
				lastWell = time.Now()
			}
			return time.Since(lastWell) > downFor
		})
		return err
	})
	return release, err
}

// admitsFault tells an answer that shows a service to be of no use from silence, or a fault
// on the way to it, which leave open whether the cluster depends on it. gRPC keeps only texts.
func admitsFault(health error) bool {
	return health != nil && slices.ContainsFunc([]string{"/readyz answers", "no leader", "alarm:", "certificate has expired"},
		func(sign string) bool { return strings.Contains(health.Error(), sign) })
}

// spareLeadership needs etcd's turn. Each move may cost the writes in flight, and a member that
// stops might pick the very heir that restarts next; so it goes to the one that restarted last.
func (k *kube) spareLeadership(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(ctx, 3*probeTimeout)
	defer cancel()
	_ = k.committed().handOver(ctx, id, []string{k.lastRestarted}) // failing that, etcd hands over as it stops
	k.lastRestarted = id
}

// probeGuarded implements gate.Probe.
func (k *kube) probeGuarded(ctx context.Context, service gate.Service) gate.Health {
	time.Sleep(time.Until(k.started.Add(settleAfterStart)))
	r, c := k.committed(), map[gate.Service]component{gate.Etcd: etcdMember, gate.APIServer: apiServer, gate.Balancer: balancer}[service]
	nodes, health := r.cluster.WithRole(c.roles...), gate.Health{}
	for i, err := range r.probeAll(ctx, c, nodes) {
		// Only the text of the minion's own error crosses the tunnel.
		if err != nil && strings.HasSuffix(err.Error(), syscall.ECONNREFUSED.Error()) {
			err = gate.ErrStopped
		}
		health[nodes[i].GetId()] = err
	}
	return health
}
