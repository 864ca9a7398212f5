package pace

import (
	"context"
	"crypto/tls"
	"time"
)

const (
	handshakesAtOnce = 64
	handshakeTurn    = time.Second
)

// Handshakes gives a server's configuration under which clients take turns. When a whole fleet
// comes at once, each then finishes promptly, and those already connected are still served.
// config must have no GetConfigForClient.
func Handshakes(config *tls.Config) *tls.Config {
	room, paced := NewRoom(handshakesAtOnce, handshakeTurn), config.Clone()
	paced.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		_, giveBack, err := room.Borrow(hello.Context(), 1)
		if err != nil {
			return nil, err
		}
		// The handshake's context ends with the handshake, whether or not that succeeds.
		context.AfterFunc(hello.Context(), giveBack)
		return nil, nil
	}
	return paced
}
