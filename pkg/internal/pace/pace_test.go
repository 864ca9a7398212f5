package pace

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestARateCostsEachKeyAloneAndForgetsTheQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := Rate{Every: time.Minute, Burst: 3}
		turns := func(key string) (n int) {
			for r.Allow(key) {
				n++
			}
			return n
		}
		if noisy, other := turns("noisy"), turns("other"); noisy != 3 || other != 3 {
			t.Fatalf("the first turns: %d and %d", noisy, other)
		}
		for i := range 100 {
			r.Allow(fmt.Sprint(i))
		}
		time.Sleep(2 * time.Minute)
		if n := turns("noisy"); n != 2 || len(r.keys) != 2 {
			t.Errorf("after two minutes: %d turns, and %d keys", n, len(r.keys))
		}
	})
}

func TestAPlaceIsLeftOnce(t *testing.T) {
	p := Places{Each: 2}
	leave, _ := p.Take("a")
	p.Take("a")
	_, third := p.Take("a")
	_, other := p.Take("b")
	leave()
	leave()
	_, freed := p.Take("a")
	_, twice := p.Take("a")
	if third || !other || !freed || twice {
		t.Errorf("third %t, other %t, freed %t, freed twice %t", third, other, freed, twice)
	}
}

func TestRoomComesBackFromABorrowerWhoStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		room, start := NewRoom(10, time.Minute), time.Now()
		borrow := func(n int64, after time.Duration) func() {
			_, giveBack, err := room.Borrow(t.Context(), n)
			if err != nil || time.Since(start) != after {
				t.Fatalf("%d units came after %s: %v", n, time.Since(start), err)
			}
			return giveBack
		}
		borrow(10, 0)()
		late := borrow(6, 0)
		borrow(99, time.Minute)
		late()
		borrow(1, 2*time.Minute)()
	})
}
