package broker

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

const defaultPort = "4222"

var hostName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)

// Settings is the pillar's heading "nats".
type Settings struct {
	// Servers are those of an external bus. With none, the master is the bus.
	Servers []Server `arg:"urls"`
	// RoutePort is where the servers reach each other.
	RoutePort int `arg:"route_port" default:"6222"`
}

// SettingsOf reads the heading from a whole pillar.
func SettingsOf(pillar *value.Dict) (Settings, error) {
	var whole struct {
		NATS   Settings    `arg:"nats"`
		Others *value.Dict `arg:",extra"`
	}
	err := schema.Decode(pillar, &whole)
	return whole.NATS, err
}

// Validate refuses servers that could not all listen.
func (s Settings) Validate() error {
	var problems schema.Problems
	if s.RoutePort < 1 || s.RoutePort > 65535 {
		problems = append(problems, schema.Problem{Key: "route_port", Message: "must be a port from 1 to 65535"})
	}
	for i, server := range s.Servers {
		key := "urls:" + strconv.Itoa(i)
		switch {
		case server.Host == "": // already reported
		case slices.ContainsFunc(s.Servers[:i], func(earlier Server) bool { return earlier.Host == server.Host }):
			problems = append(problems, schema.Problem{At: server.at, Key: key, Message: "has the host of an earlier one: each server needs its own"})
		case server.Port == strconv.Itoa(s.RoutePort):
			problems = append(problems, schema.Problem{At: server.at, Key: key, Message: "has the port of route_port, which is for the servers alone"})
		}
	}
	return problems.Err()
}

// Addresses gives HOST:PORT of each server.
func (s Settings) Addresses() (addresses []string) {
	for _, server := range s.Servers {
		addresses = append(addresses, net.JoinHostPort(server.Host, server.Port))
	}
	return addresses
}

// Server is where the master and minions reach one NATS server.
type Server struct {
	Host, Port string
	at         value.Origin
}

// UnmarshalValue implements schema.Unmarshaler.
func (s *Server) UnmarshalValue(v value.Value, at value.Origin) (err error) {
	text, _ := v.(string)
	*s, err = parseServer(text)
	s.at = at
	return err
}

// parseServer reads [tls://|nats://]HOST[:PORT]. TLS is used whatever the scheme.
func parseServer(text string) (Server, error) {
	if strings.Contains(text, "@") {
		return Server{}, errors.New("must hold no user or password: the master and minions prove themselves by their keys")
	}
	text = strings.ToLower(text)
	if scheme, rest, ok := strings.Cut(text, "://"); ok && (scheme == "tls" || scheme == "nats") {
		text = rest
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port, _ = net.SplitHostPort(text + ":" + defaultPort)
	}
	number, err := strconv.ParseUint(port, 10, 16)
	address, notAddress := netip.ParseAddr(host)
	if err != nil || number == 0 || address.IsUnspecified() || address.Zone() != "" || notAddress != nil && !hostName.MatchString(host) {
		return Server{}, errors.New("must be as in tls://nats1.example.org:4222, with a name or address that every minion can reach")
	}
	return Server{Host: host, Port: strconv.FormatUint(number, 10)}, nil
}
