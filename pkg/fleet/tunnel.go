package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/relay"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// tunnel is a connection that the master has asked a minion for.
type tunnel struct {
	minion string
	// far is the end that is joined to the minion's stream.
	far     net.Conn
	session context.Context
	opened  chan error
}

// Dial connects to a loopback port of a minion through its gRPC connection.
// The minion opens only ports that the map with that digest lists as its own.
func (f *Fleet) Dial(ctx context.Context, id string, port uint32, mapDigest string) (net.Conn, error) {
	s := f.sessionOf(id)
	if s == nil {
		return nil, fmt.Errorf("the minion %s is not connected", id)
	}
	near, far := net.Pipe()
	key, t := rand.Text(), &tunnel{minion: id, far: far, session: s.ctx, opened: make(chan error, 1)}
	f.tunnels.Store(key, t)
	defer f.tunnels.Delete(key)
	s.send(&hakubev1.SessionResponse{Message: &hakubev1.SessionResponse_OpenTunnel{
		OpenTunnel: &hakubev1.OpenTunnel{Id: key, Port: port, MapDigest: mapDigest},
	}})
	var err error
	select {
	case err = <-t.opened:
	case <-s.ctx.Done():
		err = fmt.Errorf("the minion %s disconnected", id)
	case <-ctx.Done():
		err = fmt.Errorf("the minion %s did not answer: %w", id, ctx.Err())
	}
	if err != nil {
		_ = near.Close()
		return nil, err
	}
	return near, nil
}

// ExpectsTunnel tells whether a Dial is waiting for the minion id.
func (f *Fleet) ExpectsTunnel(id string) bool {
	for _, t := range f.tunnels.Range {
		if t.(*tunnel).minion == id {
			return true
		}
	}
	return false
}

// ServeTunnel joins a stream from the minion id to the Dial that asked for it.
func (f *Fleet) ServeTunnel(id string, stream hakubev1.MinionService_TunnelServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	found, _ := f.tunnels.Load(first.GetId())
	t, ok := found.(*tunnel)
	if !ok || t.minion != id || !f.tunnels.CompareAndDelete(first.GetId(), t) {
		return refusal.Denied("no such tunnel was asked of %s", id)
	}
	if first.GetError() != "" {
		t.opened <- errors.New(first.GetError())
		return nil
	}
	t.opened <- nil
	relay.Join(t.session, t.far,
		func(data []byte) error { return stream.Send(&hakubev1.TunnelResponse{Data: data}) },
		func() ([]byte, error) {
			message, err := stream.Recv()
			return message.GetData(), err
		})
	return nil
}
