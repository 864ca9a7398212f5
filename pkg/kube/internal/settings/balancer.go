package settings

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// Balancer is the heading "api:lb".
type Balancer struct {
	Address       Host    `arg:"address"`
	SecondAddress Address `arg:"second_address"`
	Port          uint16  `arg:"port,required"`
	Unicast       bool    `arg:"unicast"`
	RouterID      *uint8  `arg:"router_id"`
	Stats         struct {
		Enabled  bool   `arg:"enabled"`
		Port     uint16 `arg:"port,required"`
		User     string `arg:"user,required"`
		Password string `arg:"password"`
	} `arg:"stats"`
}

// Addresses gives those of Address and SecondAddress that are IP addresses.
func (b Balancer) Addresses() (addresses []netip.Addr) {
	first, _ := netip.ParseAddr(string(b.Address))
	return slices.DeleteFunc([]netip.Addr{first, b.SecondAddress.Addr}, func(a netip.Addr) bool { return !a.IsValid() })
}

// Ingress is the heading "ingress".
type Ingress struct {
	Ports Passages `arg:"ports"`
}

// Passage leads from a port of the balancers to a NodePort.
type Passage struct{ Port, NodePort uint16 }

// Passages is a mapping of ports to NodePorts.
type Passages struct{ all []Passage }

// All lists them in order of port.
func (p Passages) All() []Passage { return p.all }

// NodePort gives where a port leads, or 0.
func (p Passages) NodePort(port uint16) uint16 {
	if i := slices.IndexFunc(p.all, func(x Passage) bool { return x.Port == port }); i >= 0 {
		return p.all[i].NodePort
	}
	return 0
}

// UnmarshalValue implements schema.Unmarshaler.
func (p *Passages) UnmarshalValue(v value.Value, _ value.Origin) error {
	given, ok := v.(*value.Dict)
	if !ok {
		return fmt.Errorf("must be a mapping of ports to NodePorts, such as {80: 30080, 443: 30443}, not %s", value.Kind(v))
	}
	var problems entryProblems
	for key, to := range given.All() {
		switch port, nodePort := portNumber(key), portNumber(to); {
		case port == 0:
			problems.add(given, key, "must be a port, from 1 to 65535")
		case nodePort == 0:
			problems.add(given, key, "must lead to a NodePort, from 1 to 65535")
		case p.NodePort(port) != 0:
			problems.add(given, key, "is given both as a number and as text: write it one way")
		default:
			p.all = append(p.all, Passage{port, nodePort})
		}
	}
	slices.SortFunc(p.all, func(a, b Passage) int { return cmp.Compare(a.Port, b.Port) })
	return problems.Err()
}

// portNumber gives 0 for what is none. JSON has only text for keys.
func portNumber(v value.Value) uint16 {
	n, err := strconv.Atoi(value.Str(v))
	if err != nil || n < 1 || n > math.MaxUint16 || strconv.Itoa(n) != value.Str(v) {
		return 0
	}
	return uint16(n)
}

var (
	statsUserPattern     = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)
	statsPasswordPattern = regexp.MustCompile(`^[ -~]{8,}$`)
)

func (s Settings) checkBalancer(pillar *value.Dict) (problems schema.Problems) {
	require := func(holds bool, key, message string) {
		if !holds {
			problems = append(problems, problemAt(pillar, key, message))
		}
	}
	lb := s.API.LB
	require(lb.Port > 0, "api:lb:port", "must be from 1 to 65535")
	require(lb.RouterID == nil || *lb.RouterID > 0, "api:lb:router_id", "must be from 1 to 255")
	const usable = "must be an address at which other machines can reach it"
	if first, err := netip.ParseAddr(string(lb.Address)); err == nil {
		require(first.IsGlobalUnicast(), "api:lb:address", usable)
	}
	if second := lb.SecondAddress; second.IsValid() {
		require(second.IsGlobalUnicast(), "api:lb:second_address", usable)
		require(lb.Address != "" || s.Faulty("api:lb:address"), "api:lb:second_address", "needs api:lb:address beside it")
		require(second.String() != string(lb.Address), "api:lb:second_address", "must differ from api:lb:address")
	}
	require(lb.Stats.Port > 0, "api:lb:stats:port", "must be from 1 to 65535")
	require(statsUserPattern.MatchString(lb.Stats.User), "api:lb:stats:user", "must be of letters, digits and ._-")
	if lb.Stats.Enabled {
		given, _ := value.Lookup(pillar, "api:lb:stats:password", ":")
		text, _ := given.(string)
		require(statsPasswordPattern.MatchString(text), "api:lb:stats:password", "must be 8 or more printable ASCII characters, in quotes: the page has no default password")
	}
	_, ownRange := value.Lookup(pillar, "kubernetes:extra_args:kube-apiserver:service-node-port-range", ":")
	given, _ := value.Lookup(pillar, "ingress:ports", ":")
	if ports, _ := given.(*value.Dict); !ownRange {
		for key, to := range ports.All() {
			if nodePort := portNumber(to); nodePort < 30000 || nodePort > 32767 {
				problems = append(problems, schema.Problem{At: ports.Origin(key), Key: "ingress:ports:" + ports.KeyText(key), Message: "must lead to a NodePort, from 30000 to 32767"})
			}
		}
	}
	if ports := s.Ingress.Ports; s.Addons.Traefik {
		web, secure := ports.NodePort(80), ports.NodePort(443)
		require(web != secure, "ingress:ports", "must give Traefik a NodePort of its own for 80, 443 or both, as in {80: 30080, 443: 30443}")
		require(!s.Dex.Enabled || web != s.Dex.NodePort && secure != s.Dex.NodePort, "ingress:ports", "must not give Traefik the NodePort in dex:node_port")
	}
	return problems
}
