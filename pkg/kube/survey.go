package kube

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// atOnce bounds how many nodes the master asks or probes at a time.
const atOnce = 256

// survey asks every machine that has or had a role for its facts, and checks its
// pillar. For an automatic plan it asks only those that are to join.
func (k *kube) survey(ctx context.Context, s *orchestrate.Step, previous *hakubev1.ClusterMap, args *preflightArgs) ([]plan.Machine, error) {
	shared := s.Renderer().Pillar
	cluster, _ := settings.Decode(shared) // the caller reports its problems
	questions, err := value.From(plan.Ask(cluster))
	if err != nil {
		return nil, err
	}
	var machines []plan.Machine
	for _, m := range s.View.Members {
		if len(plan.ClusterRoles(m.Given)) > 0 || previous.Node(m.ID) != nil {
			machines = append(machines, plan.Machine{ID: m.ID, Roles: m.Given, Address: k.Fleet.Listed(m.ID).GetAddress()})
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range machines {
		m := &machines[i]
		// Nothing is known of a minion that has just been deleted, which so does not answer.
		minion, _, _ := k.Fleet.Describe(m.ID)
		m.Key, m.Away = minion.GetKeyFingerprint(), k.Locks.Slot(m.ID) != nil
		if args.Automatic && (len(plan.Joining(previous, m.ID, m.Roles)) == 0 || k.keptFromJoining(m.ID)) {
			if !minion.GetConnected() && previous.Node(m.ID) != nil {
				m.Silence = "not connected"
			}
			continue
		}
		group.Go(func() error {
			member, _ := s.View.Member(m.ID)
			family, _ := member.Grains().Get("os_family")
			m.Debian, m.Faults = family == "Debian", readPillar(s, m, shared)
			return inspect(ctx, s, m, questions.(*value.Dict), args.Timeout)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, node := range previous.GetNodes() {
		if _, enrolled := s.View.Member(node.GetId()); !enrolled {
			machines = append(machines, plan.Machine{ID: node.GetId(), Silence: "its minion was deleted"})
		}
	}
	slices.SortFunc(machines, func(a, b plan.Machine) int { return strings.Compare(a.ID, b.ID) })
	return machines, nil
}

func readPillar(s *orchestrate.Step, m *plan.Machine, shared *value.Dict) []plan.Problem {
	pillar, err := s.View.Pillar(m.ID)
	if err != nil {
		return []plan.Problem{{Subject: m.ID, Text: "its pillar does not render: " + err.Error(), Input: true}}
	}
	own, problems := settings.Decode(pillar)
	m.BinDir, m.Firewall = string(own.Paths.BinDir), own.Machine.Firewall.Enabled
	return asProblems(append(problems, settings.Strays(shared, pillar)...))
}

func inspect(ctx context.Context, s *orchestrate.Step, m *plan.Machine, questions *value.Dict, timeout time.Duration) error {
	asked := time.Now()
	result, err := s.Ask(ctx, m.ID, "node.inspect", questions, timeout)
	if err != nil {
		return err
	}
	facts := new(hakubev1.HostFacts)
	switch {
	case result.GetOutcome() != hakubev1.Outcome_OUTCOME_SUCCEEDED:
		m.Silence = result.GetError()
	case protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(result.GetReturnJson(), facts) != nil:
		m.Silence = "its facts are malformed"
	default:
		// It read its clock at some time between the question and the answer.
		read := facts.GetTime().AsTime()
		m.Facts, m.Skew = facts, max(0, time.Until(read))+min(0, read.Sub(asked))
	}
	return nil
}
