package minion

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"slices"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// followEvery is how often a connected minion looks the master's name up.
	followEvery  = 10 * time.Second
	probeTimeout = 5 * time.Second
)

// counterpart is the master at the other end of a session.
type counterpart struct {
	address     string
	certificate *x509.Certificate
}

// counterpartOf takes the context of a stream that has been answered.
func counterpartOf(ctx context.Context) counterpart {
	remote, _ := peer.FromContext(ctx)
	return counterpart{remote.Addr.String(), remote.AuthInfo.(credentials.TLSInfo).State.PeerCertificates[0]}
}

// follow returns an error once the master of a session is superseded. Without it,
// an old master that still runs would keep its minions wherever the name leads.
func (l *link) follow(ctx context.Context, present counterpart) error {
	for {
		select {
		case <-time.After(followEvery):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		l.meetSuccessor(ctx, present)
		if err := l.epochs.admit(present.certificate); err != nil {
			return err
		}
	}
}

// meetSuccessor shakes hands with whoever has the name, if the present master has
// lost it. That raises the epoch only if a later master of this fleet answers.
func (l *link) meetSuccessor(ctx context.Context, present counterpart) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	name, _, _ := net.SplitHostPort(l.address) // masterAddress made it
	host, _, _ := net.SplitHostPort(present.address)
	if addresses, err := net.DefaultResolver.LookupHost(ctx, name); err != nil || slices.Contains(addresses, host) {
		return
	}
	dialer := tls.Dialer{Config: l.tls}
	if conn, err := dialer.DialContext(ctx, "tcp", l.address); err == nil {
		_ = conn.Close()
	}
}

// leave tells the master of the open connection why, and hangs up.
func (l *link) leave(ctx context.Context) {
	l.showProof(ctx, l.client)
	if conn := l.socket.Load(); conn != nil {
		_ = (*conn).Close()
	}
}

// tellSuperseded lets a master that has the name know why it is refused.
func (l *link) tellSuperseded(ctx context.Context) {
	anyEpoch := l.tls.Clone()
	anyEpoch.VerifyConnection = nil
	if conn, err := dial(l.address, anyEpoch); err == nil {
		l.showProof(ctx, hakubev1.NewMinionServiceClient(conn))
		_ = conn.Close()
	}
}

// showProof ignores a failure, since nothing rests on the old master's hearing.
func (l *link) showProof(ctx context.Context, client hakubev1.MinionServiceClient) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, _ = client.Superseded(ctx, &hakubev1.SupersededRequest{Certificate: l.epochs.proof()})
}

// connect makes the link's own connections, and keeps the last for leave.
func (l *link) connect(ctx context.Context, address string) (net.Conn, error) {
	conn, err := dialTCP(ctx, address)
	if err == nil {
		l.socket.Store(&conn)
	}
	return conn, err
}
