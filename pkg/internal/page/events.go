package page

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"
	"unicode/utf8"
)

const (
	// beat is how often a tab is told the time. It takes a silence for the loss of this server.
	beat         = 2 * time.Second
	writeTimeout = 30 * time.Second
)

// wanted gives the feeds that a tab asks for, by key. All get the runs, which also show whether the master answers.
func (p *page) wanted(query url.Values) map[string]func(context.Context, *feed) {
	wanted := map[string]func(context.Context, *feed){"runs": p.listRuns}
	if query.Has("cluster") {
		wanted["cluster"] = p.watchCluster
	}
	if id := query.Get("run"); id != "" {
		wanted["run "+id] = func(ctx context.Context, f *feed) { p.watchRun(ctx, f, id) }
	}
	if target, after := query.Get("target"), query.Get("after"); query.Has("target") {
		wanted[fmt.Sprintf("search %q %q", target, after)] = func(ctx context.Context, f *feed) { p.search(ctx, f, target, after) }
	}
	return wanted
}

func (p *page) serveEvents(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if !utf8.ValidString(query.Get("run")) || !utf8.ValidString(query.Get("target")) || !utf8.ValidString(query.Get("after")) {
		http.Error(w, "The query is not UTF-8 text.", http.StatusBadRequest)
		return
	}
	wake := make(chan struct{}, 1)
	var followed []*feed
	for key, produce := range p.wanted(query) {
		f, leave := p.feeds.follow(key, produce, wake)
		defer leave()
		followed = append(followed, f)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	out, sent := http.NewResponseController(w), map[string][]byte{}
	beats := time.NewTicker(beat)
	defer beats.Stop()
	for {
		// One event holds all that is new, so that the page never draws half of an update.
		event := fmt.Appendf(nil, `data: {"now":%d`, time.Now().UnixMilli())
		for _, f := range followed {
			parts := f.current()
			for _, name := range slices.Sorted(maps.Keys(parts)) {
				if !bytes.Equal(sent[name], parts[name]) {
					sent[name], event = parts[name], fmt.Appendf(event, ",%q:%s", name, parts[name])
				}
			}
		}
		_ = out.SetWriteDeadline(time.Now().Add(writeTimeout)) // if it fails, so does the write
		if _, err := w.Write(append(event, "}\n\n"...)); err != nil || out.Flush() != nil {
			return
		}
		select {
		case <-wake:
		case <-beats.C:
		case <-r.Context().Done():
			return
		}
	}
}
