package grains

import (
	"cmp"
	"net"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"

	"github.com/hakube/hakube/pkg/value"
)

func addNetwork(grains *value.Dict) {
	links, _ := net.Interfaces()
	// One dump for all links: package net would make one for each, and a node has a link for every pod.
	assigned, _ := netlink.AddrList(nil, netlink.FAMILY_ALL)
	byLink := map[int][]netip.Addr{}
	var all []netip.Addr
	for _, a := range assigned {
		if address, ok := netip.AddrFromSlice(a.IP); ok {
			byLink[a.LinkIndex] = append(byLink[a.LinkIndex], address.Unmap())
			all = append(all, address.Unmap())
		}
	}
	slices.SortFunc(all, netip.Addr.Compare)
	all = slices.Compact(all)

	both, four, six, hardware := value.NewDict(), value.NewDict(), value.NewDict(), value.NewDict()
	for _, link := range links {
		both.Set(link.Name, texts(byLink[link.Index], netip.Addr.IsValid))
		four.Set(link.Name, texts(byLink[link.Index], netip.Addr.Is4))
		six.Set(link.Name, texts(byLink[link.Index], netip.Addr.Is6))
		hardware.Set(link.Name, cmp.Or(link.HardwareAddr.String(), "00:00:00:00:00:00"))
	}
	value.Merge(grains, value.DictOf(
		"ipv4", texts(all, netip.Addr.Is4), "ipv6", texts(all, netip.Addr.Is6),
		"ip_interfaces", both, "ip4_interfaces", four, "ip6_interfaces", six, "hwaddr_interfaces", hardware,
	))
}

// addGateways asks the kernel for its route to an address that no network uses, which sends nothing. It returns the
// addresses that this machine would send from.
func addGateways(grains *value.Dict) (outward []netip.Addr) {
	grains.Set("ip_gw", false)
	for _, family := range [][2]string{{"ip4_gw", "203.0.113.1"}, {"ip6_gw", "2001:db8:ffff::1"}} {
		grains.Set(family[0], false)
		routes, _ := netlink.RouteGet(net.ParseIP(family[1]))
		for _, route := range routes {
			grains.Set("ip_gw", true)
			if grains.Set(family[0], true); route.Gw != nil {
				grains.Set(family[0], route.Gw.String())
			}
			if source, ok := netip.AddrFromSlice(route.Src); ok {
				outward = append(outward, source.Unmap())
			}
		}
	}
	return outward
}

func texts(addresses []netip.Addr, wanted func(netip.Addr) bool) *value.List {
	list := value.NewList()
	for _, address := range addresses {
		if wanted(address) {
			list.Items = append(list.Items, address.String())
		}
	}
	return list
}
