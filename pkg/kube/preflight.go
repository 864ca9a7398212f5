package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type preflightArgs struct {
	Timeout   time.Duration `arg:"timeout" default:"15s" doc:"how long each machine has to answer"`
	Update    bool          `arg:"update" doc:"plan an update: versions may change, and no machine joins"`
	Automatic bool          `arg:"automatic" doc:"only add the sound machines and roles that are new; change no setting, version or etcd member"`
}

// preflight reports every problem at once, and touches no machine.
func (k *kube) preflight(ctx context.Context, s *orchestrate.Step, args *preflightArgs) (string, error) {
	renderer := s.Renderer()
	cluster, pillarProblems := settings.Decode(renderer.Pillar)
	previous, _ := k.Library.Cluster()

	s.Waiting("inspecting the machines")
	live := make(chan []plan.Member, 1)
	go func() {
		var members []plan.Member
		if plan.Built(previous) && !args.Update && !args.Automatic {
			members, _ = k.committed().liveMembers(ctx, "") // the plan says what it means to have none
		}
		live <- members
	}()
	machines, err := k.survey(ctx, s, previous, args)
	if err != nil {
		return "", err
	}
	problems := asProblems(pillarProblems)
	p := plan.Make(plan.Input{
		Settings: cluster, Previous: previous, NewUID: strings.ToLower(rand.Text()), Machines: machines,
		Update: args.Update, Automatic: args.Automatic, Live: <-live,
	})
	p.Warnings = append(p.Warnings, misspeltRoles(s)...)
	for _, problem := range p.Problems {
		if at := settings.Origin(renderer.Pillar, problem.Subject); strings.Contains(problem.Subject, ":") && at.File != "" {
			problem.Subject = at.String() + ": " + problem.Subject
		}
		problems = append(problems, problem)
	}
	problems = append(problems, k.checkRestored(ctx, p.Map, args.Update)...)
	if _, err := readManifests(renderer, cluster.Addons.Manifests, p.Map); err != nil {
		problems = append(problems, plan.Problem{Subject: "addons:manifests", Text: err.Error(), Input: true})
	}

	s.Waiting("getting the artifacts")
	var missing []plan.Problem
	p.Map.Artifacts, missing = k.gather(ctx, plan.Artifacts(p.Map.GetNodes(), cluster), cluster, !s.Test() && len(problems) == 0)
	if problems = append(problems, missing...); len(problems) > 0 {
		return "", listProblems("nothing was changed", problems)
	}
	p.Warnings = append(p.Warnings, uncompared(previous, p.Map)...)
	s.Report(p.Describe())
	if err := errors.Join(s.SetAside(p.Absent...), setPlan(s, p.Map, previous)); err != nil {
		return "", err
	}
	return fmt.Sprintf("machines: %d", len(p.Map.GetNodes())), nil
}

func asProblems(found schema.Problems) (problems []plan.Problem) {
	for _, problem := range found {
		problems = append(problems, plan.Problem{Text: problem.Error(), Input: true})
	}
	return problems
}

// listProblems lists each problem once. It is bad input if any lies in the pillar or the roles.
func listProblems(outcome string, problems []plan.Problem) error {
	var lines []string
	seen := map[plan.Problem]bool{}
	for _, problem := range problems {
		if !seen[problem] {
			seen[problem], lines = true, append(lines, "- "+problem.String())
		}
	}
	text := fmt.Sprintf("%s; problems found: %d\n%s", outcome, len(lines), strings.Join(lines, "\n"))
	if slices.ContainsFunc(problems, func(p plan.Problem) bool { return p.Input }) {
		return refusal.BadInput("%s", text)
	}
	return errors.New(text)
}

func misspeltRoles(s *orchestrate.Step) (warnings []string) {
	known := []string{plan.Master, plan.Worker, plan.Etcd} // any short word is near to "lb"
	for _, m := range s.View.Members {
		for _, role := range m.Given {
			if hint := schema.Hint(role, known); hint != "" && !slices.Contains(known, role) {
				warnings = append(warnings, fmt.Sprintf("the role %s of %s means nothing to the cluster%s", role, m.ID, hint))
			}
		}
	}
	return warnings
}

// versioned numbers next after previous, unless nothing else differs.
func versioned(next, previous *hakubev1.ClusterMap) *hakubev1.ClusterMap {
	if next.Version = previous.GetVersion(); !proto.Equal(next, previous) {
		next.Version++
	}
	return next
}
