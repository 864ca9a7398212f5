package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/kube/internal/drain"
	"github.com/hakube/hakube/pkg/kube/internal/gate"
	"github.com/hakube/hakube/pkg/kube/internal/roll"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	statusTimeout  = 30 * time.Second
	refreshTimeout = 10 * time.Minute
)

// systemStatus is what the function system.status returns.
type systemStatus struct {
	BootID        string   `json:"boot_id"`
	RebootReasons []string `json:"reboot_reasons"`
}

// ask decodes what a function returns, unless into is nil.
func ask(ctx context.Context, s *orchestrate.Step, id, function string, kwargs *value.Dict, timeout time.Duration, into any) error {
	result, err := s.Ask(ctx, id, function, kwargs, timeout)
	switch {
	case err != nil:
		return err
	case result.GetOutcome() != hakubev1.Outcome_OUTCOME_SUCCEEDED:
		return errors.New(cmp.Or(result.GetError(), function+" failed"))
	case into != nil && json.Unmarshal(result.GetReturnJson(), into) != nil:
		return fmt.Errorf("its answer to %s is malformed", function)
	}
	return nil
}

func (r *rolling) status(ctx context.Context, id string) (status systemStatus, err error) {
	if err = ask(ctx, r.step, id, "system.status", nil, statusTimeout, &status); err == nil && status.BootID == "" {
		err = errors.New("it reports no boot id")
	}
	return status, err
}

// finding is what the survey makes of one node.
type finding struct {
	id string
	// turn has no reasons if the node is passed over.
	turn *hakubev1.Turn
	note string
}

