package runview

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/timestamppb"
	"pgregory.net/rapid"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// never is a start or an end that has not come.
const never = -1

func second(n int) *timestamppb.Timestamp {
	if n == never {
		return nil
	}
	return &timestamppb.Timestamp{Seconds: 1e9 + int64(n)}
}

func ran(id string, start, end int, after ...uint32) *hakubev1.Step {
	step := &hakubev1.Step{Id: id, Started: second(start), Finished: second(end), After: after, Status: hakubev1.Status_STATUS_SUCCEEDED}
	if start == never {
		step.Status = hakubev1.Status_STATUS_SKIPPED
	} else if end == never {
		step.Status = hakubev1.Status_STATUS_RUNNING
	}
	return step
}

func worked(minion string, start, end int) *hakubev1.StepJob {
	return &hakubev1.StepJob{Minion: minion, Started: second(start), Finished: second(end), Outcome: hakubev1.Outcome_OUTCOME_SUCCEEDED}
}

func staged(minion, name string, start, end int) *hakubev1.Stage {
	return &hakubev1.Stage{Minion: minion, Name: name, Started: second(start), Finished: second(end), Status: hakubev1.Status_STATUS_SUCCEEDED}
}

func TestCriticalPath(t *testing.T) {
	for name, c := range map[string]struct {
		steps []*hakubev1.Step
		want  []int
	}{
		"nothing started":        {[]*hakubev1.Step{ran("a", never, never)}, nil},
		"the slower requisite":   {[]*hakubev1.Step{ran("a", 0, 1), ran("slow", 1, 9, 0), ran("quick", 1, 2, 0), ran("d", 9, 10, 1, 2)}, []int{0, 1, 3}},
		"not a mere neighbour":   {[]*hakubev1.Step{ran("a", 0, 4), ran("beside", 0, 5), ran("c", 5, 9, 0)}, []int{0, 2}},
		"a parallel step at end": {[]*hakubev1.Step{ran("long", 0, 20), ran("b", 0, 1), ran("c", 1, 2, 1)}, []int{0}},
		"through a skipped step": {[]*hakubev1.Step{ran("a", 0, 1), ran("b", never, 1, 0), ran("c", 1, 2, 1)}, []int{0, 2}},
		"the longest running":    {[]*hakubev1.Step{ran("a", 0, 1), ran("b", 1, never, 0), ran("c", 1, 3, 0), ran("d", 3, never, 2)}, []int{0, 1}},
		"a damaged record":       {[]*hakubev1.Step{ran("a", 0, 1, 0, 7)}, []int{0}},
	} {
		if got := CriticalPath(c.steps, second(30).AsTime()); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, not %v", name, got, c.want)
		}
	}
}

// Where each step starts as soon as it may, the path is a chain whose steps add up to the whole run.
func TestTheCriticalPathAccountsForAllOfTheTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var steps []*hakubev1.Step
		var ends []int
		for i := range rapid.IntRange(1, 15).Draw(t, "steps") {
			var after []uint32
			start := 0
			for other := range i {
				if rapid.IntRange(0, 3).Draw(t, "needs") == 0 {
					after, start = append(after, uint32(other)), max(start, ends[other])
				}
			}
			end := start + rapid.IntRange(0, 9).Draw(t, "takes")
			if end == start {
				start = never
			}
			steps, ends = append(steps, ran("", start, end, after...)), append(ends, end)
		}
		reached := 0.0
		for _, row := range (Run{Steps: steps}).Timeline(time.Now()).Steps {
			if row.Critical && row.Start != reached {
				t.Fatalf("the path reaches %v, and goes on at %v", reached, row.Start)
			} else if row.Critical {
				reached = row.End
			}
		}
		if int(reached) != slices.Max(ends) {
			t.Fatalf("the path takes %v of %d", reached, slices.Max(ends))
		}
	})
}

func TestAResumedRollIsDrawnWithoutItsPause(t *testing.T) {
	stage, roll := ran("Stage", 0, 8), ran("Roll\x1b[2J", 3620, 3640, 0)
	stage.Jobs = []*hakubev1.StepJob{worked("m1", 0, 2), worked("w1", 0, 8)}
	roll.Jobs = []*hakubev1.StepJob{worked("m1", 13, 14)}
	roll.Stages = []*hakubev1.Stage{staged("m1", "drain", 8, 12), staged("m1", "reboot", 12, 20), staged("w1", "drain", 3620, 3630), staged("w1", "reboot", 3630, 3640)}
	got := Run{Steps: []*hakubev1.Step{stage, roll, ran("Tidy", never, 3640, 1)}}.Timeline(time.Now()).draw(65)
	want := `    STEP           TOOK  |0s            |15s           |30s
* ✓ Stage          8.0s  ━━━━━━━━
  ✓   m1           2.0s  ──
* ✓   w1           8.0s  ━━━━━━━━
* ✓ Roll\x1b[2J   32.0s          ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━
* ✓   m1          12.0s          ┣━━━┣━━━━━━━
        drain 4.0s, reboot 8.0s
* ✓   w1          20.0s                      ┣━━━━━━━━━┣━━━━━━━━━
        drain 10.0s, reboot 10.0s
  - Tidy                 skipped

* and ━ mark the critical path.
At 20.0s nothing ran for 1h0m0s, which is not drawn.
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestALargeRunKeepsTheLanesThatMatter(t *testing.T) {
	step := ran("all", 0, 9)
	for i := range 5000 {
		step.Jobs = append(step.Jobs, worked(fmt.Sprintf("n%04d", i), 0, 2))
	}
	step.Jobs[4000].Outcome, step.Jobs[4500].Finished = hakubev1.Outcome_OUTCOME_FAILED, second(9)
	timeline := Run{Steps: []*hakubev1.Step{step}}.Timeline(time.Now())
	if last := timeline.Nodes[maxNodes-2:]; !slices.Equal(last, []string{"n4000", "n4500"}) || timeline.MoreNodes != 5000-maxNodes || len(timeline.Steps[0].Lanes) != maxNodes {
		t.Errorf("it keeps %v, and leaves out %d", timeline.Nodes, timeline.MoreNodes)
	}
}

func TestAnyTimesFitTheChart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		when := func() int { return rapid.IntRange(never, 40).Draw(t, "second") }
		var run Run
		for range rapid.IntRange(0, 4).Draw(t, "steps") {
			step := ran(rapid.String().Draw(t, "id"), when(), when())
			step.Jobs, step.Stages = []*hakubev1.StepJob{worked("a", when(), when())}, []*hakubev1.Stage{staged("b", "drain", when(), when())}
			run.Steps = append(run.Steps, step)
		}
		width := rapid.IntRange(60, 200).Draw(t, "width")
		for line := range strings.Lines(run.Timeline(second(20).AsTime()).draw(width)) {
			if ansi.StringWidth(line) > width {
				t.Fatalf("wider than %d: %q", width, line)
			}
		}
	})
}
