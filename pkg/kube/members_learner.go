package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hakube/hakube/pkg/kube/etcd"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// add makes a node a voter, or leaves the membership as it was.
func (r *reshaping) add(ctx context.Context, node *hakubev1.ClusterNode) error {
	id := node.GetId()
	// Only the committed map entitles the node to its certificate.
	if err := r.record(id); err != nil {
		return err
	}
	var learner etcd.Peer
	err := r.onVoter(ctx, "etcd to take "+id+" as a learner", 0, func(ctx context.Context, m etcd.Member) error {
		if err := m.AddLearner(ctx, peerURL(node.GetAddress())); err != nil {
			return err
		}
		peers, err := m.List(ctx)
		if found, listed := etcd.Find(peers, peerURL(node.GetAddress())); listed {
			learner = found
			return nil
		}
		return errors.Join(err, errors.New("it is not listed"))
	})
	// A voter's data is never touched: an earlier attempt's promotion may have gone through late.
	if err == nil && learner.Learner {
		err = r.train(ctx, node, learner.ID)
	}
	if err != nil {
		return r.giveUp(node, err)
	}
	r.live = append(slices.DeleteFunc(r.live, func(m plan.Member) bool { return m.Node == id }), plan.Member{ID: learner.ID, Node: id, Address: node.GetAddress()})
	if err := errors.Join(r.record(""), r.step.Changed(fmt.Sprintf("etcd member %x", learner.ID), "", value.DictOf("added", id))); err != nil {
		return err
	}
	return r.applyFor(ctx, id, "voter", learner.ID, "etcd.founding", "etcd.tools")
}

// train starts the learner on an empty folder, and promotes it once it has caught up.
func (r *reshaping) train(ctx context.Context, node *hakubev1.ClusterNode, memberID uint64) error {
	id := node.GetId()
	r.step.Waiting("starting etcd on " + id)
	for _, voter := range plan.IDs(r.committed().cluster.WithRole(plan.Etcd)) {
		if err := r.applyFor(ctx, voter, "admit", memberID, "hakube.firewall"); err != nil {
			return fmt.Errorf("opening the firewall of %s: %w", voter, err)
		}
	}
	if err := r.applyFor(ctx, id, "vacate", memberID, "etcd.vacated"); err != nil {
		return err
	}
	if err := r.propose(r.step, plan.WithLearner(r.committed().cluster)); err != nil {
		return err
	}
	if err := r.applyFor(ctx, id, "learner", memberID, "etcd"); err != nil {
		return err
	}
	now := r.committed()
	w := nodeWait{step: r.step, what: "the learner to catch up", unit: etcdMember.unit, waiting: []*hakubev1.ClusterNode{node}}
	w.check = func(ctx context.Context, _ []*hakubev1.ClusterNode) []error {
		if _, err := now.probeEtcd(ctx, node); !errors.Is(err, etcd.ErrLearner) {
			return []error{err}
		}
		voter, _, err := now.soundMember(ctx)
		if err == nil {
			err = now.onMember(ctx, voter, func(ctx context.Context, m etcd.Member) error { return m.Promote(ctx, memberID) })
		}
		return []error{err}
	}
	return w.run(ctx, r.Timeout)
}

// giveUp removes a learner again, even if the run was cancelled.
func (r *reshaping) giveUp(node *hakubev1.ClusterNode, cause error) error {
	ctx, id := r.step.Steadfast(), node.GetId()
	var removed uint64
	err := r.onVoter(ctx, "etcd to remove the learner", 0, func(ctx context.Context, m etcd.Member) error {
		i := slices.IndexFunc(r.live, func(m plan.Member) bool { return m.Node == id && m.Learner })
		if i < 0 {
			return nil
		}
		removed = r.live[i].ID
		return m.Remove(ctx, removed)
	})
	if err == nil {
		err = r.record("")
	}
	if err == nil && removed != 0 && r.present(ctx, id) {
		err = r.applyFor(ctx, id, "abandon", removed, "etcd.vacated")
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s did not join etcd: %w\nand what is left of it waits for the next run: %w", id, cause, err)
	case removed != 0:
		return fmt.Errorf("%s did not join etcd, and its learner was removed again: %w", id, cause)
	}
	return fmt.Errorf("adding %s to etcd: %w", id, cause)
}

// applyFor names the part after the member, so that the journal takes no earlier attempt's for it.
func (r *reshaping) applyFor(ctx context.Context, id, part string, memberID uint64, sls ...string) error {
	return r.step.Apply(ctx, id, orchestrate.Part{Name: fmt.Sprintf("%s %x", part, memberID), SLS: sls, Timeout: statesTimeout})
}
