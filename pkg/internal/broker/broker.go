// Package broker is the master's end of the bus: a NATS server inside it, or
// its connection to a cluster of them. It also hands the master's events to their followers.
package broker

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/hakube/hakube/pkg/bus"
	"github.com/hakube/hakube/pkg/internal/pace"
	"github.com/hakube/hakube/pkg/pki"
)

// Fleet says who may use the bus, and takes what they publish.
type Fleet interface {
	Check(pki.Identity) error
	// Report gets the subject's id, which the server has checked against the sender's certificate.
	Report(id string, kind bus.Kind, data []byte)
}

// Broker is safe for concurrent use once Embed or Join has returned. Until then only events work.
type Broker struct {
	followers

	fleet     Fleet
	addresses []string
	trustPEM  []byte
	// issuer signs the permissions of minions, which belong to account.
	issuer  nkeys.KeyPair
	account string
	// disconnect closes a connection, if it is still open and its server can be told.
	disconnect func(client)
	// doubt is signalled when a server may hold a connection that it should not.
	doubt   chan struct{}
	closers []func()

	reports, connections, warnings pace.Rate

	mu      sync.Mutex
	clients map[string][]client
}

// New makes a broker with no bus yet.
func New() *Broker {
	return &Broker{
		clients: map[string][]client{}, doubt: make(chan struct{}, 1),
		// These leave room for a minion that keeps to its own limits, and whose messages were held up.
		reports:     pace.Rate{Every: bus.ReportEvery / 2, Burst: 3 * bus.ReportBurst},
		connections: pace.Rate{Every: 10 * time.Second, Burst: 30},
		warnings:    pace.Rate{Every: time.Minute, Burst: 1},
	}
}

// Addresses are where minions reach the bus, as HOST:PORT.
func (b *Broker) Addresses() []string { return b.addresses }

// Address is the same, for a person.
func (b *Broker) Address() string { return strings.Join(b.addresses, ",") }

// TrustPEM verifies external servers. It is nil for the embedded one, which has the master's certificate.
func (b *Broker) TrustPEM() []byte { return b.trustPEM }

// listen subscribes to reports first, so that none of an admitted minion is missed.
func (b *Broker) listen(conn *nats.Conn) error {
	_, err := conn.Subscribe(bus.AllMinions, b.takeReport)
	_, calloutErr := conn.Subscribe(server.AuthCalloutSubject, func(m *nats.Msg) {
		go func() {
			answer, err := b.answer(string(m.Data))
			if err == nil {
				err = m.Respond([]byte(answer))
			}
			if err != nil && !conn.IsClosed() {
				b.warn("cannot answer the bus's auth callout", "error", err)
			}
		}()
	})
	return errors.Join(err, calloutErr)
}

// takeReport hangs up on a flood, which would otherwise crowd out the reports of others.
func (b *Broker) takeReport(m *nats.Msg) {
	id, kind, ok := bus.ParseSubject(m.Subject)
	if ok && b.reports.Allow(id) {
		b.fleet.Report(id, kind, m.Data)
	} else if ok && b.hangUp(id) {
		slog.Warn("a minion reports too often, and is put off the bus for a while", "minion", id)
	}
}

// warn logs each text at most once a minute.
func (b *Broker) warn(text string, args ...any) {
	if b.warnings.Allow(text) {
		slog.Warn(text, args...)
	}
}

func (b *Broker) onError(_ *nats.Conn, _ *nats.Subscription, err error) {
	b.warn("trouble on the bus", "error", err)
}

// run starts work that Close ends and waits for.
func (b *Broker) run(work func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	var working sync.WaitGroup
	working.Go(func() { work(ctx) })
	b.closers = append(b.closers, working.Wait, stop)
}

// Close leaves the bus, and stops the embedded server.
func (b *Broker) Close() {
	for _, closePart := range slices.Backward(b.closers) {
		closePart()
	}
}
