package audit

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func open(t *testing.T, dir string) *Trail {
	t.Helper()
	trail, err := Open(dir, 0, func(entry *hakubev1.AuditEntry, err error) { t.Errorf("%v was not written: %v", entry, err) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(trail.Close)
	return trail
}

func begin(trail *Trail, class Class, action string, nodes ...string) string {
	id, _ := trail.Begin(class, &hakubev1.AuditEntry{Action: action, Nodes: nodes}) // open's callback fails the test
	return id
}

func read(t *testing.T, trail *Trail) []*hakubev1.AuditEntry {
	t.Helper()
	entries, _, err := trail.Read(time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func sizeOf(t *testing.T, b *book) (size int64) {
	t.Helper()
	files, err := b.files()
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		size += file.Size()
	}
	return size
}

func TestFilesOfTheFirstFormatAreRead(t *testing.T) {
	dir, now := t.TempDir(), time.Now().UTC().Format(time.RFC3339)
	lines := `{"id":"a","time":"` + now + `","operator":"alice","action":"orch run","subject":"update"}
not an entry
{"id":"run-7-1","outcome":"failed","nodes":["m1","w1"]}
{"id":"a","outcome":"done","run":"7","follows":"run-7-1","of_a_later_release":1}
{"id":"torn","time":"` + now + `","action":"ru`
	if err := os.WriteFile(filepath.Join(dir, "changes-0000000003.v1.jsonl"), []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	trail := open(t, dir)
	begin(trail, Changes, "later")
	entries, damaged, err := trail.Read(time.Time{})
	if err != nil || damaged != 1 || len(entries) != 2 {
		t.Fatalf("got %v, %d damaged, %v", entries, damaged, err)
	}
	if e := entries[0]; fmt.Sprintln(e.GetOperator(), e.GetSubject(), e.GetRun(), e.GetOutcome(), e.GetNodes()) != "alice update 7 failed [m1 w1]\n" {
		t.Errorf("got %v", e)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "changes-0000000001.v2.jsonl"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir, 0, nil); err == nil || !strings.Contains(err.Error(), "v2") {
		t.Errorf("got %v", err)
	}
}

func TestJobsOnALargeFleetStayWithinTheirRoom(t *testing.T) {
	trail, fleet := open(t, t.TempDir()), make([]string, 5000)
	for i := range fleet {
		fleet[i] = fmt.Sprintf("node-%04d", i)
	}
	reads := trail.books[Reads]
	reads.room = 1 << 20
	begin(trail, Changes, "precious")
	for range 100 {
		begin(trail, Reads, "ping", fleet...)
	}
	if entries := read(t, trail); len(entries) != 101 || !slices.Equal(entries[100].GetNodes(), fleet) || sizeOf(t, reads) > 100<<10 {
		t.Fatalf("100 pings of one fleet left %d entries in %d bytes", len(entries), sizeOf(t, reads))
	}
	for i := range 40 {
		begin(trail, Reads, "ping", fleet[i:]...)
	}
	entries := read(t, trail)
	if size := sizeOf(t, reads); size > reads.room+reads.room/pages || size < reads.room/2 {
		t.Errorf("%d bytes are kept in a room of %d", size, reads.room)
	}
	if entries[0].GetAction() != "precious" || !slices.Equal(entries[len(entries)-1].GetNodes(), fleet[39:]) {
		t.Error("the change or the newest ping is gone")
	}
	for _, entry := range entries[1:] {
		if len(entry.GetNodes()) < 4961 {
			t.Fatalf("an entry is left with %d nodes", len(entry.GetNodes()))
		}
	}
}

func TestOldFilesGo(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	begin(first, Changes, "old")
	first.Close()
	long := time.Now().Add(-DefaultAge - time.Hour)
	if err := os.Chtimes(filepath.Join(dir, "changes-0000000001.v1.jsonl"), long, long); err != nil {
		t.Fatal(err)
	}
	if size := sizeOf(t, open(t, dir).books[Changes]); size > 0 {
		t.Errorf("%d bytes are left", size)
	}
}

func TestAFloodIsCountedAndHidesNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		trail := open(t, t.TempDir())
		check := func(when string) {
			t.Helper()
			entries, counts := read(t, trail), map[string]uint32{}
			for _, entry := range entries {
				counts[entry.GetOperator()] += 1 + entry.GetRepeats()
			}
			if len(entries) != perWindow+2 || counts["unknown"] != 10_000 || counts["bob"] != 1 {
				t.Errorf("%s %d entries tell of %v", when, len(entries), counts)
			}
		}
		for range 10_000 {
			trail.Refuse(&hakubev1.AuditEntry{Operator: "unknown", Action: "status"})
		}
		trail.Refuse(&hakubev1.AuditEntry{Operator: "bob", Action: "run"})
		check("within the window")
		time.Sleep(windowLength + time.Second)
		check("after it")
	})
}

func TestAnEntryThatCannotBeWrittenIsReported(t *testing.T) {
	dir, failures := filepath.Join(t.TempDir(), "audit"), 0
	trail, err := Open(dir, 0, func(*hakubev1.AuditEntry, error) { failures++ })
	if err != nil || os.Remove(dir) != nil {
		t.Fatal(err)
	}
	if _, err := trail.Begin(Changes, &hakubev1.AuditEntry{Action: "run"}); err == nil || failures != 1 {
		t.Errorf("got %v, and %d reports", err, failures)
	}
}

func FuzzLines(f *testing.F) {
	f.Add([]byte("{\"id\":\"a\",\"node_set\":\"s\",\"nodes\":[\"m1\"]}\n{\"id\":\"a\",\"node_set\":\"t\"}\n{\n{"))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := newReading()
		if err := r.takeLines(bytes.NewReader(data)); err != nil || len(r.byID)+int(r.damaged) > bytes.Count(data, []byte("\n")) {
			t.Errorf("%d entries, %d damaged, %v", len(r.byID), r.damaged, err)
		}
	})
}
