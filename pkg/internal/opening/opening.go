// Package opening reads what a firewall is to let in, such as "9100/tcp from 10.0.0.0/8".
package opening

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// The sources that the cluster map defines.
const (
	Nodes     = "nodes"
	Masters   = "masters"
	Members   = "members"
	Balancers = "balancers"
	Pods      = "pods"
)

var (
	groups    = []string{Nodes, Masters, Members, Balancers, Pods}
	withPorts = []string{"tcp", "udp", "sctp"}
	// portless holds protocols' numbers, since not every system lists their names.
	portless = map[string]int{"ipip": 4, "gre": 47, "esp": 50, "vrrp": 112}
)

// Opening is some traffic, and who may send it: a Group, a Network, or with neither anyone.
type Opening struct {
	// Protocol is tcp, udp or sctp; or the number of another, and then there are no ports.
	Protocol    string
	First, Last uint16
	Group       string
	Network     netip.Prefix
}

// Ports gives "80", "30000-32767", or "" for a protocol that has none.
func (o Opening) Ports() string {
	switch o.First {
	case 0:
		return ""
	case o.Last:
		return fmt.Sprint(o.First)
	}
	return fmt.Sprintf("%d-%d", o.First, o.Last)
}

// UnmarshalValue implements schema.Unmarshaler.
func (o *Opening) UnmarshalValue(v value.Value, at value.Origin) (err error) {
	text, _ := value.AsTyped(v, at)
	*o, err = Parse(text)
	return err
}

// Parse reads "PORT[-PORT]/PROTOCOL" or a protocol that has no ports, and then perhaps "from SOURCE".
func Parse(text string) (o Opening, _ error) {
	words := strings.Fields(strings.ToLower(text))
	if len(words) != 1 && (len(words) != 3 || words[1] != "from") {
		return o, errors.New(`must be as in "22/tcp", "8000-8100/udp" or "9100/tcp from 10.0.0.0/8"`)
	}
	err := o.readTraffic(words[0])
	if err == nil && len(words) == 3 {
		err = o.readSource(words[2])
	}
	return o, err
}

func (o *Opening) readTraffic(text string) error {
	if number, ok := portless[text]; ok {
		o.Protocol = strconv.Itoa(number)
		return nil
	}
	ports, protocol, _ := strings.Cut(text, "/")
	if !slices.Contains(withPorts, protocol) {
		return errors.New("must be a port with /tcp, /udp or /sctp after it, or one of ipip, gre, esp and vrrp")
	}
	from, to, isRange := strings.Cut(ports, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.ParseUint(from, 10, 16)
	last, lastErr := strconv.ParseUint(to, 10, 16)
	if firstErr != nil || lastErr != nil || first == 0 || last < first {
		return errors.New("must have a port from 1 to 65535, or a rising range such as 8000-8100")
	}
	o.Protocol, o.First, o.Last = protocol, uint16(first), uint16(last)
	return nil
}

func (o *Opening) readSource(text string) error {
	if slices.Contains(groups, text) {
		o.Group = text
		return nil
	}
	network, _ := netip.ParsePrefix(text)
	if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		network = netip.PrefixFrom(address, address.BitLen())
	}
	if !network.IsValid() || network != network.Masked() || network.Addr().Is4In6() {
		return fmt.Errorf("must be from an address, a network by its first address, or one of %s%s", strings.Join(groups, ", "), schema.Hint(text, groups))
	}
	o.Network = network
	return nil
}
