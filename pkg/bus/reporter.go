package bus

import (
	"crypto/tls"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"
)

// HandshakeLimit is generous because a whole fleet may connect at once, and each that gave up would add to the work.
const HandshakeLimit = 45 * time.Second

// Reporter is a minion's connection to the bus. It only publishes.
type Reporter struct {
	id   string
	conn *nats.Conn
}

// Dial keeps a connection up until Close, and calls connected each time it is
// made, since what was published in between may be lost.
func Dial(id string, addresses []string, config *tls.Config, connected func(), failed func(error)) (*Reporter, error) {
	var retries retries
	up := func(*nats.Conn) {
		retries.reset()
		connected()
	}
	conn, err := nats.Connect("tls://"+strings.Join(addresses, ",tls://"),
		nats.Secure(config),
		nats.Dialer(&net.Dialer{Timeout: 10 * time.Second}),
		nats.Timeout(HandshakeLimit),
		nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectToServer(retries.next),
		nats.PingInterval(30*time.Second),
		nats.ReconnectBufSize(MaxPayload),
		nats.ConnectHandler(up),
		nats.ReconnectHandler(up),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { failed(err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { failed(err) }),
	)
	if err != nil {
		return nil, err
	}
	return &Reporter{id: id, conn: conn}, nil
}

// Publish sends a message as this minion, with no acknowledgement.
func (r *Reporter) Publish(kind Kind, message proto.Message) error {
	data, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	return r.conn.Publish(Subject(r.id, kind), data)
}

// Close ends the connection.
func (r *Reporter) Close() { r.conn.Close() }
