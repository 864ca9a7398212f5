package master

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"github.com/hakube/hakube/pkg/internal/pace"
	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/pki"
)

const (
	handshakeLimit = time.Minute
	// maxConnections is for one key: a session, and one for each transfer and each "hkminion call".
	maxConnections = 64
	// A caller with no certificate may only enrol. Together these bound what all such can make the master hold.
	maxStrangers  = 256
	strangerBytes = 512 << 10
	strangerStay  = 30 * time.Second
)

// connectionOptions serve TLS, and bound what each caller's connections and calls may cost.
func (m *Master) connectionOptions(config *tls.Config) []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.Creds(door{credentials.NewTLS(pace.Handshakes(config)), &pace.Places{Each: maxConnections}, pace.NewRoom(maxStrangers, strangerStay)}),
		grpc.InTapHandle(newCallLimits(m.parts.Fleet.ExpectsTunnel).admit),
		grpc.MaxRecvMsgSize(wirecall.MaxMessage),
		grpc.MaxHeaderListSize(16 << 10),
		grpc.MaxConcurrentStreams(128),
		grpc.StaticStreamWindowSize(wirecall.Window),
		grpc.StaticConnWindowSize(wirecall.Window),
		// TLS has a buffer of its own.
		grpc.ReadBufferSize(0),
		grpc.ConnectionTimeout(handshakeLimit),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 10 * time.Second, Timeout: 10 * time.Second, MaxConnectionIdle: time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second}),
	}
}

// door counts connections once their handshake has shown whose they are. It trusts operators.
type door struct {
	credentials.TransportCredentials
	minions   *pace.Places
	strangers *pace.Room
}

func (d door) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	conn, info, err := d.TransportCredentials.ServerHandshake(raw)
	if err != nil {
		return nil, nil, err
	}
	if cert := certificateOf(info); cert == nil {
		conn, err = d.admitStranger(conn)
	} else if who, notMinion := pki.IdentityOf(cert); notMinion == nil {
		conn, err = d.admitMinion(conn, who)
	}
	if err != nil {
		_ = raw.Close()
	}
	return conn, info, err
}

func (d door) admitMinion(conn net.Conn, who pki.Identity) (net.Conn, error) {
	leave, ok := d.minions.Take(who.Fingerprint)
	if !ok {
		return nil, errors.New(who.ID + " has too many connections")
	}
	return countedConn{conn, leave}, nil
}

// admitStranger waits for a place, since a whole fleet may enrol at once.
func (d door) admitStranger(conn net.Conn) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), handshakeLimit)
	defer cancel()
	over, leave, err := d.strangers.Borrow(ctx, 1)
	if err != nil {
		return nil, err
	}
	go func() {
		<-over
		_ = conn.Close()
	}()
	return &rationedConn{countedConn{conn, leave}, strangerBytes}, nil
}

// certificateOf gives the one that a caller has proved, or nil.
func certificateOf(info credentials.AuthInfo) *x509.Certificate {
	if secured, _ := info.(credentials.TLSInfo); len(secured.State.VerifiedChains) > 0 {
		return secured.State.VerifiedChains[0][0]
	}
	return nil
}

type countedConn struct {
	net.Conn
	leave func()
}

func (c countedConn) Close() error {
	defer c.leave()
	return c.Conn.Close()
}

// rationedConn ends once it has read so much.
type rationedConn struct {
	countedConn
	left int
}

func (c *rationedConn) Read(p []byte) (int, error) {
	if c.left <= 0 {
		return 0, errors.New("too much from a caller with no certificate")
	}
	n, err := c.Conn.Read(p)
	c.left -= n
	return n, err
}
