package job

import (
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const testID = "call-test"

// recorded gives the file of a job that has ended on two minions.
func recorded(t testing.TB) []byte {
	d := &Desk{dir: t.TempDir(), ctx: t.Context()}
	j := d.newJob(&hakubev1.JobRecord{Id: testID, ReadOnly: true}, nil)
	j.file.add(&hakubev1.JobEntry{Record: j.record, Minions: []string{"a", "b"}})
	for _, id := range []string{"a", "b"} {
		_ = j.add(&hakubev1.JobEntry{Sent: id})
		j.keep(id, &hakubev1.JobResult{Outcome: failed}, false)
	}
	err := j.amend(func(record *hakubev1.JobRecord) { record.Finished = timestamppb.Now() })
	j.file.rest()
	data, readErr := os.ReadFile(j.file.path)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	return data
}

func reload(t testing.TB, dir string, data []byte) *job {
	d := &Desk{dir: dir, ctx: t.Context(), jobs: map[string]*job{}}
	if err := os.WriteFile(filepath.Join(dir, testID+suffix), data, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := d.load(); err != nil {
		t.Fatal(err)
	}
	return d.jobs[testID]
}

func TestAFileCutAnywhereAccountsForEveryMinion(t *testing.T) {
	data, dir, loaded := recorded(t), t.TempDir(), 0
	for size := range len(data) + 1 {
		j := reload(t, dir, data[:size])
		if j == nil {
			continue
		}
		loaded++
		if ended := j.record.GetFinished() != nil; ended != (size == len(data)) || len(j.open)+int(j.record.GetOutcomes()["failed"]) != 2 {
			t.Fatalf("cut at %d: %v, with %v open", size, j.record, j.open)
		}
		j.file.add(&hakubev1.JobEntry{Sent: "a"})
		j.file.rest()
		if _, err := j.file.read(0, j.file.written, func(*hakubev1.JobEntry) error { return nil }); err != nil {
			t.Fatalf("cut at %d, and added to: %v", size, err)
		}
	}
	if loaded < len(data)/2 {
		t.Errorf("only %d of %d cuts were read", loaded, len(data))
	}
}

func FuzzFile(f *testing.F) {
	f.Add(recorded(f))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		if j := reload(t, dir, data); j != nil && j.id != testID {
			t.Fatalf("the file gave the job %q", j.id)
		}
	})
}
