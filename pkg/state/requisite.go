package state

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// targets returns the steps that s names in requisites of these kinds.
func (r *run) targets(s *step, kinds ...string) []*step {
	var all []*step
	for _, requisite := range s.Requisites {
		if slices.Contains(kinds, requisite.Kind) {
			for _, state := range requisite.Targets {
				all = append(all, r.steps[state])
			}
		}
	}
	return all
}

// await returns a step's result once it has ended, or nil if it has not had its turn.
func (s *step) await() *result {
	if s.running != nil {
		<-s.running
	}
	return s.result
}

func hasFailed(s *step) bool  { return s.await() != nil && s.result.status == failed }
func hasChanged(s *step) bool { return s.await() != nil && s.result.changed() }

func every(steps []*step, is func(*step) bool) bool {
	return !slices.ContainsFunc(steps, func(s *step) bool { return !is(s) })
}

// gate returns the result of a step that its requisites keep from running, or nil.
func (r *run) gate(ctx context.Context, s *step) *result {
	for _, requisite := range s.Requisites {
		if len(requisite.Targets) == 0 {
			return failure(fmt.Errorf("%s: the requisite %s: %s matches no state", requisite.At, requisite.Kind, requisite.Ref))
		}
		if requisite.Kind != "listen" {
			for _, target := range requisite.Targets {
				r.steps[target].await()
			}
		}
	}
	if broken := r.brokenRequisites(s); len(broken) > 0 {
		return &result{status: failed, comment: "One or more requisite failed: " + strings.Join(broken, ", ")}
	}
	if rescued := r.targets(s, "onfail", "onfail_any"); len(rescued) > 0 && !slices.ContainsFunc(rescued, hasFailed) {
		return skipped("State was not run because no onfail requisite failed")
	}
	if !every(r.targets(s, "onfail_all"), hasFailed) {
		return skipped("State was not run because not every onfail_all requisite failed")
	}
	causes := r.targets(s, "onchanges", "onchanges_any")
	if len(causes) > 0 && !slices.ContainsFunc(causes, hasChanged) && !r.triggers.leftOver(s.trigger("onchanges")) {
		return skipped("State was not run because no onchanges requisite changed")
	}
	prepared := r.targets(s, "prereq")
	if len(prepared) > 0 && !slices.ContainsFunc(prepared, func(t *step) bool { return r.wouldChange(ctx, t) }) {
		return skipped("State was not run because no prereq requisite is going to change")
	}
	return nil
}

// brokenRequisites names, as SLS.ID, the failures that fail s too.
func (r *run) brokenRequisites(s *step) []string {
	needed := r.targets(s, "require", "watch", "onchanges")
	for _, kind := range []string{"require_any", "watch_any", "onchanges_any"} {
		if choices := r.targets(s, kind); every(choices, hasFailed) {
			needed = append(needed, choices...)
		}
	}
	var broken []string
	for _, target := range needed {
		if hasFailed(target) {
			broken = append(broken, target.SLS+"."+target.ID)
		}
	}
	slices.Sort(broken)
	return slices.Compact(broken)
}

// triggered reports whether something that s watches has changed, in this run or in one that did not finish.
func (r *run) triggered(s *step) bool {
	watched := r.targets(s, "watch", "watch_any")
	return len(watched) > 0 && (slices.ContainsFunc(watched, hasChanged) || r.triggers.leftOver(s.trigger("watch")))
}

// wouldChange plans a step ahead of its turn, for a prereq.
func (r *run) wouldChange(ctx context.Context, s *step) bool {
	if r.gate(ctx, s) != nil {
		return false
	}
	// What is missing now may be what the prereq state provides.
	plan, _, err := r.plan(s.options.enter(ctx), s, r.triggered(s))
	return isMissing(err) || (plan != nil && plan.Apply != nil)
}
