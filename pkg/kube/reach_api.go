package kube

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/kube/certs"
	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// readyFor is how long a probe vouches for an API server. One that is told to stop serves for longer than this.
const readyFor = time.Second

// readySighting is the API server last seen ready, which spares most steps a probe of every master.
type readySighting struct {
	mu sync.Mutex
	id string
	at time.Time
}

func (s *readySighting) note(id string, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.id, s.at = id, at
}

// since gives its id, or nothing if it was seen before then.
func (s *readySighting) since(then time.Time) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.at.Before(then) {
		return ""
	}
	return s.id
}

// api gives a client that connects to whichever API server is ready first.
func (r reach) api() (*api.Client, error) {
	config, err := r.vault.ClientTLS(certs.Kubernetes, apiName)
	if err != nil {
		return nil, err
	}
	return api.New(r.dialAPI, config)
}

func (r reach) dialAPI(ctx context.Context) (net.Conn, error) {
	if node := r.cluster.Node(r.lastReady.since(time.Now().Add(-readyFor))); node.HasRole(plan.Master) {
		brief, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		if conn, err := r.dialer(node, plan.APIServerPort)(brief); err == nil {
			return conn, nil
		}
	}
	node, err := r.readyMaster(ctx)
	if err != nil {
		return nil, err
	}
	return r.dialer(node, plan.APIServerPort)(ctx)
}

func (r reach) readyMaster(ctx context.Context) (*hakubev1.ClusterNode, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type answer struct {
		node *hakubev1.ClusterNode
		err  error
	}
	masters := r.cluster.WithRole(plan.Master)
	answers := make(chan answer, len(masters))
	for _, node := range masters {
		go func() { answers <- answer{node, r.probe(ctx, apiServer, node)} }()
	}
	err := errNoCluster
	for range masters {
		a := <-answers
		if a.err == nil {
			return a.node, nil
		}
		err = fmt.Errorf("no API server is ready (%s: %w)", a.node.GetId(), a.err)
	}
	return nil, err
}