// survey finds the turns, and every reason why one would fail that can be known before any node is touched.
func (r *rolling) survey(ctx context.Context) error {
	if r.args.Reboot == rebootRequested && !r.step.Test() {
		return nil // requests join as the roll goes
	}
	r.step.Waiting("asking the nodes what they need")
	findings := make([]*finding, len(r.targets))
	for i, id := range r.targets {
		findings[i] = &finding{id: id, turn: &hakubev1.Turn{Minion: id}}
	}
	var problems []plan.Problem
	for i, err := range forEach(findings, atOnce, func(f *finding) error { return r.examine(ctx, f) }) {
		f := findings[i]
		if err != nil {
			problems = append(problems, plan.Problem{Subject: f.id, Text: err.Error(), Input: refusal.IsBadInput(err)})
		} else if len(f.turn.GetReasons()) > 0 {
			r.take(f.turn)
		}
		if f.note != "" {
			r.found.Notes = append(r.found.Notes, f.id+" "+f.note)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if len(problems) > 0 {
		return listProblems("no node was taken out of service", problems)
	}
	r.sort(ctx, r.found.GetTurns())
	return nil
}

func (r *rolling) targeted() ([]string, error) {
	chosen, err := r.step.View.Select(r.args.Target, "")
	if err = cmp.Or(err, chosen.Err()); err != nil {
		return nil, err
	}
	ids := slices.DeleteFunc(chosen.IDs, func(id string) bool { return r.step.View.Cluster.Node(id) == nil })
	if len(ids) == 0 {
		return nil, refusal.BadInput("no node of the cluster matches %q", r.args.Target)
	}
	return ids, nil
}

func (r *rolling) take(t *hakubev1.Turn) {
	r.found.Turns = append(r.found.Turns, t)
	if t.GetBootId() != "" || t.GetVersions()["etcd"]+t.GetVersions()["kube-apiserver"] != "" {
		r.found.Notes = append(r.found.Notes, gate.Warnings(r.step.View.Cluster, t.GetMinion())...)
	}
}

func (r *rolling) sort(ctx context.Context, turns []*hakubev1.Turn) {
	if len(turns) < 2 {
		return
	}
	leader := ""
	if node, status, err := r.committed().soundMember(ctx); err == nil && status.Leader {
		leader = node.GetId()
	}
	holders := slices.DeleteFunc(r.committed().addressHolders(ctx), func(id string) bool { return id == leader })
	roll.Sort(turns, r.step.View.Cluster, r.Locks.Holders(), append(holders, leader)...)
}

func (r *rolling) examine(ctx context.Context, f *finding) error {
	slot := r.Locks.Slot(f.id)
	switch {
	case slot.GetMaintenance():
		f.note = "is in maintenance, and is left as it is"
		return nil
	case r.step.Absent(f.id) && slot != nil:
		return fmt.Errorf(`has held a reboot slot since run %s, and does not answer: bring it back, or give it up with "hkmaster lock release %s"`, slot.GetRun(), f.id)
	case r.step.Absent(f.id):
		return nil
	case r.settings.faults[f.id] != nil:
		return refusal.BadInput("%w", r.settings.faults[f.id])
	}
	r.examineVersions(f)
	if err := r.examinePackages(ctx, f); err != nil {
		return err
	}
	if err := r.examineReboot(ctx, f); err != nil {
		return err
	}
	if len(f.turn.GetReasons()) == 0 && !r.args.OnlyIfNeeded && r.args.Reboot != rebootRequested {
		f.because("targeted")
	}
	needed := len(f.turn.GetReasons()) > 0
	if slot != nil {
		f.because("run %s left it unfinished", slot.GetRun())
		f.turn.OnlyRecover = !needed
	}
	if !needed {
		return nil
	}
	return errors.Join(r.checkStates(ctx, f.turn), r.checkPods(ctx, f.id))
}

func (f *finding) because(format string, args ...any) {
	f.turn.Reasons = append(f.turn.Reasons, fmt.Sprintf(format, args...))
}

func (r *rolling) examineVersions(f *finding) {
	cluster, programs := r.step.View.Cluster, r.args.Upgrade
	if slices.Contains(programs, "all") {
		programs = plan.Programs
	}
	var held []string
	if f.turn.Versions, held = plan.Upgrades(cluster, f.id, programs); len(held) > 0 {
		f.note = "keeps its " + strings.Join(held, ", ") + " until every API server is upgraded"
	}
	byMove := map[string][]string{}
	for _, program := range slices.Sorted(maps.Keys(f.turn.GetVersions())) {
		move := cluster.Node(f.id).GetVersions()[program] + " -> " + f.turn.GetVersions()[program]
		byMove[move] = append(byMove[move], program)
	}
	for _, move := range slices.Sorted(maps.Keys(byMove)) {
		f.because("%s %s", strings.Join(byMove[move], ", "), move)
	}
}

// examinePackages goes by the lists that a node has, in a test, since refreshing them is a change.
func (r *rolling) examinePackages(ctx context.Context, f *finding) error {
	if !r.args.Packages {
		return nil
	}
	var upgrades map[string]string
	if err := ask(ctx, r.step, f.id, "pkg.list_upgrades", value.DictOf("refresh", !r.step.Test()), refreshTimeout, &upgrades); err != nil {
		return fmt.Errorf("cannot list its package upgrades: %w", err)
	}
	if f.turn.Packages = len(upgrades) > 0; f.turn.GetPackages() {
		f.because("packages to upgrade: %d", len(upgrades))
	}
	return nil
}

func (r *rolling) examineReboot(ctx context.Context, f *finding) error {
	if r.args.Reboot == rebootNever {
		return nil
	}
	status, err := r.status(ctx, f.id)
	if err != nil {
		return fmt.Errorf("cannot tell whether it needs a reboot: %w", err)
	}
	var reasons []string
	request := r.Locks.Request(f.id)
	asked := request != nil && request.GetDone() == nil
	if asked && request.GetBootId() == status.BootID {
		reasons = append(reasons, request.GetReason())
	}
	if r.args.Reboot != rebootRequested || asked && request.GetAutomatic() {
		reasons = append(reasons, status.RebootReasons...)
	}
	if r.args.Reboot == rebootAlways {
		reasons = append(reasons, "forced")
	}
	if f.turn.Reasons = append(f.turn.Reasons, reasons...); len(reasons) > 0 || f.turn.GetPackages() {
		f.turn.BootId = status.BootID
	}
	return nil
}

// checkStates keeps a misspelt hook from stranding a node whose services are stopped.
func (r *rolling) checkStates(ctx context.Context, t *hakubev1.Turn) error {
	jobs := []roll.Job{roll.States}
	if t.GetBootId() != "" {
		jobs = append(jobs, roll.Stop, roll.PreReboot, roll.PostReboot)
	}
	var names []string
	for _, job := range jobs {
		names = append(names, r.statesOf(t.GetMinion(), job)...)
	}
	// Each alone, since files that never run together may share an id.
	for _, name := range names {
		kwargs := value.DictOf("mods", name)
		if r.args.Pillar != nil {
			kwargs.Set("pillar", r.args.Pillar)
		}
		if err := ask(ctx, r.step, t.GetMinion(), "state.check", kwargs, statusTimeout, nil); err != nil {
			return refusal.BadInput("%w", err)
		}
	}
	return nil
}

// checkPods reports only a refusal: an API that is away now is for the drain to wait for.
func (r *rolling) checkPods(ctx context.Context, id string) error {
	if !r.args.Drain || !r.step.View.Cluster.Node(id).HasRole(plan.Master, plan.Worker) {
		return nil
	}
	if err := r.drainOf(id).Check(ctx, r.settings.drainRules(id)); drain.Refused(err) {
		return err
	}
	return nil
}
