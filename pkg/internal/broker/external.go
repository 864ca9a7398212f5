package broker

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// fleetAccount is the account of minions on external servers.
const fleetAccount = "FLEET"

// Join uses the external servers at addresses. It succeeds while none answers, since
// jobs need no bus, and keeps trying.
func (b *Broker) Join(addresses []string, keys *Keys, fleet Fleet) error {
	b.fleet, b.addresses, b.trustPEM, b.issuer, b.account = fleet, addresses, keys.servers.TrustPEM(), keys.issuer, fleetAccount
	config := b.clientTLS(keys)
	warden, err := b.connect(config, keys.warden, func(*nats.Conn) { b.sweepSoon() })
	if err != nil {
		return err
	}
	b.disconnect = func(c client) {
		request, _ := json.Marshal(server.KickClientReq{CID: c.id}) // a number always encodes
		// A server answers only a request. If this one is lost, the next sweep makes it again.
		_ = warden.PublishRequest(fmt.Sprintf("$SYS.REQ.SERVER.%s.KICK", c.server), nats.NewInbox(), request)
	}
	reader, err := b.connect(config, keys.reader, func(conn *nats.Conn) { slog.Info("joined the bus", "server", conn.ConnectedUrl()) })
	if err != nil {
		return err
	}
	b.run(sweeper{b, warden}.serve)
	return b.listen(reader)
}

// clientTLS shows a certificate of the fleet that is no minion's. It only gets the master past the handshake.
func (b *Broker) clientTLS(keys *Keys) *tls.Config {
	own := keys.fleet.Own(&hakubev1.CertificateSpec{CommonName: pki.MasterName, Client: true}, pki.LeafLifetime)
	return &tls.Config{
		MinVersion:           tls.VersionTLS13,
		RootCAs:              keys.servers.Pool(),
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return own() },
	}
}

func (b *Broker) connect(config *tls.Config, user nkeys.KeyPair, connected nats.ConnHandler) (*nats.Conn, error) {
	away := func(_ *nats.Conn, err error) {
		if err != nil {
			b.warn(`cannot reach a server of nats:urls; each needs the files of "hkmaster nats issue"`, "servers", b.Address(), "error", err)
		}
	}
	conn, err := nats.Connect("tls://"+strings.Join(b.addresses, ",tls://"),
		nats.Secure(config),
		nats.Nkey(public(user), user.Sign),
		nats.Timeout(5*time.Second),
		nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(250*time.Millisecond),
		nats.ReconnectJitter(0, 250*time.Millisecond),
		// No minion can join any server while the master waits on one that hangs.
		nats.PingInterval(3*time.Second),
		nats.ConnectHandler(connected),
		nats.ReconnectHandler(connected),
		nats.DisconnectErrHandler(away),
		nats.ReconnectErrHandler(away),
		nats.ErrorHandler(b.onError),
	)
	if err != nil {
		return nil, fmt.Errorf("cannot use nats:urls: %w", err)
	}
	b.closers = append(b.closers, conn.Close)
	return conn, nil
}
