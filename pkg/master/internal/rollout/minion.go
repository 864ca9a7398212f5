package rollout

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	answerLimit = 30 * time.Second
	fetchLimit  = 10 * time.Minute
	// returnMargin is how long a minion has to come back with its old program.
	returnMargin = 3 * time.Minute
)

// minion is one that is to be updated.
type minion struct {
	id string
	to *hakubev1.MinionProgram
	// begun tells that the run has asked it before.
	begun bool
}

// standing is what minion.version and minion.update return.
type standing struct {
	Arch, Digest string
	// Trying tells that an update has yet to be kept or undone.
	Trying bool
	// Undone is why the attempt was undone, if it was.
	Undone string
}

var (
	errAway   = errors.New("it does not answer")
	errUnable = errors.New("its hkminion cannot update itself")
	errTrying = errors.New("it is trying the new program")
)

// isPassing tells what a trial may cause, and its guard will end.
func isPassing(err error) bool {
	return errors.Is(err, errAway) || errors.Is(err, errUnable) || errors.Is(err, errTrying)
}

func (r *rollout) ask(ctx context.Context, id, function string, kwargs *value.Dict, limit time.Duration) (s standing, _ error) {
	result, err := r.step.Ask(ctx, id, function, kwargs, limit)
	if err != nil {
		return s, err
	}
	switch result.GetOutcome() {
	case hakubev1.Outcome_OUTCOME_SUCCEEDED:
		return s, json.Unmarshal(result.GetReturnJson(), &s)
	case hakubev1.Outcome_OUTCOME_FAILED:
		if result.GetRefused() {
			return s, fmt.Errorf("%w: %s", errUnable, result.GetError())
		}
		return s, errors.New(result.GetError())
	default:
		return s, errAway
	}
}

// survey gives those of ids that are due, in order, and sets aside those that are away.
// It fails if any that answers could not be updated.
func (r *rollout) survey(ctx context.Context, ids []string) (due []minion, current int, _ error) {
	var (
		mu             sync.Mutex
		away, problems []string
	)
	fleet.Batch{}.Each(ids, func(id string) bool {
		m, err := r.examine(ctx, id)
		mu.Lock()
		defer mu.Unlock()
		switch {
		case errors.Is(err, errAway):
			away = append(away, id)
		case err != nil:
			problems = append(problems, id+": "+err.Error())
		case m.to == nil:
			current++
		default:
			due = append(due, m)
		}
		return true
	})
	slices.SortFunc(due, func(a, b minion) int { return cmp.Compare(a.id, b.id) })
	if ctx.Err() != nil {
		return nil, 0, context.Cause(ctx)
	} else if slices.Sort(problems); len(problems) > 0 {
		return nil, 0, fmt.Errorf("cannot update %s", strings.Join(problems[:min(len(problems), 5)], "; "))
	} else if len(away) > 0 {
		return due, current, r.step.SetAside(away...)
	}
	return due, current, nil
}

// examine leaves the program nil for a minion that is current.
func (r *rollout) examine(ctx context.Context, id string) (m minion, err error) {
	m = minion{id: id, to: new(hakubev1.MinionProgram)}
	if m.begun, err = r.step.Recall("minion "+id, m.to); m.begun || err != nil {
		return m, err
	}
	s, err := r.ask(ctx, id, "minion.version", nil, answerLimit)
	if err != nil {
		return m, err
	}
	if m.to = r.programs.GetByArch()[s.Arch]; m.to == nil {
		return m, fmt.Errorf(`the master has no hkminion for %.16q: run "hkmaster artifact add hkminion VERSION FILE --arch ARCH"`, s.Arch)
	} else if m.to.GetDigest() == s.Digest && !s.Trying {
		m.to = nil
	}
	return m, nil
}

// update repeats one call until the minion has settled. The first stages the program, and one that reaches the new
// program has it kept.
func (r *rollout) update(ctx context.Context, m minion) error {
	if err := r.step.Remember("minion "+m.id, m.to); err != nil {
		return err
	}
	kwargs := value.DictOf("digest", m.to.GetDigest(), "attempt", r.attempt, "timeout", r.Timeout.String())
	var s standing
	settled := func(ctx context.Context) (err error) {
		s, err = r.ask(ctx, m.id, "minion.update", kwargs, fetchLimit)
		if err == nil && s.Trying {
			return errTrying
		} else if err != nil && ctx.Err() == nil && !isPassing(err) {
			return wait.Final(err)
		}
		return err
	}
	// The first call may have a long fetch to make. Later, a trial from before a crash may have to end first.
	err := settled(ctx)
	if isPassing(err) {
		err = r.step.Await(ctx, m.id+" to return", 2*r.Timeout+returnMargin, settled)
	}
	if err != nil {
		return err
	} else if s.Digest != m.to.GetDigest() {
		return fmt.Errorf("it went back to its old program, since %s", cmp.Or(s.Undone, "the new one failed"))
	}
	return r.record(m)
}

func (r *rollout) record(m minion) error {
	return r.step.Changed(m.id, "hkminion from "+m.to.GetSource(), value.DictOf("sha256", m.to.GetDigest()))
}
