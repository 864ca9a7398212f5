package broker

import (
	"errors"
	"slices"
	"strings"

	"github.com/nats-io/jwt/v2"

	"github.com/hakube/hakube/pkg/bus"
	"github.com/hakube/hakube/pkg/pki"
)

// maxClients is how many connections one minion may hold; older ones are closed.
const maxClients = 4

// client is a connection, by the ids that its server gives itself and it.
type client struct {
	server string
	id     uint64
}

// answer replies to a server's auth callout: a minion that the fleet accepts
// may publish on its own subjects, and subscribe to nothing.
func (b *Broker) answer(encoded string) (string, error) {
	request, err := jwt.DecodeAuthorizationRequestClaims(encoded)
	if err != nil {
		return "", err
	}
	response := jwt.NewAuthorizationResponseClaims(request.UserNkey)
	response.Audience = request.Server.ID
	if response.Jwt, err = b.grant(request); err != nil {
		response.Error = err.Error()
	}
	return response.Encode(b.issuer)
}

func (b *Broker) grant(request *jwt.AuthorizationRequestClaims) (string, error) {
	if request.TLS == nil || len(request.TLS.VerifiedChains) == 0 || len(request.TLS.VerifiedChains[0]) == 0 {
		return "", errors.New("no verified certificate")
	}
	certs, err := pki.ParseCertificates([]byte(request.TLS.VerifiedChains[0][0]))
	if err != nil {
		return "", err
	}
	who, err := pki.IdentityOf(certs[0])
	if err != nil {
		return "", err
	}
	if err := b.fleet.Check(who); err != nil {
		return "", err
	}
	if !b.connections.Allow(who.Fingerprint) {
		return "", errors.New(who.ID + " connects too often")
	}
	if err := b.keep(who, client{request.Server.ID, request.ClientInformation.ID}); err != nil {
		return "", err
	}
	user := jwt.NewUserClaims(request.UserNkey)
	user.Name, user.Audience = userOf(who), b.account
	for _, kind := range []bus.Kind{bus.Grains, bus.Heartbeat} {
		user.Pub.Allow.Add(bus.Subject(who.ID, kind))
	}
	user.Sub.Deny.Add(">")
	return user.Encode(b.issuer)
}

// userOf holds the key too, so that a server's list tells a deleted minion from a later one with its id.
func userOf(who pki.Identity) string { return who.ID + "/" + who.Fingerprint }

func identityOf(user string) (who pki.Identity, ok bool) {
	who.ID, who.Fingerprint, ok = strings.Cut(user, "/")
	return who, ok
}

// keep notes a connection of a minion that the fleet has just accepted, for Kick.
// It checks again, since a deletion in between would have missed this one.
func (b *Broker) keep(who pki.Identity, c client) error {
	b.mu.Lock()
	clients := b.clients[who.ID]
	if !slices.Contains(clients, c) {
		clients = slices.Concat(clients, []client{c})
	}
	excess := max(0, len(clients)-maxClients)
	b.clients[who.ID] = clients[excess:]
	b.mu.Unlock()
	for _, old := range clients[:excess] {
		b.disconnect(old)
	}
	return b.fleet.Check(who)
}

// Kick closes the connections of a minion that has been deleted, on every server.
func (b *Broker) Kick(id string) {
	b.hangUp(id)
	b.sweepSoon()
}

// hangUp closes the connections of a minion that are known here, and tells whether there were any.
func (b *Broker) hangUp(id string) bool {
	b.mu.Lock()
	clients := b.clients[id]
	delete(b.clients, id)
	b.mu.Unlock()
	for _, c := range clients {
		b.disconnect(c)
	}
	return len(clients) > 0
}
