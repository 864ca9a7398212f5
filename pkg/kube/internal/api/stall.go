package api

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	// stallAfter is how long a request may go unanswered before its server is asked whether it is ready.
	stallAfter   = 2 * time.Second
	readyTimeout = 4 * time.Second
)

// stallGuard leaves a server that is cut off from etcd. Such a one answers
// pings, so its connection would last, and lets every request run out of time.
type stallGuard struct {
	client *Client
	after  time.Duration
	asking sync.Mutex
}

func (g *stallGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	stalled := time.AfterFunc(g.after, func() {
		if g.asking.TryLock() {
			defer g.asking.Unlock()
			if !g.ready(request.URL.Host) {
				g.client.Abandon()
			}
		}
	})
	defer stalled.Stop()
	return g.client.transport.RoundTrip(request)
}

func (g *stallGuard) ready(host string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
	defer cancel()
	request := &http.Request{URL: &url.URL{Scheme: "https", Host: host, Path: "/readyz"}, Header: http.Header{}}
	response, err := g.client.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}
