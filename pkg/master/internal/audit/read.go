package audit

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Running is the outcome of a run that has not ended.
const Running = "running"

// reading is the entries so far, each with all that later lines have added.
type reading struct {
	byID     map[string]*hakubev1.AuditEntry
	nodeSets map[string][]string
	damaged  uint32
}

func newReading() *reading {
	return &reading{byID: map[string]*hakubev1.AuditEntry{}, nodeSets: map[string][]string{}}
}

// Read gives the entries since a time, the oldest first, and counts the lines that it could not read.
// An entry still has Follows only if the end of its run is not on record. Entries may share their nodes.
func (t *Trail) Read(since time.Time) (entries []*hakubev1.AuditEntry, damaged uint32, _ error) {
	if oldest := time.Now().Add(-t.age); since.Before(oldest) {
		since = oldest
	}
	r := newReading()
	for _, b := range t.books {
		if err := r.takeBook(b, since); err != nil {
			return nil, 0, err
		}
	}
	for _, entry := range t.throttle.held() {
		r.take(entry)
	}
	for _, entry := range r.byID {
		if entry.GetAction() == "" || entry.GetTime().AsTime().Before(since) {
			continue
		}
		if end := r.byID[entry.GetFollows()]; end != nil && end.GetOutcome() != Running {
			entry.Nodes, entry.Outcome, entry.Follows = end.GetNodes(), end.GetOutcome(), ""
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b *hakubev1.AuditEntry) int { return a.GetTime().AsTime().Compare(b.GetTime().AsTime()) })
	return entries, r.damaged, nil
}

func (r *reading) takeBook(b *book, since time.Time) error {
	b.prune()
	files, err := b.files()
	if err != nil {
		return err
	}
	for _, info := range files {
		if info.ModTime().Add(time.Minute).Before(since) { // a file's clock is coarse
			continue
		}
		file, err := os.Open(filepath.Join(b.dir, info.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := errors.Join(r.takeLines(file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// takeLines passes over a last line that has no end: it is being written, or never was.
func (r *reading) takeLines(from io.Reader) error {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		entry := new(hakubev1.AuditEntry)
		if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(line, entry); err != nil || entry.GetId() == "" {
			r.damaged++
		} else {
			r.take(entry)
		}
	}
}

func (r *reading) take(entry *hakubev1.AuditEntry) {
	if set := entry.GetNodeSet(); set != "" {
		if r.nodeSets[set] == nil {
			r.nodeSets[set] = entry.GetNodes()
		}
		entry.Nodes, entry.NodeSet = r.nodeSets[set], ""
	}
	first := r.byID[entry.GetId()]
	if first == nil {
		r.byID[entry.GetId()] = entry
		return
	}
	if len(entry.GetNodes()) > 0 {
		first.Nodes = entry.GetNodes()
	}
	first.Subject, first.Outcome = cmp.Or(entry.GetSubject(), first.GetSubject()), cmp.Or(entry.GetOutcome(), first.GetOutcome())
	first.Job, first.Run = cmp.Or(entry.GetJob(), first.GetJob()), cmp.Or(entry.GetRun(), first.GetRun())
	first.Follows = cmp.Or(entry.GetFollows(), first.GetFollows())
}
