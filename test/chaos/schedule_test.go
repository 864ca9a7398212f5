package chaos

import (
	"io/fs"
	"reflect"
	"strings"
	"testing"

	"github.com/hakube/hakube"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestTheDefaultSeedsBringEveryFaultToEachPhase(t *testing.T) {
	type pair struct {
		phase uint64
		kind  Kind
	}
	met, works := map[pair]bool{}, map[Work]bool{}
	for seed := uint64(1); seed <= 30; seed++ {
		s := Draw(seed)
		if works[s.Work] = true; !reflect.DeepEqual(s, Draw(seed)) {
			t.Errorf("seed %d gives two schedules", seed)
		}
		t.Log(s)
		for _, f := range s.Faults {
			met[pair{seed % 3, f.Kind}] = true
		}
	}
	if len(works) != 5 || len(met) != 3*7 {
		t.Errorf("they have only %v, and %v", works, met)
	}
}

func TestPointsNameStepsThatExist(t *testing.T) {
	for work, name := range map[Work]string{Bootstrap: "kubernetes", Reboots: "update", Upgrade: "update", Removal: "remove"} {
		text, err := fs.ReadFile(hakube.Tree(), "orch/"+name+".sls")
		for _, p := range pointsOf(work) {
			if err != nil || !strings.Contains(string(text), "\n"+p.Step+":\n") {
				t.Errorf("%s has no step %q (%v)", name, p.Step, err)
			}
		}
	}
}

func TestAPointInATurnIsReachedFromItsStageOn(t *testing.T) {
	for comment, want := range map[string]bool{
		"0 of 3 done; m1: health": false, "1 of 3 done; m2: drain: 1 pod": false, "1 of 3 done; m2: stop": true, "1 of 3 done; m2: health": true, "2 of 3 done": true,
	} {
		if got := turn(rollStep, 2, "stop")[0].Reached(&hakubev1.Step{Id: rollStep, Status: hakubev1.Status_STATUS_RUNNING, Comment: comment}); got != want {
			t.Errorf("%q gives %t", comment, got)
		}
	}
}
