// Package systemd talks to the machine's service manager over D-Bus.
package systemd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/coreos/go-systemd/v22/dbus"
	bus "github.com/godbus/dbus/v5"
)

const (
	busName    = "org.freedesktop.systemd1"
	objectPath = "/org/freedesktop/systemd1"

	connectTimeout = 30 * time.Second
)

// Manager is a connection to systemd. It ends with the context given to Connect.
type Manager struct {
	*connection
	// unbind frees the connection from that context, unless it has ended.
	unbind func() bool
}

type connection struct {
	conn *dbus.Conn
	raw  bus.BusObject // for the methods that go-systemd lacks
}

// Booted tells whether systemd is this machine's init.
func Booted() bool {
	info, err := os.Stat("/run/systemd/system")
	return err == nil && info.IsDir()
}

// Connect uses systemd's private socket as root, which needs no bus daemon,
// and the system bus otherwise.
func Connect(ctx context.Context) (*Manager, error) {
	if !Booted() {
		return nil, errors.New("this machine does not run systemd, the only supported service manager")
	}
	c := spare.take()
	if c == nil {
		var err error
		if c, err = open(ctx); err != nil {
			return nil, fmt.Errorf("connect to systemd: %w", err)
		}
	}
	return &Manager{c, context.AfterFunc(ctx, c.conn.Close)}, nil
}

// Close ends the use of the connection.
func (m *Manager) Close() {
	if m.unbind() {
		spare.offer(m.connection)
	}
}

// open gives a connection that outlives ctx.
func open(ctx context.Context) (c *connection, err error) {
	c = new(connection)
	c.conn, err = dbus.NewConnection(func() (*bus.Conn, error) {
		dialled, err := dial(ctx)
		if err == nil && c.raw == nil {
			c.raw = dialled.Object(busName, objectPath)
		}
		return dialled, err
	})
	return c, err
}

func dial(ctx context.Context) (*bus.Conn, error) {
	var c *bus.Conn
	var err error
	private := os.Geteuid() == 0
	if private {
		c, err = bus.Dial("unix:path=/run/systemd/private")
	} else {
		c, err = bus.SystemBusPrivate()
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, connectTimeout, fmt.Errorf("no answer within %s", connectTimeout))
	defer cancel()
	unbind := context.AfterFunc(ctx, func() { _ = c.Close() })
	err = c.Auth([]bus.Auth{bus.AuthExternal(strconv.Itoa(os.Geteuid()))})
	if err == nil && private {
		err = awaken(ctx, c)
	} else if err == nil {
		err = c.Hello()
	}
	if !unbind() {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// awaken pings until systemd answers, because go-systemd's own first call has
// no deadline. It pings again in case systemd read the first ping along with
// the end of authentication and left it in its buffer.
func awaken(ctx context.Context, c *bus.Conn) error {
	const maxPings = 32
	answers := make(chan *bus.Call, maxPings)
	for i := range maxPings {
		c.Object(busName, objectPath).GoWithContext(ctx, "org.freedesktop.DBus.Peer.Ping", 0, answers)
		select {
		case call := <-answers:
			return call.Err
		case <-time.After(time.Millisecond << i):
		}
	}
	return errors.New("no answer")
}
