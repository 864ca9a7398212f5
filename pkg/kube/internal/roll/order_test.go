package roll_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hakube/hakube/pkg/kube/internal/roll"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func someLayout(t *rapid.T) (*layout, []*hakubev1.Turn) {
	roles := rapid.SliceOfN(rapid.SampledFrom([]string{"e", "m", "me", "mw", "mwe", "we", "w", "w", "w", "l", "el", "ml", "wl"}), 1, 14).Draw(t, "roles")
	l := laidOut(strings.Join(roles, " "))
	l.limits = map[string]int{"a": rapid.IntRange(1, 4).Draw(t, "a"), "b": rapid.IntRange(1, 4).Draw(t, "b")}
	var turns []*hakubev1.Turn
	for _, m := range l.machines {
		m.group = rapid.SampledFrom([]string{"a", "b"}).Draw(t, "group")
		turns = append(turns, &hakubev1.Turn{Minion: m.id})
	}
	turns = rapid.Permutation(turns).Draw(t, "turns")
	return l, turns[:rapid.IntRange(1, len(turns)).Draw(t, "taken")]
}

func idsOf(turns []*hakubev1.Turn) (ids []string) {
	for _, t := range turns {
		ids = append(ids, t.GetMinion())
	}
	return ids
}

func TestSortPutsHoldersFirstAndTheLeaderLastOfItsClass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, turns := someLayout(t)
		holder := rapid.SampledFrom(append(idsOf(turns), "none")).Draw(t, "holder")
		again := rapid.Permutation(turns).Draw(t, "again")
		for _, each := range [][]*hakubev1.Turn{turns, again} {
			roll.Sort(each, l.clusterMap(), []*hakubev1.Slot{{Minion: holder}}, l.leader)
		}
		ids := idsOf(turns)
		if !slices.Equal(ids, idsOf(again)) || slices.Index(ids, holder) > 0 {
			t.Fatalf("with %s holding a slot, the order is %v, or %v", holder, ids, idsOf(again))
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return id == holder })
		for i := 1; i < len(ids); i++ {
			if a, b := class(l.machine(ids[i-1])), class(l.machine(ids[i])); a > b || a == b && ids[i-1] == l.leader {
				t.Fatalf("%s comes before %s, and the leader is %s", ids[i-1], ids[i], l.leader)
			}
		}
	})
}

func TestBatchesKeepEveryLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, turns := someLayout(t)
		roll.Sort(turns, l.clusterMap(), nil, l.leader)
		numbers := roll.Batches(turns, l.clusterMap(), l.terms)
		var history []event
		for batch := 1; batch <= slices.Max(numbers); batch++ {
			if !slices.Contains(numbers, batch) {
				t.Fatalf("batch %d of %v is empty", batch, numbers)
			}
			for _, what := range []happening{taken, stopped, started, released} {
				for i, id := range idsOf(turns) {
					if numbers[i] == batch && (l.machine(id).etcd || what == taken || what == released) {
						history = append(history, event{id: id, what: what, detail: etcd})
					}
				}
			}
		}
		if broken := judged(l, history, false); len(broken) > 0 {
			t.Fatalf("%v in the batches %v: %v", idsOf(turns), numbers, broken)
		}
	})
}

func TestBatchesOfWorkersAreAsFewAsTheLimitsAllow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, turns := someLayout(t)
		sizes, fewest := map[string]int{}, 0
		for _, m := range l.machines {
			m.etcd, m.master, m.balancer, m.worker = false, false, false, true
		}
		for _, id := range idsOf(turns) {
			group := l.machine(id).group
			sizes[group]++
			fewest = max(fewest, (sizes[group]+l.limits[group]-1)/l.limits[group])
		}
		if numbers := roll.Batches(turns, l.clusterMap(), l.terms); slices.Max(numbers) != fewest {
			t.Fatalf("the batches are %v, want %d of them", numbers, fewest)
		}
	})
}
