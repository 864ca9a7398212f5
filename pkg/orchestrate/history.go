package orchestrate

import (
	"cmp"
	"slices"
	"time"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// History bounds the records of runs that have ended. A field that is zero has DefaultHistory's value.
type History struct {
	// Age counts from a run's end.
	Age time.Duration
	// Count and Bytes hold for operators' runs, automatic runs and tests apart, so
	// that the frequent kinds do not push out what an operator did.
	Count int
	Bytes int
}

// DefaultHistory is ninety days, a hundred runs, and 256 MiB.
var DefaultHistory = History{Age: 90 * 24 * time.Hour, Count: 100, Bytes: 256 << 20}

func (h History) orDefault() History {
	return History{cmp.Or(h.Age, DefaultHistory.Age), cmp.Or(h.Count, DefaultHistory.Count), cmp.Or(h.Bytes, DefaultHistory.Bytes)}
}

// pastRun is what retention knows of a run.
type pastRun struct {
	*hakubev1.Run
	bytes int
	// inUse tells that it is unfinished, is the one to resume, or holds a slot.
	inUse bool
}

type runKind struct{ test, automatic bool }

func (r pastRun) kind() runKind { return runKind{r.GetTest(), r.GetAutomatic()} }

// expired gives the ids of the runs that may go. It takes all, oldest first.
func (h History) expired(runs []pastRun, now time.Time) (ids []string) {
	count, bytes, spared := map[runKind]int{}, map[runKind]int{}, landmarks(runs)
	for _, r := range slices.Backward(runs) {
		kind := r.kind()
		count[kind]++
		bytes[kind] += r.bytes
		beyond := count[kind] > h.Count || count[kind] > 1 && bytes[kind] > h.Bytes || now.Sub(r.GetFinished().AsTime()) > h.Age
		if beyond && !r.inUse && !spared[r.GetId()] {
			ids = append(ids, r.GetId())
		}
	}
	return ids
}

// landmarks are the runs that the master goes by. The newest of all gives the next id.
// The newest of an operator's, and of each automatic name, is what resumes, and what
// duties and status look at; status also needs an operator's last success.
func landmarks(runs []pastRun) map[string]bool {
	newest := map[string]string{}
	for _, r := range runs {
		switch newest["of all"] = r.GetId(); {
		case r.GetTest():
		case r.GetAutomatic():
			newest["automatic "+r.GetName()] = r.GetId()
		case r.GetStatus() == succeeded:
			newest["ordered"], newest["success"] = r.GetId(), r.GetId()
		default:
			newest["ordered"] = r.GetId()
		}
	}
	ids := map[string]bool{}
	for _, id := range newest {
		ids[id] = true
	}
	return ids
}
