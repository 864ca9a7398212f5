package runview

import (
	"slices"
	"sort"
	"time"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// longestLull is the most time with nothing running that a timeline draws. A run
// that is resumed the next day would otherwise be all gap.
const longestLull = 5 * time.Second

// Pause is time that a timeline leaves out.
type Pause struct {
	At      float64 `json:"at"`
	Seconds float64 `json:"seconds"`
}

// axis turns times into seconds of work since a run began.
type axis struct {
	// now is when what is still running ends.
	now       time.Time
	stretches []stretch
	pauses    []Pause
	length    float64
}

// stretch is a time without a pause.
type stretch struct {
	start  time.Time
	offset float64
}

func newAxis(steps []*hakubev1.Step, now time.Time) *axis {
	var all []timed
	for _, step := range steps {
		if step.GetStarted() != nil {
			all = append(all, step)
			for _, p := range piecesOf(step) {
				all = append(all, p)
			}
		}
	}
	a := &axis{now: now}
	for _, t := range all { // the master's clock may be ahead of this one
		if end := endOf(t, now); end.After(a.now) {
			a.now = end
		}
	}
	slices.SortFunc(all, func(a, b timed) int { return startOf(a).Compare(startOf(b)) })
	var reached time.Time
	for i, t := range all {
		if lull := startOf(t).Sub(reached); i == 0 || lull > longestLull {
			if a.stretches = append(a.stretches, stretch{startOf(t), a.length}); i > 0 {
				a.pauses = append(a.pauses, Pause{a.length, lull.Seconds()})
			}
		}
		if end := endOf(t, a.now); end.After(reached) {
			reached, a.length = end, a.at(end)
		}
	}
	return a
}

// at takes the start or end of something that the axis was made from.
func (a *axis) at(t time.Time) float64 {
	s := a.stretches[sort.Search(len(a.stretches), func(i int) bool { return a.stretches[i].start.After(t) })-1]
	return s.offset + t.Sub(s.start).Seconds()
}

func (a *axis) bar(t timed, status string) Bar {
	return Bar{Status: status, Start: a.at(startOf(t)), End: a.at(endOf(t, a.now))}
}
