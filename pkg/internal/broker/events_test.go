package broker

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestASlowFollowerLosesItsEventsAndNoOtherDoes(t *testing.T) {
	for count, data := range map[int]string{maxBacklog + 200: "", 400: strings.Repeat("x", maxBacklogBytes/200)} {
		synctest.Test(t, func(t *testing.T) {
			var f followers
			seen, stalled, ended := 0, make(chan struct{}), make(chan error, 2)
			follow := func(handle func()) {
				ended <- f.Events(t.Context(), func() error { return nil }, func(*hakubev1.Event) error { handle(); return nil })
			}
			go follow(func() { <-stalled })
			go follow(func() { seen++ })
			for i := range count {
				if i%100 == 0 {
					synctest.Wait()
				}
				f.Emit("tag", data)
			}
			close(stalled)
			synctest.Wait()
			if len(ended) != 1 || !errors.Is(<-ended, errBehind) || seen != count {
				t.Errorf("the slow one must be told, and the quick one saw %d of %d", seen, count)
			}
		})
	}
}
