package broker

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/hakube/hakube/pkg/bus"
	"github.com/hakube/hakube/pkg/internal/pace"
	"github.com/hakube/hakube/pkg/pki"
)

const masterUser = "master"

// Embed runs the bus in this process, on address.
func (b *Broker) Embed(address string, authority *pki.Authority, epoch uint64, fleet Fleet) (err error) {
	b.fleet, b.account = fleet, server.DEFAULT_GLOBAL_ACCOUNT
	if b.issuer, err = nkeys.CreateAccount(); err != nil {
		return err
	}
	password := rand.Text()
	options, err := serverOptions(address, pace.Handshakes(pki.MasterTLS(authority, epoch, tls.RequireAndVerifyClientCert)), b.issuer, password)
	if err != nil {
		return err
	}
	embedded, err := server.NewServer(options)
	if err != nil {
		return err
	}
	b.closers = append(b.closers, func() { stop(embedded) })
	if err := start(embedded); err != nil {
		return fmt.Errorf("cannot start the bus on %s: %w", address, err)
	}
	b.addresses = []string{embedded.Addr().String()}
	b.disconnect = func(c client) { _ = embedded.DisconnectClientByID(c.id) } // fails only for one that has gone already
	conn, err := nats.Connect("", nats.InProcessServer(embedded), nats.UserInfo(masterUser, password), nats.MaxReconnects(-1), nats.ErrorHandler(b.onError))
	if err != nil {
		return err
	}
	b.closers = append(b.closers, conn.Close)
	return errors.Join(b.listen(conn), conn.Flush())
}

func start(embedded *server.Server) error {
	var log fatalLog
	embedded.SetLogger(&log, false, false)
	embedded.Start()
	if log.err() == nil && !embedded.ReadyForConnections(10*time.Second) {
		return errors.New("the server did not start within 10s")
	}
	return log.err()
}

// stop closes the server's port and connections. The server then waits out each callout
// that nobody is left to answer, but it holds nothing that makes this worth waiting for.
func stop(embedded *server.Server) {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		embedded.Shutdown()
	}()
	select {
	case <-stopped:
	case <-time.After(2 * time.Second):
	}
}

func serverOptions(address string, config *tls.Config, issuer nkeys.KeyPair, password string) (*server.Options, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.Atoi(portText)
	if err != nil {
		return nil, fmt.Errorf("address %s: the port is not a number", address)
	}
	if port == 0 {
		port = server.RANDOM_PORT
	}
	issuerKey, err := issuer.PublicKey()
	if err != nil {
		return nil, err
	}
	return &server.Options{
		Host:           host,
		Port:           port,
		NoSigs:         true,
		MaxPayload:     bus.MaxPayload,
		TLSConfig:      config,
		TLSTimeout:     bus.HandshakeLimit.Seconds(),
		AuthTimeout:    bus.HandshakeLimit.Seconds(),
		Users:          []*server.User{{Username: masterUser, Password: password}},
		AuthCallout:    &server.AuthCallout{Issuer: issuerKey, AuthUsers: []string{masterUser}, Account: server.DEFAULT_GLOBAL_ACCOUNT},
		NoSublistCache: true,
		// A client gives up if it is pinged before it is admitted, which in a fleet's return can take seconds.
		DisableShortFirstPing: true,
	}, nil
}

// fatalLog keeps the error with which the server gave up starting.
type fatalLog struct {
	mu    sync.Mutex
	fatal error
}

func (l *fatalLog) Fatalf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fatal = fmt.Errorf(format, args...)
}

func (l *fatalLog) err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fatal
}

func (*fatalLog) Noticef(string, ...any) {}
func (*fatalLog) Warnf(string, ...any)   {}
func (*fatalLog) Errorf(string, ...any)  {}
func (*fatalLog) Debugf(string, ...any)  {}
func (*fatalLog) Tracef(string, ...any)  {}
