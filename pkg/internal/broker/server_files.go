package broker

import (
	"bytes"
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"google.golang.org/protobuf/types/known/timestamppb"

	files "github.com/hakube/hakube/deploy/nats"
	"github.com/hakube/hakube/pkg/bus"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// site is what the configuration's template sees. Settings has made its text safe within quotes.
type site struct {
	Name, Listen, RouteListen, RouteAddress string
	Routes                                  []string
	Account, Issuer, Reader, Warden         string
	MaxPayload, HandshakeSeconds            int
}

// Issue certifies one of the servers, and gives all its files but the key.
func (k *Keys) Issue(settings Settings, request *hakubev1.IssueBusServerRequest) (*hakubev1.IssueBusServerResponse, error) {
	server, err := settings.find(request.GetServer())
	if err != nil {
		return nil, err
	}
	listen := cmp.Or(request.GetListen(), "0.0.0.0") // on which Go takes IPv6 too
	if address, err := netip.ParseAddr(listen); err != nil || address.Zone() != "" {
		return nil, refusal.BadInput("--listen must be an IP address, with no port")
	}
	key, err := pki.RequestKey(request.GetCsr())
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	configuration, err := k.configure(settings, server, listen)
	if err != nil {
		return nil, err
	}
	// A server is also a client, of the others.
	cert, err := k.servers.Sign(key, &hakubev1.CertificateSpec{CommonName: "hknats", Names: []string{server.Host}, Server: true, Client: true}, pki.LeafLifetime)
	if err == nil {
		err = k.noteIssued(server.Host, cert)
	}
	if err != nil {
		return nil, err
	}
	return &hakubev1.IssueBusServerResponse{Expires: timestamppb.New(cert.NotAfter), Files: map[string][]byte{
		"nats-server.conf": configuration, "hknats.service": files.Unit,
		"cert.pem": pki.EncodeCertificates(cert), "bus-ca.pem": k.servers.TrustPEM(), "fleet-ca.pem": k.fleet.TrustPEM(),
	}}, nil
}

func (s Settings) find(name string) (Server, error) {
	if len(s.Servers) == 0 {
		return Server{}, refusal.BadInput("the pillar has no nats:urls: list the servers there first, in a file that top.sls gives to '*'")
	}
	wanted, _ := parseServer(name)
	i := slices.IndexFunc(s.Servers, func(server Server) bool { return server.Host == cmp.Or(wanted.Host, name) })
	if i < 0 {
		return Server{}, refusal.BadInput("nats:urls has no such server; it has %s", strings.Join(s.Addresses(), ", "))
	}
	return s.Servers[i], nil
}

func (k *Keys) configure(settings Settings, server Server, listen string) ([]byte, error) {
	routePort := strconv.Itoa(settings.RoutePort)
	here := site{
		Name: server.Host, Listen: net.JoinHostPort(listen, server.Port),
		RouteListen: net.JoinHostPort(listen, routePort), RouteAddress: net.JoinHostPort(server.Host, routePort),
		Account: fleetAccount, Issuer: public(k.issuer), Reader: public(k.reader), Warden: public(k.warden),
		MaxPayload: bus.MaxPayload, HandshakeSeconds: int(bus.HandshakeLimit.Seconds()),
	}
	for _, other := range settings.Servers {
		if other.Host != server.Host {
			here.Routes = append(here.Routes, net.JoinHostPort(other.Host, routePort))
		}
	}
	parsed, err := template.New("nats-server.conf").Parse(files.Configuration)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = parsed.Execute(&text, here)
	return text.Bytes(), err
}
