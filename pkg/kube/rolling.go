package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/internal/roll"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/target"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// The values of rollingArgs.Reboot.
const (
	rebootNever     = "never"
	rebootNeeded    = "needed"
	rebootRequested = "requested"
	rebootAlways    = "always"
)

const (
	// allStates is the SLS that holds all that a node's roles call for.
	allStates = "hakube"
	turnsMemo = "turns"
)

type rollingArgs struct {
	Target       string        `arg:"tgt" default:"*" doc:"a compound target; only the cluster's nodes count"`
	SLS          []string      `arg:"sls" doc:"the states to apply while a node is out of service; by default hakube"`
	Pillar       *value.Dict   `arg:"pillar" doc:"laid over each node's pillar in its state runs"`
	Reboot       string        `arg:"reboot" default:"needed" doc:"never, needed, requested or always"`
	Packages     bool          `arg:"packages" doc:"upgrade the system's packages"`
	Upgrade      []string      `arg:"upgrade" doc:"the programs to move to the plan's versions, or all"`
	Drain        bool          `arg:"drain" default:"true" doc:"cordon and drain each node"`
	OnlyIfNeeded bool          `arg:"only_if_needed" doc:"pass over nodes that need no reboot, packages or upgrade"`
	Timeout      time.Duration `arg:"timeout" default:"30m" doc:"how long each state run may take"`
}

// Validate implements schema's hook.
func (a *rollingArgs) Validate() error {
	var problems schema.Problems
	oneOf := func(key, given string, known ...string) {
		if !slices.Contains(known, given) {
			problems = append(problems, schema.Problem{Key: key, Message: "must be one of " + strings.Join(known, ", ") + schema.Hint(given, known)})
		}
	}
	oneOf("reboot", a.Reboot, rebootNever, rebootNeeded, rebootRequested, rebootAlways)
	for _, program := range a.Upgrade {
		oneOf("upgrade", program, append([]string{"all"}, plan.Programs...)...)
	}
	if _, err := target.Parse(a.Target, ""); err != nil {
		problems = append(problems, schema.Problem{Key: "tgt", Message: err.Error()})
	}
	if a.Timeout <= 0 {
		problems = append(problems, schema.Problem{Key: "timeout", Message: "must be positive"})
	}
	return problems.Err()
}

// rolling is one rolling step at work. It is the roll's World.
type rolling struct {
	*kube
	step     *orchestrate.Step
	args     *rollingArgs
	settings nodeSettings
	client   *api.Client
	// found is what the survey and later requests came to. Its turns are kept current.
	found *hakubev1.Turns
	// stored counts the memos that found is kept in, and the notes in them.
	stored struct{ memos, notes int }
	// targets are the nodes that the step is for, in order.
	targets []string

	// drains has each node's *drain.Node, and sick the component that last kept it from being healthy.
	drains, sick sync.Map
	// planning keeps two turns from editing the map at once.
	planning sync.Mutex
}

func (k *kube) rolling(ctx context.Context, s *orchestrate.Step, args *rollingArgs) (string, error) {
	return k.roll(ctx, s, args, (*rolling).survey, func(r *rolling, options *roll.Options) {
		if options.GiveWay = s.GivesWay; args.Reboot == rebootRequested {
			options.Join, options.Wanted = r.joinRequests, r.stillRequested
		}
	})
}

// roll finds the turns once, and takes them from wherever the journal shows them.
func (k *kube) roll(
	ctx context.Context, s *orchestrate.Step, args *rollingArgs, find func(*rolling, context.Context) error, adjust func(*rolling, *roll.Options),
) (summary string, err error) {
	if err := unbuilt(s); err != nil {
		return "", err
	} else if !plan.Built(s.View.Cluster) {
		return "", refusal.BadInput("%w", errNoCluster)
	}
	if err := k.forgetLeavers(); err != nil {
		return "", err
	}
	r := &rolling{kube: k, step: s, args: args, settings: readNodeSettings(s.View), found: new(hakubev1.Turns)}
	if r.targets, err = r.targeted(); err != nil {
		return "", err
	}
	if r.client, err = k.committed().api(); err != nil {
		return "", err
	}
	defer r.client.Close()
	if err := r.loadTurns(ctx, find); err != nil {
		return "", err
	}
	if s.Test() {
		return r.foretell()
	}
	options := roll.Options{
		Run: s.RunID(), Cluster: s.View.Cluster, World: r, Gate: k.gate, Locks: k.Locks, Terms: r.settings.terms,
		Save:      func(t *hakubev1.Turn) error { return s.Remember(turnMemo(t), t) },
		Steadfast: s.Steadfast(), Show: s.Waiting, Stage: s.Stage, Drain: args.Drain,
	}
	adjust(r, &options)
	s.Report(r.describePlan())
	err = roll.Do(ctx, options, r.found.GetTurns())
	summary, reportErr := r.report()
	return summary, errors.Join(err, reportErr)
}

func turnMemo(t *hakubev1.Turn) string { return fmt.Sprintf("turn/%s", t.GetMinion()) }

// foundMemo names what was found the nth time: by the survey, then among the requests that join.
func foundMemo(n int) string {
	if n == 0 {
		return turnsMemo
	}
	return fmt.Sprint(turnsMemo, "/", n)
}

func (r *rolling) loadTurns(ctx context.Context, find func(*rolling, context.Context) error) error {
	for ; ; r.stored.memos++ {
		var more hakubev1.Turns
		if known, err := r.step.Recall(foundMemo(r.stored.memos), &more); err != nil {
			return err
		} else if !known {
			break
		}
		proto.Merge(r.found, &more)
	}
	if r.stored.notes = len(r.found.GetNotes()); r.stored.memos == 0 {
		if err := find(r, ctx); err != nil {
			return err
		}
		return r.rememberFound(r.found.GetTurns())
	}
	for _, t := range r.found.GetTurns() {
		if _, err := r.step.Recall(turnMemo(t), t); err != nil {
			return err
		}
		for _, stage := range roll.Past(t) {
			r.step.PastStage(t.GetMinion(), stage.GetName(), stage.GetStarted().AsTime(), stage.GetTook().AsDuration())
		}
	}
	return nil
}

// rememberFound stores turns that have not started, with the notes that are new.
func (r *rolling) rememberFound(turns []*hakubev1.Turn) error {
	notes := r.found.GetNotes()
	err := r.step.Remember(foundMemo(r.stored.memos), &hakubev1.Turns{Turns: turns, Notes: notes[r.stored.notes:]})
	if err == nil {
		r.stored.memos, r.stored.notes = r.stored.memos+1, len(notes)
	}
	return err
}

// forgetLeavers frees the slots of minions that were deleted or are nodes no more.
// The gate reads health before it grants the next.
func (k *kube) forgetLeavers() (err error) {
	cluster, _ := k.Library.Cluster()
	forget := func(id string) {
		if _, enrolled := k.Fleet.Member(id); !enrolled || cluster.Node(id) == nil {
			err = errors.Join(err, k.Locks.Forget(id))
		}
	}
	for _, slot := range k.Locks.Holders() {
		forget(slot.GetMinion())
	}
	for _, request := range k.Locks.Queue() {
		forget(request.GetMinion())
	}
	return err
}
