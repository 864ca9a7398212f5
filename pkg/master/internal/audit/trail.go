// Package audit keeps the record of who did what, in files of JSON lines:
//
//	CLASS-NUMBER.v1.jsonl    a line for each AuditEntry; the highest number is the newest
//
// It is not in the database, since there every write would cost a sync.
package audit

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Class is a kind of entry. Each has room of its own, so that neither a monitor's
// pings nor a flood of refusals push out what was changed.
type Class string

// Only Changes are synced.
const (
	Changes  Class = "changes"
	Reads    Class = "reads"
	Refusals Class = "refusals"
)

// DefaultAge is how long an entry is kept, while there is room.
const DefaultAge = 365 * 24 * time.Hour

var room = map[Class]int64{Changes: 64 << 20, Reads: 16 << 20, Refusals: 8 << 20}

// Trail is safe for concurrent use.
type Trail struct {
	age      time.Duration
	books    map[Class]*book
	throttle throttle
	failed   func(*hakubev1.AuditEntry, error)
}

// Open takes zero for DefaultAge. failed is told of every entry that cannot be written.
func Open(dir string, age time.Duration, failed func(*hakubev1.AuditEntry, error)) (*Trail, error) {
	t := &Trail{age: cmp.Or(age, DefaultAge), books: map[Class]*book{}, failed: failed}
	t.throttle = throttle{windows: map[string]*window{}, write: func(entry *hakubev1.AuditEntry) { t.Note(Refusals, entry) }}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if name := file.Name(); strings.HasSuffix(name, ".jsonl") && !strings.HasSuffix(name, suffix) {
			return nil, fmt.Errorf("%s has %s, which is of a format that this hkmaster does not know: upgrade it, or move the file away", dir, name)
		}
	}
	for class, bytes := range room {
		t.books[class] = &book{dir: dir, class: class, room: bytes, age: t.age}
		t.books[class].prune()
	}
	return t, nil
}

// Close writes the counts of refusals that were held back. Later writes fail.
func (t *Trail) Close() {
	t.throttle.close()
	for _, b := range t.books {
		b.close()
	}
}

// Begin writes a new entry, and gives its id. One of Changes is durable by then.
func (t *Trail) Begin(class Class, entry *hakubev1.AuditEntry) (id string, _ error) {
	entry = stamped(entry)
	err := t.books[class].add(entry, class == Changes)
	if err != nil {
		t.failed(entry, err)
	}
	return entry.GetId(), err
}

// Note adds to the entry with that id in the same class. It outlasts the process, but costs no sync.
func (t *Trail) Note(class Class, entry *hakubev1.AuditEntry) {
	if err := t.books[class].add(entry, false); err != nil {
		t.failed(entry, err)
	}
}

// Refuse writes an entry of Refusals, or counts it if its caller has had many.
func (t *Trail) Refuse(entry *hakubev1.AuditEntry) { t.throttle.pass(stamped(entry)) }

func stamped(entry *hakubev1.AuditEntry) *hakubev1.AuditEntry {
	entry = proto.CloneOf(entry)
	entry.Id, entry.Time = cmp.Or(entry.GetId(), strings.ToLower(rand.Text()[:16])), timestamppb.Now()
	return entry
}
