package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// journal is an engine with no minions. Its one orchestration commits a new map, and fails if the pillar says so.
type journal struct {
	*pruner
	t     *testing.T
	tree  fstest.MapFS
	slots []*hakubev1.Slot
	now   time.Time
}

func newJournal(t *testing.T, keep int) *journal {
	s := must(store.Open(filepath.Join(t.TempDir(), "db")))
	f := must(fleet.Open(s, nil, nil))
	j := &journal{t: t, now: time.Now(), tree: fstest.MapFS{"orch/x.sls": {Data: []byte("plan: {x.plan: [fail: {{ pillar.get('fail', False) }}]}")}}}
	type args struct {
		Fail bool `arg:"fail"`
	}
	plan := Define("x.plan", "", func(_ context.Context, s *Step, a *args) (string, error) {
		next := &hakubev1.ClusterMap{Version: s.View.Cluster.GetVersion() + 1}
		err := errors.Join(s.Remember("memo", next), s.putJob(&hakubev1.StepJob{Minion: "a", Outcome: jobSucceeded}), s.SetPlan(next))
		if a.Fail {
			return "", errors.New("as asked")
		}
		return "", errors.Join(err, s.CommitPlan(nil))
	})
	library := must(view.Open(s, f, view.Roots{Builtin: j.tree, Grains: value.NewDict()}))
	e := must(Open(Options{Store: s, Fleet: f, Library: library, Emit: func(string, any) {}, StepTypes: []StepType{plan}}))
	t.Cleanup(func() { e.Close(); _ = s.Close() })
	j.pruner = &pruner{Engine: e, keep: History{Count: keep}.orDefault(), held: func() []*hakubev1.Slot { return j.slots }}
	return j
}

// run edits the tree first, as an operator would.
func (j *journal) run(pillar string) *hakubev1.Run {
	j.tree["note"] = &fstest.MapFile{Data: fmt.Append(nil, j.lastID%3)}
	return j.await(must(j.Start(j.t.Context(), &hakubev1.StartRunRequest{Name: "x", Pillar: pillar})))
}

func (j *journal) await(run *hakubev1.Run) *hakubev1.Run {
	if r := j.activeRun(run.GetId()); r != nil {
		<-r.done
	}
	return must(j.Get(run.GetId()))
}

func (j *journal) pruneAfter(wait time.Duration) {
	runtime.GC()
	if j.now = j.now.Add(wait); j.prune(j.t.Context(), j.now) != nil {
		j.t.Error("pruning failed")
	}
}

func (j *journal) want(bucket store.Bucket, keys string) {
	j.t.Helper()
	var got []string
	for _, key := range slices.Sorted(maps.Keys(must(j.options.Store.Sizes(bucket, "")))) {
		first, _, _ := strings.Cut(key, "/")
		got = append(got, strings.TrimLeft(first, "0"))
	}
	if strings.Join(got, " ") != keys {
		j.t.Errorf("%s has %v, want %s", bucket, got, keys)
	}
}

func (j *journal) wantBlobs(n int) {
	j.t.Helper()
	if got := len(must(j.options.Store.Sizes(store.Blobs, ""))); got != n {
		j.t.Errorf("there are %d blobs, want %d", got, n)
	}
}

func TestPruningLeavesWhatIsNeededAndNoMore(t *testing.T) {
	j := newJournal(t, 2)
	if err := j.options.Store.Write(store.PutBytes(store.Memos, "etcd-restore", nil), store.PutBytes(store.Memos, "etcd-serials", nil)); err != nil {
		t.Fatal(err)
	}
	j.run("")
	early := j.options.Library.Now() // as a slow batch holds one
	j.slots = []*hakubev1.Slot{{Run: j.run("{fail: true}").GetId()}}
	for range 3 {
		j.run("")
	}
	j.run("{fail: true}")
	j.pruneAfter(0)
	for _, bucket := range []store.Bucket{store.Runs, store.Steps, store.Jobs} {
		j.want(bucket, "2 5 6")
	}
	j.want(store.Memos, "2 6 etcd-restore etcd-serials")
	j.want(store.Inputs, "2 5 6 applied")
	j.pruneAfter(blobGrace - time.Second)
	j.wantBlobs(3 + 5)

	j.slots = nil
	j.pruneAfter(0)
	j.pruneAfter(blobGrace)
	j.want(store.Runs, "5 6")
	j.wantBlobs(2 + 3) // the trees and maps of runs 5 and 6, and the early map
	must(j.options.Library.Blob(early.MapDigest))
	runtime.KeepAlive(early)
	j.pruneAfter(0)
	j.pruneAfter(blobGrace)
	j.wantBlobs(2 + 2)

	j.pruneAfter(10 * DefaultHistory.Age)
	must(j.options.Library.ReadApplied(""))
	if resumed := j.await(must(j.Resume(t.Context(), "")).GetRun()); resumed.GetId() != "6" || resumed.GetError() != `step "plan" failed` {
		t.Errorf("resuming gave %v", resumed)
	}
	if _, err := j.Get("1"); err == nil || !strings.Contains(err.Error(), "no longer kept") {
		t.Errorf("a pruned run gives %v", err)
	}
}

// Trees and maps come again here after they have fallen idle, which is when a new run counts on finding them.
func TestPruningTakesNothingFromARunThatStartsMeanwhile(t *testing.T) {
	j := newJournal(t, 1)
	ctx, stop := context.WithCancel(t.Context())
	var pruning sync.WaitGroup
	defer pruning.Wait()
	defer stop()
	pruning.Go(func() {
		for now := j.now; ctx.Err() == nil; now = now.Add(blobGrace) {
			if err := j.prune(ctx, now); err != nil {
				t.Error(err)
			}
		}
	})
	for range 25 {
		j.run("{fail: true}")
		j.await(must(j.Resume(t.Context(), "")).GetRun())
		if run := j.run(""); run.GetStatus() != succeeded {
			t.Fatalf("got %v", run)
		}
		must(j.options.Library.ReadApplied(""))
	}
}

func TestTheLastDifferentPillarsOutliveTheirRuns(t *testing.T) {
	j := newJournal(t, 1)
	var want []string
	for i := range KeptPillars + 2 {
		if id := j.run(fmt.Sprintf("{password: %d}", i)).GetId(); i >= 2 {
			want = append(want, id)
		}
	}
	want[len(want)-1] = j.run(fmt.Sprintf("{password: %d}", KeptPillars+1)).GetId()
	j.pruneAfter(0)
	j.want(store.Runs, want[len(want)-1])
	j.want(store.Inputs, strings.Join(want, " ")+" applied")
}
