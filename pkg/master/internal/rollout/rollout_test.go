package rollout

import (
	"fmt"
	"testing"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestEachProgramHasACanary(t *testing.T) {
	amd, arm := &hakubev1.MinionProgram{Digest: "amd"}, &hakubev1.MinionProgram{Digest: "arm"}
	for want, due := range map[string][]minion{
		"[] [a c] [b d] ": {{"a", amd, false}, {"b", amd, false}, {"c", arm, false}, {"d", arm, false}},
		"[b] [c] [a d] ":  {{"a", amd, false}, {"b", amd, true}, {"c", arm, false}, {"d", arm, false}},
	} {
		var got string
		for _, wave := range waves(due, fleet.Batch{}) {
			got += fmt.Sprintf("%v ", wave.ids)
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
