package orchestrate

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// ErrWouldRun ends a step of a test run that cannot be tried without acting.
var ErrWouldRun = errors.New("would run")

// StepType is a kind of step, such as salt.state.
type StepType struct {
	signature schema.Signature
	newArgs   func() any
	run       func(context.Context, *Step) (string, error)
	// warning, if set, is what an operator must confirm before a run with such a step starts.
	warning string
}

// Destructive makes a run that has such a step start only once an operator has confirmed warning.
func (t StepType) Destructive(warning string) StepType {
	t.warning = warning
	return t
}

// Define declares a step type whose arguments are the fields of A, tagged as
// package schema describes. run gives a one-line summary. After a crash it is
// called again from its start, so it must be safe to repeat.
func Define[A any](name, doc string, run func(ctx context.Context, s *Step, args *A) (string, error)) StepType {
	return StepType{
		signature: schema.Describe(name, doc, new(A)),
		newArgs:   func() any { return new(A) },
		run:       func(ctx context.Context, s *Step) (string, error) { return run(ctx, s, s.args.(*A)) },
	}
}

func (t StepType) takes(arg string) bool {
	return slices.ContainsFunc(t.signature.Args, func(a schema.Arg) bool { return a.Name == arg })
}

// Step is a running step's hold on its run. Its methods are safe for concurrent use.
type Step struct {
	// View is the fleet and the files as the run saw them when the step started.
	View *view.View

	run        *run
	index      uint32
	at         value.Origin
	kind       StepType
	args       any
	flow       flow
	requisites []requisite
	// after is the nearest earlier step that is not parallel.
	after *Step
	done  chan struct{}
	// returns bounds what its jobs add to the journal.
	returns fleet.Allowance

	// These are guarded by the run's lock. Jobs and stages are replaced, never changed.
	record   *hakubev1.Step
	jobs     map[string]*hakubev1.StepJob
	stages   []*hakubev1.Stage
	revision int
}

func (s *Step) id() string {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return s.record.GetId()
}

// RunID is the id of the step's run.
func (s *Step) RunID() string { return s.run.id }

// Automatic tells that the master started the run, and no operator.
func (s *Step) Automatic() bool { return s.run.header().GetAutomatic() }

// Steadfast is the context of work that is to reach a safe point before a
// cancellation takes effect. It ends if the master stops, or the operator will not wait.
func (s *Step) Steadfast() context.Context { return s.run.steadfast }

// GivesWay tells that the run is automatic and an operator is waiting for it, so
// that the step is to end as soon as it leaves nothing half done.
func (s *Step) GivesWay() bool { return s.Automatic() && s.run.engine.hasQueue() }

// Current is the view as it is now, with any plan that was set since the step started.
func (s *Step) Current() (*view.View, error) { return s.run.view() }

// Test tells whether the step must change nothing.
func (s *Step) Test() bool { return s.run.test }

// Renderer renders the run's files with the orchestration's pillar.
func (s *Step) Renderer() sls.Renderer {
	renderer := *s.run.renderer
	renderer.Pillar = renderer.Pillar.Clone()
	return renderer
}

// Waiting shows what the step is doing now.
func (s *Step) Waiting(text string) {
	s.note(func(record *hakubev1.Step) { record.Comment = s.run.redactor.Text(text) })
}

// Report shows text for the operator to read, and keeps it in the run's record.
func (s *Step) Report(text string) {
	s.note(func(record *hakubev1.Step) { record.Report = s.run.redactor.Text(text) })
}

// Changed records something that the step itself changed, or in a test would. It
// replaces what the step recorded earlier under that name.
func (s *Step) Changed(name, comment string, changes *value.Dict) error {
	redactor := s.run.redactor
	changesJSON, err := value.ToJSON(redactor.Value(changes))
	s.note(func(record *hakubev1.Step) {
		change := &hakubev1.Change{Id: redactor.Text(name), Function: record.GetFunction(), Comment: redactor.Text(comment), ChangesJson: changesJSON}
		earlier := func(c *hakubev1.Change) bool {
			return c.GetId() == change.GetId() && c.GetFunction() == change.GetFunction()
		}
		record.Changes = append(slices.DeleteFunc(record.Changes, earlier), change)
	})
	return err
}

