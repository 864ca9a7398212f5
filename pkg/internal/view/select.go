package view

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/target"
)

// ErrNoSuchMinion is the fault of an id in a list that no minion has.
var ErrNoSuchMinion = errors.New("no accepted minion has this id")

// Selection is what a target comes to.
type Selection struct {
	// IDs match, connected or not, and are in order.
	IDs []string
	// Faults are the ids that the target may mean, but that cannot be worked on: listed
	// ones that are unknown, and those whose match depends on a pillar that does not render.
	Faults map[string]error
}

// Empty tells that the target surely matches no minion.
func (s Selection) Empty() bool {
	for _, fault := range s.Faults {
		if !errors.Is(fault, ErrNoSuchMinion) {
			return false
		}
	}
	return len(s.IDs) == 0
}

// Err names each fault; it is nil if there is none.
func (s Selection) Err() error {
	var all []error
	for _, id := range slices.Sorted(maps.Keys(s.Faults)) {
		all = append(all, fmt.Errorf("%s: %s", id, s.Faults[id].Error()))
	}
	return errors.Join(all...)
}

// Select resolves a target. An error means that it is malformed.
func (v *View) Select(expression, kind string) (Selection, error) {
	matcher, err := target.Parse(expression, kind)
	if err != nil {
		return Selection{}, refusal.BadInput("%w", err)
	}
	return v.match(matcher), nil
}

func (v *View) match(matcher *target.Matcher) Selection {
	s := Selection{Faults: map[string]error{}}
	for _, m := range v.Members {
		subject := target.Subject{ID: m.ID}
		if len(matcher.Grains()) > 0 {
			subject.Grains = m.Grains()
		}
		if matches, err := v.matches(matcher, subject); err != nil {
			s.Faults[m.ID] = fmt.Errorf("the target depends on its pillar, which does not render: %w", err)
		} else if matches {
			s.IDs = append(s.IDs, m.ID)
		}
	}
	for _, id := range matcher.Listed() {
		if _, known := v.Member(id); !known {
			s.Faults[id] = ErrNoSuchMinion
		}
	}
	return s
}

// matches renders the pillar only if the answer depends on it.
func (v *View) matches(matcher *target.Matcher, subject target.Subject) (matches bool, err error) {
	if matcher.UsesPillar() {
		if matches, sure := matcher.MatchWithoutPillar(subject); sure {
			return matches, nil
		}
		if subject.Pillar, err = v.Pillar(subject.ID); err != nil {
			return false, err
		}
	}
	return matcher.Match(subject), nil
}
