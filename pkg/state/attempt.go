package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os/exec"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/value"
)

// settle attempts a step as often as its retry allows, and clears its triggers once it has reacted.
func (r *run) settle(ctx context.Context, s *step, triggered bool, owed ...trigger) *result {
	outcome := r.attempt(ctx, s, triggered)
	if r.testing() {
		return outcome
	}
	policy, attempts := s.options.Retry, 1
	for attempts < policy.Attempts && (outcome.status == succeeded) != policy.Until &&
		pause(ctx, policy.Interval+rand.N(policy.Splay+1)) {
		earlier := outcome.changes
		outcome = r.attempt(ctx, s, triggered)
		if outcome.changes.Len() == 0 {
			outcome.changes = earlier
		}
		attempts++
	}
	if attempts > 1 {
		outcome.comment += fmt.Sprintf("\n(attempt %d of %d)", attempts, policy.Attempts)
	}
	if outcome.reacted {
		if err := r.triggers.clear(owed...); err != nil {
			outcome.status, outcome.comment = failed, err.Error()
		}
	}
	return outcome
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

func (r *run) attempt(ctx context.Context, s *step, triggered bool) *result {
	ctx = s.options.enter(ctx)
	plan, skip, err := r.plan(ctx, s, triggered)
	switch {
	case r.testing() && r.incomplete.Load() && isMissing(err):
		return &result{status: wouldRun, comment: "Would run, if an earlier state provides what is missing: " + err.Error()}
	case err != nil:
		return failure(err)
	case plan == nil:
		return skipped(skip)
	case r.testing() && plan.Apply != nil:
		return &result{status: wouldRun, comment: strings.TrimSuffix("Would change: "+plan.Comment, ": "), changes: plan.Changes}
	case r.testing():
		return &result{comment: plan.Comment, changes: plan.Changes}
	}
	if plan.Apply != nil {
		err = r.apply(ctx, s, plan)
	}
	if err == nil {
		err = s.options.verify(ctx, r.envFor(s))
	}
	if err != nil {
		return &result{status: failed, comment: err.Error(), changes: plan.Changes}
	}
	return &result{comment: plan.Comment, changes: plan.Changes, reacted: !plan.KeepTrigger}
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound)
}

// plan returns a step's plan, or else the reason for which its guards skip it.
func (r *run) plan(ctx context.Context, s *step, triggered bool) (plan *Plan, skip string, err error) {
	defer survivePanic(s.definition.name, &err)
	env := r.envFor(s)
	if skip, err = s.options.skipReason(ctx, env); skip != "" || err != nil {
		return nil, skip, err
	}
	if plan, err = s.definition.plan(ctx, env, s.args, triggered); err != nil {
		return nil, "", err
	}
	if plan == nil {
		plan = &Plan{}
	}
	return plan, "", nil
}

// apply stores the triggers that a step owes, then acts. After a failure they stay: it may have acted in part.
func (r *run) apply(ctx context.Context, s *step, plan *Plan) error {
	var planned value.Value
	if plan.Changes != nil {
		planned = value.Clone(plan.Changes)
	}
	stored, err := r.triggers.store(s.owed)
	if err == nil {
		err = act(ctx, s, plan)
	}
	if err != nil {
		if planned != nil && value.Equal(planned, plan.Changes) {
			plan.Changes = nil
		}
		return err
	}
	// Beside a parallel state, a trigger that this one stored may be owed by that one too.
	if plan.Changes.Len() == 0 && !r.parallel.Load() {
		return r.triggers.clear(stored...)
	}
	return nil
}

func act(ctx context.Context, s *step, plan *Plan) (err error) {
	defer survivePanic(s.definition.name, &err)
	return plan.Apply(ctx)
}

func (r *run) envFor(s *step) *Env {
	env := *r.env.Load()
	env.State, env.Umask, env.nested = s.State, s.options.Umask, true
	return &env
}
