package audit

import (
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// A caller's first refusals in a window get an entry each, and the rest share one.
const (
	windowLength = 10 * time.Minute
	perWindow    = 20
)

// throttle keeps one caller's flood from hiding another's attempt. Every name but "unknown" is one that the master has certified.
type throttle struct {
	write func(*hakubev1.AuditEntry)

	mu      sync.Mutex
	windows map[string]*window
}

type window struct {
	count int
	// last is the newest refusal that was held back.
	last *hakubev1.AuditEntry
	end  *time.Timer
}

func (t *throttle) pass(entry *hakubev1.AuditEntry) {
	caller := entry.GetOperator()
	t.mu.Lock()
	w := t.windows[caller]
	if w == nil {
		w = &window{end: time.AfterFunc(windowLength, func() { t.endWindow(caller) })}
		t.windows[caller] = w
	}
	w.count++
	held := w.count > perWindow
	if held {
		entry.Repeats, w.last = uint32(w.count-perWindow-1), entry
	}
	t.mu.Unlock()
	if !held {
		t.write(entry)
	}
}

func (t *throttle) endWindow(caller string) {
	t.mu.Lock()
	w := t.windows[caller]
	delete(t.windows, caller)
	t.mu.Unlock()
	if w != nil && w.last != nil {
		t.write(w.last)
	}
}

// held gives the entries that the open windows would end with.
func (t *throttle) held() (entries []*hakubev1.AuditEntry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, w := range t.windows {
		if w.last != nil {
			entries = append(entries, proto.CloneOf(w.last))
		}
	}
	return entries
}

func (t *throttle) close() {
	t.mu.Lock()
	open := t.windows
	t.windows = map[string]*window{}
	t.mu.Unlock()
	for _, w := range open {
		if w.end.Stop(); w.last != nil {
			t.write(w.last)
		}
	}
}
