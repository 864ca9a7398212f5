package orchestrate

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestAStepKeepsEveryVerdictButNotEveryReturn(t *testing.T) {
	var room fleet.Allowance
	data, text, total := make([]byte, 2<<20), strings.Repeat("x", 2<<20), 0
	for i := range 200 {
		change := &hakubev1.Change{Id: "state", Failed: true, Comment: text, ChangesJson: data}
		entry := &hakubev1.StepJob{Outcome: jobFailed, ReturnJson: data, Changes: []*hakubev1.Change{change}}
		shrink(entry, &room)
		if entry.GetOutcome() != jobFailed || !change.GetFailed() || len(change.GetChangesJson()) == 0 || i == 0 && change.GetComment() != text {
			t.Fatalf("job %d has lost too much", i)
		}
		total += proto.Size(entry)
	}
	if total > 257<<20 {
		t.Errorf("the step keeps %d MiB", total>>20)
	}
}
