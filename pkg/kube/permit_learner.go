package kube

import (
	"context"
	"errors"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/kube/etcd"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// permitLearner lets a joining member restart, as it must when its states were cut short
// and are tried again. It takes no turn, which the change of members holds meanwhile.
func (r reach) permitLearner(ctx context.Context, node *hakubev1.ClusterNode) (release func(), err error) {
	return func() {}, awaitNoVote(ctx, func(ctx context.Context) error { return r.probe(ctx, etcdMember, node) })
}

// awaitNoVote believes only the member, since the map learns of a promotion afterwards.
func awaitNoVote(ctx context.Context, health func(context.Context) error) error {
	err := wait.For(ctx, "etcd to say that it is a learner", permitWait, nil, func(ctx context.Context) error {
		err := health(ctx)
		if err == nil {
			return wait.Final(errors.New(`its etcd has been promoted, but the change of members is unfinished: see "hkmaster orch list"`))
		} else if errors.Is(err, etcd.ErrLearner) {
			return nil
		}
		return err
	})
	if err != nil {
		return refusal.NotNow("%w", err)
	}
	return nil
}
