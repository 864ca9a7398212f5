// Package rollout is the step that moves minions to another hkminion.
package rollout

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/master/internal/shelf"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/target"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// resumable is how long a run's programs stay on the shelf.
const resumable = 7 * 24 * time.Hour

type arguments struct {
	Target  string        `arg:"tgt" default:"*" doc:"a compound target"`
	Version string        `arg:"version" doc:"a version in the artifact store; by default the hkminion that is installed with the master"`
	Batch   string        `arg:"batch" default:"25%" doc:"how many minions update at once, after the canaries"`
	Timeout time.Duration `arg:"timeout" default:"1m" doc:"how long a new program has to answer the master"`
}

// Validate implements schema's hook.
func (a *arguments) Validate() error {
	var problems schema.Problems
	if _, err := target.Parse(a.Target, ""); err != nil {
		problems = append(problems, schema.Problem{Key: "tgt", Message: err.Error()})
	}
	if _, err := fleet.ParseBatch(a.Batch); err != nil {
		problems = append(problems, schema.Problem{Key: "batch", Message: err.Error()})
	}
	if a.Timeout < time.Second {
		problems = append(problems, schema.Problem{Key: "timeout", Message: "must be a second or more"})
	}
	return problems.Err()
}

type rollout struct {
	step *orchestrate.Step
	*arguments
	programs *hakubev1.MinionPrograms
	// attempt is new each time that the step starts. A minion that went back
	// only because the master was away is so asked once more.
	attempt string
}

// Step declares minion.update.
func Step(source shelf.Shelf) orchestrate.StepType {
	return orchestrate.Define("minion.update", "Moves minions to another hkminion, a canary first.",
		func(ctx context.Context, s *orchestrate.Step, a *arguments) (string, error) {
			r := rollout{step: s, arguments: a, programs: new(hakubev1.MinionPrograms), attempt: rand.Text()}
			if err := r.pin(source); err != nil {
				return "", err
			}
			return r.run(ctx)
		})
}

// pin picks the programs once for the run, however often it starts again.
func (r *rollout) pin(source shelf.Shelf) (err error) {
	if r.step.Test() {
		r.programs, err = source.Describe(r.Version)
		return err
	}
	if found, err := r.step.Recall("programs", r.programs); found || err != nil {
		return err
	}
	if r.programs, err = source.Offer(r.Version, time.Now().Add(resumable)); err != nil {
		return err
	}
	return r.step.Remember("programs", r.programs)
}

func (r *rollout) run(ctx context.Context) (string, error) {
	chosen, err := r.step.View.Select(r.Target, "")
	if err = cmp.Or(err, chosen.Err()); err != nil {
		return "", err
	} else if chosen.Empty() {
		return "", fmt.Errorf("no minion matches %q", r.Target)
	}
	due, current, err := r.survey(ctx, chosen.IDs)
	if err != nil {
		return "", err
	}
	if r.step.Test() {
		for _, m := range due {
			err = errors.Join(err, r.record(m))
		}
		return fmt.Sprintf("%d to update, %d current", len(due), current), err
	}
	return fmt.Sprintf("%d updated, %d current", len(due), current), r.roll(ctx, due)
}

// roll starts no further minion once one has failed.
func (r *rollout) roll(ctx context.Context, due []minion) error {
	batch, err := fleet.ParseBatch(r.Batch)
	if err != nil {
		return err
	}
	var (
		mu       sync.Mutex
		tried    int
		failures []string
	)
	byID := map[string]minion{}
	for _, m := range due {
		byID[m.id] = m
	}
	for _, wave := range waves(due, batch) {
		wave.batch.Each(wave.ids, func(id string) bool {
			err := r.update(ctx, byID[id])
			mu.Lock()
			defer mu.Unlock()
			if tried++; err != nil {
				failures = append(failures, id+": "+err.Error())
			}
			r.step.Waiting(fmt.Sprintf("%d of %d done", tried, len(due)))
			return len(failures) == 0
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if slices.Sort(failures); len(failures) > 0 {
			return fmt.Errorf("%s; %d not tried", strings.Join(failures, "; "), len(due)-tried)
		}
	}
	return nil
}

type wave struct {
	ids   []string
	batch fleet.Batch
}

// waves puts first the minions that the run had begun before a crash, then a canary for each
// program that has had none, and then the rest.
func waves(due []minion, batch fleet.Batch) []wave {
	begun, canaries, rest := wave{batch: batch}, wave{}, wave{batch: batch}
	tested := map[string]bool{}
	for _, m := range due {
		if m.begun {
			begun.ids, tested[m.to.GetDigest()] = append(begun.ids, m.id), true
		}
	}
	for _, m := range due {
		switch {
		case m.begun:
		case tested[m.to.GetDigest()]:
			rest.ids = append(rest.ids, m.id)
		default:
			canaries.ids, tested[m.to.GetDigest()] = append(canaries.ids, m.id), true
		}
	}
	return []wave{begun, canaries, rest}
}
