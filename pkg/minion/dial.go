package minion

import (
	"context"
	"crypto/tls"
	"math/rand/v2"
	"net"
	"net/url"
	"time"

	"google.golang.org/grpc"
	grpcbackoff "google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/pki"
)

const (
	firstPause = 100 * time.Millisecond
	// longestPause is well within the time for which a master waits for a minion.
	longestPause = 3 * time.Second
	dialLimit    = 15 * time.Second
	// handshakeLimit is longer, since to give up on a master that a whole fleet keeps busy only adds to its work.
	handshakeLimit = time.Minute
)

// dial makes a connection that looks the master's name up at every attempt, and
// spreads its attempts so that a fleet does not return all at once.
func dial(address string, config *tls.Config, more ...grpc.DialOption) (*grpc.ClientConn, error) {
	target := url.URL{Scheme: "passthrough", Path: "/" + address} // escapes an IPv6 zone
	return grpc.NewClient(target.String(), append([]grpc.DialOption{
		grpc.WithTransportCredentials(credentials.NewTLS(config)),
		grpc.WithAuthority(pki.MasterName),
		grpc.WithContextDialer(dialTCP),
		grpc.WithReadBufferSize(4 << 10),
		grpc.WithStaticStreamWindowSize(wirecall.Window),
		grpc.WithStaticConnWindowSize(wirecall.Window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(wirecall.MaxMessage)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 15 * time.Second, Timeout: 10 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           grpcbackoff.Config{BaseDelay: firstPause, Multiplier: 1.6, Jitter: 0.6, MaxDelay: longestPause},
			MinConnectTimeout: handshakeLimit,
		}),
	}, more...)...)
}

func dialTCP(ctx context.Context, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: dialLimit}).DialContext(ctx, "tcp", address)
}

// backoff is a pause that doubles up to a limit, with jitter.
type backoff struct{ next, limit time.Duration }

func newBackoff(limit time.Duration) *backoff { return &backoff{next: firstPause, limit: limit} }

func (b *backoff) wait(ctx context.Context) error {
	pause := b.next/2 + rand.N(b.next/2)
	b.next = min(2*b.next, b.limit)
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
