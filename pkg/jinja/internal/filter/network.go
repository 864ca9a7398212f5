package filter

import (
	"net/netip"
	"slices"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

// maxHostBits keeps network_hosts below the size of the largest range.
const maxHostBits = 16

// onNetworks makes a filter of what describes one network.
func onNetworks(describe func(*py.Call, netip.Prefix) Value) filter {
	return func(c *py.Call, v Value) Value {
		wanted, version := withOptions(c, netip.Addr.IsValid), c.IntOr("version", 0)
		found := eachAddress(c, v,
			func(a netip.Addr) bool { return wanted(a) && (version == 0 || a.Is4() == (version == 4)) },
			func(network netip.Prefix, _ string) Value { return describe(c, network) })
		if !py.Truthy(found) {
			return nil
		}
		return found
	}
}

func hostBits(c *py.Call, network netip.Prefix, most int) int {
	bits := network.Addr().BitLen() - network.Bits()
	if bits > most {
		c.Fail("the network has more than 2 ** %d addresses", most)
	}
	return bits
}

func ipHost(_ *py.Call, network netip.Prefix) Value { return network.String() }

func networkSize(c *py.Call, network netip.Prefix) Value { return int64(1) << hostBits(c, network, 62) }

// networkHosts leaves out the network's own address and IPv4's broadcast, unless that would leave none.
func networkHosts(c *py.Call, network netip.Prefix) Value {
	hosts, address := make([]Value, 1<<hostBits(c, network, maxHostBits)), network.Masked().Addr()
	c.Step(4 * len(hosts))
	for i := range hosts {
		hosts[i], address = address.String(), address.Next()
	}
	switch {
	case len(hosts) <= 2:
	case network.Addr().Is4():
		hosts = hosts[1 : len(hosts)-1]
	default:
		hosts = hosts[1:]
	}
	return value.NewList(hosts...)
}

// filterByNetworks keeps the addresses, of a list or of each list in a dict, that lie in one of the networks.
func filterByNetworks(c *py.Call, v Value) Value {
	given := c.Arg("networks")
	if given == nil {
		return v
	}
	var networks []netip.Prefix
	for _, item := range c.Items(given) {
		network, _ := parseAddress(c.Str(item))
		if !network.IsValid() {
			c.Fail("networks must be a list such as ['10.0.0.0/8']")
		}
		networks = append(networks, network)
	}
	keep := func(list Value) Value {
		return value.NewList(slices.DeleteFunc(c.Items(list), func(item Value) bool {
			c.Step(len(networks))
			host, _ := parseAddress(c.Str(item))
			return !slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(host.Addr()) })
		})...)
	}
	byName, ok := v.(*value.Dict)
	if !ok {
		return keep(v)
	}
	kept := value.NewDict()
	for name, list := range byName.All() {
		c.Step(4)
		kept.Set(name, keep(list))
	}
	return kept
}