// Await probes until probe succeeds or limit passes, showing what it last saw.
func (s *Step) Await(ctx context.Context, what string, limit time.Duration, probe func(context.Context) error) error {
	var shown string
	return wait.For(ctx, what, limit, func(seen error) {
		if text := seen.Error(); text != shown {
			shown = text
			s.Waiting("waiting for " + what + ": " + text)
		}
	}, probe)
}

// SetAside makes the rest of the run go on without minions that did not
// answer. The run then ends as failed, naming them.
func (s *Step) SetAside(ids ...string) error {
	r := s.run
	return r.update(func() []store.Op {
		r.record.Absent = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.record.GetAbsent(), ids))))
		return []store.Op{putRun(r.record)}
	})
}

// Absent tells whether the run has set a minion aside.
func (s *Step) Absent(id string) bool {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	_, found := slices.BinarySearch(s.run.record.GetAbsent(), id)
	return found
}

// SetPlan stores the map under which later steps run. They see the minions of
// this step's view: each with its roles in the map, and those of its own that are
// not among planned.
func (s *Step) SetPlan(cluster *hakubev1.ClusterMap, planned ...string) error {
	mapDigest, saveMap, err := view.SaveMap(cluster)
	if err != nil {
		return err
	}
	plan := &hakubev1.RunPlan{MapDigest: mapDigest, Roles: map[string]*hakubev1.Roles{}}
	for _, m := range s.View.Members {
		roles := slices.Concat(m.Given, cluster.Node(m.ID).GetRoles())
		roles = slices.DeleteFunc(roles, func(role string) bool { return slices.Contains(planned, role) && !cluster.Node(m.ID).HasRole(role) })
		plan.Roles[m.ID] = &hakubev1.Roles{Roles: slices.Compact(slices.Sorted(slices.Values(roles)))}
	}
	return s.editInput(func(input *hakubev1.RunInput) { input.Plan = plan }, saveMap)
}

// Mark gives minions, by role, roles that hold for the rest of this run's plan alone.
func (s *Step) Mark(minions map[string][]string) error {
	return s.editInput(func(input *hakubev1.RunInput) {
		for role, ids := range minions {
			for _, id := range ids {
				if own := input.GetPlan().GetRoles()[id]; own != nil {
					own.Roles = slices.Compact(slices.Sorted(slices.Values(append(own.Roles, role))))
				}
			}
		}
	})
}

func (s *Step) editInput(edit func(*hakubev1.RunInput), also ...store.Op) error {
	r := s.run
	r.mu.Lock()
	input := proto.CloneOf(r.input)
	r.mu.Unlock()
	edit(input)
	r.engine.planning.Lock()
	defer r.engine.planning.Unlock()
	// Parallel steps read the map from the store, so it goes there first.
	if err := r.engine.options.Store.Write(append(also, putInput(r.id, input))...); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.input = input
	return nil
}

// CommitPlan makes the run's plan and files the applied ones, and gives minions
// the roles that the plan assigns them. spentKeys are the keys of --pillar that
// automatic runs must not inherit.
func (s *Step) CommitPlan(assigned map[string][]string, spentKeys ...string) error {
	r := s.run
	r.mu.Lock()
	input := r.input
	r.mu.Unlock()
	if input.GetPlan() == nil {
		return errors.New("no earlier step has made a plan")
	}
	e := r.engine
	e.planning.Lock()
	defer e.planning.Unlock()
	err := e.options.Library.Commit(input, assigned, spentKeys)
	e.noteMap(e.options.Library.Cluster())
	return err
}
