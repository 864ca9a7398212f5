package runview

import (
	"cmp"
	"slices"
	"time"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// CriticalPath gives, in order, the indexes of the steps that decide how long a run takes: the
// step that ended last, the last to end of those that it waited for, and so on back. A running
// step ends now. One that never started is not on the path, which leads through it.
func CriticalPath(steps []*hakubev1.Step, now time.Time) (path []int) {
	const none = -1
	// Of two that are running the longer counts, and of two that ended together the later in the file.
	later := func(a, b int) int {
		if a == none || b == none {
			return max(a, b)
		}
		switch order := endOf(steps[a], now).Compare(endOf(steps[b], now)); {
		case order > 0, order == 0 && steps[a].GetFinished() == nil && startOf(steps[a]).Before(startOf(steps[b])):
			return a
		case order == 0 && steps[a].GetFinished() != nil:
			return max(a, b)
		}
		return b
	}
	// held is the started step for which each waited longest, and stands is each itself, or if it never started that one.
	held, stands := make([]int, len(steps)), make([]int, len(steps))
	last := none
	for i, step := range steps {
		held[i] = none
		for _, other := range step.GetAfter() {
			if int(other) < i {
				held[i] = later(held[i], stands[other])
			}
		}
		if stands[i] = held[i]; step.GetStarted() != nil {
			stands[i], last = i, later(last, i)
		}
	}
	for i := last; i != none; i = held[i] {
		path = append(path, i)
	}
	slices.Reverse(path)
	return path
}

// markCriticalLanes marks the lane that ended last, the last to end before that one began, and so on back.
// No record says whose place a node took in a batch, so this goes by the times alone.
func markCriticalLanes(lanes []Lane) {
	order := make([]*Lane, len(lanes))
	for i := range lanes {
		order[i] = &lanes[i]
	}
	slices.SortStableFunc(order, func(a, b *Lane) int { return cmp.Or(cmp.Compare(b.End, a.End), cmp.Compare(a.Start, b.Start)) })
	var next *Lane
	for _, lane := range order {
		if next == nil || lane.End <= next.Start {
			lane.Critical, next = true, lane
		}
	}
}

func startOf(t timed) time.Time { return t.GetStarted().AsTime() }

// endOf is never before the start, whatever the clocks did.
func endOf(t timed, now time.Time) time.Time {
	if t.GetFinished() != nil {
		now = t.GetFinished().AsTime()
	}
	if now.Before(startOf(t)) {
		return startOf(t)
	}
	return now
}
