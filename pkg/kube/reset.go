package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/value"
)

// resetting is the role that the machines of a reset have for that run alone.
const resetting = "resetting"

type resetArgs struct {
	Force   bool          `arg:"force" doc:"go on without the machines that do not answer"`
	Timeout time.Duration `arg:"timeout" default:"15s" doc:"how long each machine has to answer"`
}

// planReset commits nothing: until every machine is clean, a reset can be run again.
func (k *kube) planReset(ctx context.Context, s *orchestrate.Step, args *resetArgs) (string, error) {
	previous := k.committed().cluster
	if previous == nil {
		return "", refusal.BadInput("there is no cluster to reset; to clean a machine of one that is forgotten: hkmaster run ID state.apply %s", cleanStates)
	}
	ids := plan.IDs(previous.GetNodes())
	var answering, silent []string
	var problems []plan.Problem
	for i, err := range forEach(ids, atOnce, func(id string) error { return ask(ctx, s, id, "test.ping", nil, args.Timeout, nil) }) {
		if err == nil {
			answering = append(answering, ids[i])
			continue
		}
		silent, problems = append(silent, ids[i]), append(problems, plan.Problem{
			Subject: ids[i], Text: "did not answer: " + err.Error(), Remedy: `start hkminion there; or leave it as it is with --pillar '{"force": true}'`,
		})
	}
	if len(silent) > 0 && !args.Force || ctx.Err() != nil {
		return "", listProblems("nothing was changed", problems)
	}
	report := "to be cleaned: " + strings.Join(answering, ", ")
	if len(silent) > 0 {
		report += fmt.Sprintf("\nleft as they are: %s\nA new cluster refuses each of them until: hkmaster run ID state.apply %s", strings.Join(silent, ", "), cleanStates)
	}
	s.Report(report)
	idle := proto.CloneOf(previous)
	for _, node := range idle.GetNodes() {
		node.Roles = nil
	}
	if err := setPlan(s, idle, previous); err != nil {
		return "", err
	}
	return fmt.Sprintf("machines: %d", len(answering)), errors.Join(s.SetAside(silent...), s.Mark(map[string][]string{resetting: answering}))
}

// forgetCluster drops the map first: with none, nothing asks for the keys, which would make new ones.
func (k *kube) forgetCluster(_ context.Context, s *orchestrate.Step, _ *struct{}) (string, error) {
	if s.Test() {
		return "", orchestrate.ErrWouldRun
	}
	if err := k.Library.Forget(); err != nil {
		return "", err
	}
	if err := errors.Join(k.forgetLeavers(), k.vault.Forget(), k.serials.Forget()); err != nil {
		return "", err
	}
	return "", s.Changed("the cluster", "", value.DictOf("forgotten", true))
}
