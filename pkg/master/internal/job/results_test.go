package job

import (
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestOnlyAnOperatorWhoFallsBehindLosesReturnsAndNeverOutcomes(t *testing.T) {
	const minions = 100
	large := &hakubev1.JobResult{Outcome: failed, ReturnJson: make([]byte, 4<<20)}
	results := newResults(minions + 1)
	read := func(n int) (whole int) {
		for n > 0 {
			ready, err := results.Next(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range ready {
				if n--; r.GetResult().GetOutcome() != failed {
					t.Fatalf("the outcome became %s", r.GetResult().GetOutcome())
				}
				if data := r.GetResult().GetReturnJson(); len(data) > 1000 || !strings.Contains(string(data), "left out") {
					whole++
				}
			}
		}
		return whole
	}
	for range minions {
		results.add("large", large)
	}
	results.add("small", &hakubev1.JobResult{Outcome: failed, ReturnJson: []byte("true")})
	if whole := read(minions + 1); whole != 256/4+1 {
		t.Errorf("%d returns were held for a reader who was away", whole)
	}
	for i := range minions {
		if results.add("large", large); read(1) != 1 {
			t.Fatalf("a reader who keeps up lost return %d", i)
		}
	}
}
