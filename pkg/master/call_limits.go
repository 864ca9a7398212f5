package master

import (
	"context"
	"log/slog"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/hakube/hakube/pkg/internal/pace"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// callLimits refuse a call before its message is read. They go by the key, so that
// a deleted minion cannot spend the turns of a later one with its id.
type callLimits struct {
	expectsTunnel              func(id string) bool
	atOnce, tunnels            pace.Places
	calls, sessions, complaint pace.Rate
}

func newCallLimits(expectsTunnel func(id string) bool) *callLimits {
	return &callLimits{
		expectsTunnel: expectsTunnel,
		atOnce:        pace.Places{Each: 32},
		tunnels:       pace.Places{Each: 128},
		calls:         pace.Rate{Every: 20 * time.Millisecond, Burst: 500},
		sessions:      pace.Rate{Every: time.Second, Burst: 30},
		complaint:     pace.Rate{Every: time.Minute, Burst: 1},
	}
}

// admit implements tap.ServerInHandle. A minion repeats a call that it refuses, after a pause.
func (l *callLimits) admit(ctx context.Context, info *tap.Info) (context.Context, error) {
	remote, _ := peer.FromContext(ctx)
	cert := certificateOf(remote.AuthInfo)
	if cert == nil {
		return ctx, nil // the door has bounded it
	}
	who, notMinion := pki.IdentityOf(cert)
	if notMinion != nil {
		return ctx, nil
	}
	id, key, places := who.ID, who.Fingerprint, &l.atOnce
	switch method := info.FullMethodName; {
	case method == hakubev1.MinionService_Tunnel_FullMethodName && l.expectsTunnel(id):
		places = &l.tunnels
	case method == hakubev1.MinionService_Session_FullMethodName:
		if !l.sessions.Allow(key) {
			return ctx, l.refuse(id, "connects too often")
		}
	case !l.calls.Allow(key):
		return ctx, l.refuse(id, "calls too often")
	}
	leave, ok := places.Take(key)
	if !ok {
		return ctx, l.refuse(id, "has too many calls open")
	}
	context.AfterFunc(ctx, leave)
	return ctx, nil
}

func (l *callLimits) refuse(id, fault string) error {
	if l.complaint.Allow(id) {
		slog.Warn("a minion is held back", "minion", id, "reason", "it "+fault)
	}
	return status.Errorf(codes.Unavailable, "%s %s, and must wait", id, fault)
}
