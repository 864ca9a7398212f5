// Package page serves the read-only status page. It is a client of the operator's
// API, and calls nothing that changes anything or that reads the pillar.
//
// A tab holds one stream of server-sent events. The stream carries named parts, each
// a JSON document that is sent again when it changes. Parts come from feeds, which
// all tabs share, and which ask the master only while some tab follows them.
package page

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
	"path"
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

//go:embed assets
var assets embed.FS

// contentTypes are given here, since the system's table may be wrong, and a browser then refuses a module.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

type page struct {
	master grpc.ClientConnInterface
	feeds  *feeds
	// listed is the master's last list of runs.
	listed atomic.Pointer[hakubev1.ListRunsResponse]
	// searching lets one search at a time reach the master.
	searching chan struct{}
}

// New gives the page, to be served behind a Door. It stops asking the master when ctx ends.
func New(ctx context.Context, master grpc.ClientConnInterface) http.Handler {
	return &page{master: master, feeds: &feeds{ctx: ctx, open: map[string]*feed{}}, searching: make(chan struct{}, 1)}
}

func (p *page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Path
	switch name {
	case "/events":
		p.serveEvents(w, r)
		return
	case "/":
		name = "/index.html"
	}
	content, err := fs.ReadFile(assets, "assets"+name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	_, _ = w.Write(content) // the browser has left
}
