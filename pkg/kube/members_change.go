package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/kube/etcd"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	goalMemo = "goal"
	// statesTimeout bounds a state run that may have programs to fetch.
	statesTimeout = 10 * time.Minute
)

type membersArgs struct {
	Leaving string `arg:"leaving" doc:"the node that is being removed, whose slot is no obstacle"`
	deadlineArgs
}

// reshaping is one change of etcd's membership at work. It keeps nothing but its
// goal: each move follows from what etcd says, so it can be cut short anywhere.
type reshaping struct {
	*kube
	*membersArgs
	step *orchestrate.Step
	goal *hakubev1.ClusterMap
	live []plan.Member
}

// changeMembers commits a map after each move, so that the role etcd is always
// the voters'. It leaves the run with the plan that it found.
func (k *kube) changeMembers(ctx context.Context, s *orchestrate.Step, args *membersArgs) (string, error) {
	r := &reshaping{kube: k, membersArgs: args, step: s, goal: new(hakubev1.ClusterMap)}
	switch known, err := s.Recall(goalMemo, r.goal); {
	case err != nil:
		return "", err
	case known:
	case s.View.Cluster.GetEtcd().GetChange() == nil:
		return "no change", nil
	case s.Test():
		return "as planned above", orchestrate.ErrWouldRun
	default:
		r.goal = s.View.Cluster
		if err := s.Remember(goalMemo, r.goal); err != nil {
			return "", err
		}
	}
	if err := r.moveAll(ctx); err != nil {
		return "", err
	}
	if err := k.publish(s, plan.Settled(r.goal)); err != nil {
		return "", err
	}
	return "voters: " + strings.Join(r.wanted(), ", "), r.retire(ctx)
}

func (r *reshaping) wanted() []string { return r.goal.GetEtcd().GetFounders() }

func (r *reshaping) moveAll(ctx context.Context) error {
	// No member gets a permit to restart while the quorum's size changes.
	select {
	case r.turns[etcdMember.unit] <- struct{}{}:
		defer func() { <-r.turns[etcdMember.unit] }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for {
		var move plan.Move
		err := r.step.Await(ctx, "etcd to be ready for a change", r.Timeout, func(ctx context.Context) (err error) {
			if err = r.look(ctx); err == nil {
				move, err = plan.NextMove(r.live, r.wanted(), r.goal.GetEtcd().GetChange().GetLost())
			}
			return err
		})
		switch {
		case err != nil || move == plan.Move{}:
			return err
		case move.Remove != nil:
			err = r.remove(ctx, *move.Remove)
		default:
			err = r.add(ctx, r.goal.Node(move.Add))
		}
		if err != nil {
			return err
		}
	}
}

// look keeps what it last saw if it fails.
func (r *reshaping) look(ctx context.Context) error {
	live, err := r.committed().liveMembers(ctx, r.Leaving)
	if err == nil {
		r.live = live
	}
	return err
}

// record commits the map that is true of live.
func (r *reshaping) record(learner string) error {
	return r.publish(r.step, plan.Interim(r.goal, r.committed().cluster, r.live, learner))
}

// onVoter persists with a call to a healthy voter that is not the member except.
func (r *reshaping) onVoter(ctx context.Context, what string, except uint64, call func(context.Context, etcd.Member) error) error {
	return r.step.Await(ctx, what, r.Timeout, func(ctx context.Context) error {
		if err := r.look(ctx); err != nil {
			return err
		}
		for _, m := range r.live {
			if !m.Learner && (m.Fault == "" || m.Away) && m.ID != except {
				now := r.committed()
				return now.onMember(ctx, now.cluster.Node(m.Node), call)
			}
		}
		return errors.New("no other voter is healthy")
	})
}

func (r *reshaping) remove(ctx context.Context, gone plan.Member) error {
	if !gone.Learner && gone.Fault == "" {
		if err := r.relieve(ctx, gone); err != nil {
			return err
		}
	}
	err := r.onVoter(ctx, "etcd to remove the member at "+gone.Address, gone.ID, func(ctx context.Context, m etcd.Member) error {
		// The others may have failed since the move was chosen.
		listed := slices.ContainsFunc(r.live, func(m plan.Member) bool { return m.ID == gone.ID })
		if _, err := plan.NextMove(r.live, r.wanted(), r.goal.GetEtcd().GetChange().GetLost()); err != nil && listed {
			return err
		}
		return m.Remove(ctx, gone.ID)
	})
	if err != nil {
		return err
	}
	r.live = slices.DeleteFunc(r.live, func(m plan.Member) bool { return m.ID == gone.ID })
	return errors.Join(r.record(""), r.step.Changed(fmt.Sprintf("etcd member %x", gone.ID), "", value.DictOf("removed", cmp.Or(gone.Node, gone.Address))))
}

// relieve takes a healthy member's clients and its leadership away before it goes.
func (r *reshaping) relieve(ctx context.Context, leaver plan.Member) error {
	if err := r.record(""); err != nil {
		return err
	}
	if err := r.propose(r.step, plan.Settled(r.goal)); err != nil {
		return err
	}
	if _, err := r.applyAPIServers(ctx, r.step, false, r.Timeout); err != nil {
		return err
	}
	// A departing master's API server served while the others restarted, and still uses this
	// member. A failure to stop it is left for the cleaning to report.
	if r.Leaving != "" && r.present(ctx, r.Leaving) {
		_ = r.step.Apply(ctx, r.Leaving, orchestrate.Part{Name: "stop", SLS: []string{cleanStates + ".kubernetes"}, Timeout: statesTimeout})
	}
	return r.step.Await(ctx, "etcd to change its leader", r.Timeout, func(ctx context.Context) error {
		return r.committed().handOver(ctx, leaver.Node, r.wanted())
	})
}

// retire takes etcd off the nodes that a quorum no longer lists. One that is
// away is found again by a later plan.
func (r *reshaping) retire(ctx context.Context) error {
	for _, id := range r.goal.GetEtcd().GetChange().GetRetired() {
		if !r.present(ctx, id) {
			continue
		}
		if err := r.step.Apply(ctx, id, orchestrate.Part{Name: "retire", SLS: []string{"etcd.retired"}, Timeout: statesTimeout}); err != nil {
			return fmt.Errorf("%s is no member any more, but etcd could not be taken off it: %w", id, err)
		}
	}
	return nil
}

// propose makes a map the run's plan, and the step's view.
func (k *kube) propose(s *orchestrate.Step, next *hakubev1.ClusterMap) error {
	if err := setPlan(s, next, k.committed().cluster); err != nil {
		return err
	}
	now, err := s.Current()
	if err == nil {
		s.View = now
	}
	return err
}

// publish also makes it the cluster's.
func (k *kube) publish(s *orchestrate.Step, next *hakubev1.ClusterMap) error {
	if err := k.propose(s, next); err != nil {
		return err
	}
	return commit(s)
}
