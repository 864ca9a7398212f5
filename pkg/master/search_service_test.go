package master

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// searchOver has a pending minion "new", and n accepted ones with 60 grains each, in ten racks.
func searchOver(t testing.TB, n int) searchService {
	t.Helper()
	db, err := store.Open(filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	var filler strings.Builder
	for i := range 56 {
		fmt.Fprintf(&filler, `"grain%d": "a value of the usual length", `, i)
	}
	ops := []store.Op{store.Put(store.Minions, "new", &hakubev1.MinionRecord{Id: "new", State: hakubev1.MinionState_MINION_STATE_PENDING})}
	for i := range n {
		id := fmt.Sprintf("w%04d", i)
		ops = append(ops, store.Put(store.Minions, id, &hakubev1.MinionRecord{
			Id: id, State: hakubev1.MinionState_MINION_STATE_ACCEPTED, GrainsJson: fmt.Appendf(nil, `{%s"rack": "r%d", "ipv4": ["10.0.0.%d"], "site": {"row": %[3]d}, "roles": ["forged"]}`, filler.String(), i%10, i%256),
		}))
	}
	if err := db.Write(ops...); err != nil {
		t.Fatal(err)
	}
	f, err := fleet.Open(db, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return searchService{fleet: f, visible: func(_ context.Context, all *value.Dict) *value.Dict { return all }}
}

func TestASearchGivesEachMatchOnOnePage(t *testing.T) {
	s := searchOver(t, 40)
	request := &hakubev1.SearchMinionsRequest{Target: &hakubev1.Target{Expression: "G@rack:r3 or new"}, PageSize: 2}
	var ids []string
	for range 3 {
		page, err := s.SearchMinions(t.Context(), request)
		if err != nil || page.GetMatched() != 5 || page.GetTotal() != 41 || int(page.GetSkipped()) != len(ids) || len(page.GetMinions()) > 2 {
			t.Fatalf("after %v: %v, %v", ids, page, err)
		}
		for _, found := range page.GetMinions() {
			request.After = found.GetMinion().GetId()
			if ids = append(ids, request.GetAfter()); strings.Contains(string(found.GetGrainsJson()), `"r3"`) == (request.GetAfter() == "new") {
				t.Errorf("%s has the grains %s", request.GetAfter(), found.GetGrainsJson())
			}
		}
	}
	if !slices.Equal(ids, []string{"new", "w0003", "w0013", "w0023", "w0033"}) {
		t.Errorf("found %v", ids)
	}
}

func TestASearchReadsEveryKindOfGrain(t *testing.T) {
	s := searchOver(t, 4)
	for expression, want := range map[string]uint32{"S@10.0.0.0/31": 2, "G@site:row:3": 1, "P;@site;row;[012]": 3, "G@id:w0001": 1, "G@roles:forged": 0} {
		page, err := s.SearchMinions(t.Context(), &hakubev1.SearchMinionsRequest{Target: &hakubev1.Target{Expression: expression}})
		if err != nil || page.GetMatched() != want {
			t.Errorf("%s matches %d, %v", expression, page.GetMatched(), err)
		}
	}
}

func TestNoPageIsLargerThanTheLimit(t *testing.T) {
	s := searchOver(t, largestPage+1)
	for size, want := range map[uint32]int{0: usualPage, 1 << 31: largestPage} {
		if page, err := s.SearchMinions(t.Context(), &hakubev1.SearchMinionsRequest{PageSize: size}); err != nil || len(page.GetMinions()) != want {
			t.Errorf("asking for %d gives %d, %v", size, len(page.GetMinions()), err)
		}
	}
}

func TestASearchCannotTestThePillar(t *testing.T) {
	s := searchOver(t, 1)
	for expression, kind := range map[string]string{
		"I@password:a*": "", "J@password:a": "compound", "w* or not ( I;@password;a* )": "", "password:a*": "pillar", "password:a": "pillar_pcre",
	} {
		_, err := s.SearchMinions(t.Context(), &hakubev1.SearchMinionsRequest{Target: &hakubev1.Target{Expression: expression, Type: kind}})
		if !refusal.IsBadInput(err) || !strings.Contains(err.Error(), "cannot test the pillar") {
			t.Errorf("%s: %v", expression, err)
		}
	}
}

func BenchmarkSearchOf5000(b *testing.B) {
	s := searchOver(b, 5000)
	for name, expression := range map[string]string{"all": "", "id": "w12*", "grain": "G@rack:r3", "compound": "P@rack:r[1-4] and not E@.*7$"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				page, err := s.SearchMinions(b.Context(), &hakubev1.SearchMinionsRequest{Target: &hakubev1.Target{Expression: expression}})
				if err != nil || len(page.GetMinions()) != usualPage {
					b.Fatal(len(page.GetMinions()), err)
				}
			}
		})
	}
}
