package orchestrate

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// idleStage is the time within which a stage that succeeds had nothing to do. It is not recorded.
const idleStage = 10 * time.Millisecond

// awaited gives the indexes of the steps that must end before s starts.
func (s *Step) awaited() (indexes []uint32) {
	if s.after != nil {
		indexes = append(indexes, s.after.index)
	}
	for _, requisite := range s.requisites {
		for _, other := range requisite.steps {
			indexes = append(indexes, other.index)
		}
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// Stage shows that a minion has begun a stretch of its way through the step, until end is called.
func (s *Step) Stage(minion, name string) (end func(error)) {
	began := time.Now()
	open := &hakubev1.Stage{Minion: minion, Name: name, Status: running, Started: timestamppb.New(began)}
	s.note(func(*hakubev1.Step) { s.stages = append(s.stages, open) })
	return func(err error) {
		ended := &hakubev1.Stage{Minion: minion, Name: name, Status: succeeded, Started: open.GetStarted(), Finished: timestamppb.Now()}
		if err != nil && s.run.ctx.Err() != nil {
			ended.Status = cancelled
		} else if err != nil {
			ended.Status = failed
		}
		s.note(func(*hakubev1.Step) {
			i := slices.Index(s.stages, open)
			if s.stages[i] = ended; err == nil && time.Since(began) < idleStage {
				s.stages = slices.Delete(s.stages, i, i+1)
			}
		})
	}
}

// PastStage shows a stage that succeeded before a crash or a resume.
func (s *Step) PastStage(minion, name string, began time.Time, took time.Duration) {
	if took >= idleStage {
		past := &hakubev1.Stage{Minion: minion, Name: name, Status: succeeded, Started: timestamppb.New(began), Finished: timestamppb.New(began.Add(took))}
		s.note(func(*hakubev1.Step) { s.stages = append(s.stages, past) })
	}
}
