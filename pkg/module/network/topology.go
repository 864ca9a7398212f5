package network

import (
	"net/netip"

	"github.com/hakube/hakube/pkg/state"
)

// topology gives the functions about interfaces, routes and ranges.
func topology() []state.Function {
	return []state.Function{
		state.Query("network.interfaces", "Give every interface, with its state and addresses.", allInterfaces),
		state.Query("network.interface", "List an interface's IPv4 addresses, with their masks.", ofInterface("inet")),
		state.Query("network.interface_ip", "Give an interface's first IPv4 address, or \"\".", ofInterface("inet:0:address")),
		state.Query("network.hw_addr", "Give an interface's hardware address.", ofInterface("hwaddr")),
		state.Query("network.hwaddr", "Give an interface's hardware address.", ofInterface("hwaddr")),
		state.Query("network.ipaddrs", "The same as network.ip_addrs.", addresses(netip.Addr.Is4)),
		state.Query("network.ipaddrs6", "The same as network.ip_addrs6.", addresses(netip.Addr.Is6)),
		state.Query("network.subnets", "List the machine's IPv4 ranges.", subnets(netip.Addr.Is4)),
		state.Query("network.subnets6", "List the machine's IPv6 ranges.", subnets(netip.Addr.Is6)),
		state.Query("network.routes", "List the routes of the main table.", routes(false)),
		state.Query("network.default_route", "List the default routes.", routes(true)),
		state.Query("network.get_route", "Give the way that a packet to an address would take.", getRoute),
		state.Query("network.in_subnet", "Tell whether the machine has an address in a range.", inSubnet),
		state.Query("network.ip_in_subnet", "Tell whether an address is in a range.", ipInSubnet),
		state.Query("network.calc_net", "Give the range of an address with its mask.", calcNet),
		state.Query("network.convert_cidr", "Give a range's network, mask and broadcast address.", convertCIDR),
		state.Query("network.is_loopback", "Tell whether an address is a loopback one.", tellsOf(netip.Addr.IsLoopback)),
		state.Query("network.is_private", "Tell whether an address is private, link-local or loopback.", tellsOf(isLocal)),
	}
}
