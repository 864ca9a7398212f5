package plan

import (
	"net/netip"
	"slices"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// unpinAddress lets a machine that was reinstalled come back at another address.
func (p *planner) unpinAddress(node *hakubev1.ClusterNode, facts *hakubev1.HostFacts) {
	pinned := func(held netip.Prefix) bool { return held.Addr().String() == node.GetAddress() }
	if p.built() && !p.Update && !p.Automatic && facts.GetFiles()[markerFile] == "" && !firstAddress(facts.GetAddresses(), pinned).IsValid() {
		node.Address = ""
	}
}

// pinAddress keeps a node's address, or takes the inventory's, or chooses one.
func (p *planner) pinAddress(node *hakubev1.ClusterNode, facts *hakubev1.HostFacts) {
	id, within := node.GetId(), p.Settings.Network.NodeCIDR
	listed, _ := netip.ParseAddr(p.machines[id].Address)
	if node.GetAddress() != "" {
		held := firstAddress(facts.GetAddresses(), func(held netip.Prefix) bool { return held.Addr().String() == node.GetAddress() })
		if !held.IsValid() {
			p.badHost(id, "give it that address back", "no longer has the address %s, which was pinned when it joined", node.GetAddress())
			return
		}
		if outside := within.IsValid() && !within.Contains(held.Addr()); outside && !p.built() {
			p.badHost(id, startOver, "has started etcd at %s, which is outside network:node_cidr", held.Addr())
		} else if outside {
			p.remark("%s keeps the address %s, which was pinned when it joined, although that is outside network:node_cidr", id, held.Addr())
		}
		if listed.IsValid() && listed != held.Addr() {
			p.remark("%s keeps the address %s, which was pinned when it joined, although the inventory lists %s", id, held.Addr(), listed)
		}
		p.checkNetwork(id, held)
		return
	}
	if listed.IsValid() {
		p.pinListed(node, facts, listed)
		return
	}
	if p.Settings.Faulty("network:node_cidr") {
		return
	}
	switch chosen := p.chooseAddress(facts); {
	case chosen.IsValid():
		node.Address = chosen.Addr().String()
		p.checkNetwork(id, chosen)
	case within.IsValid():
		p.badHost(id, "give it one, or mend network:node_cidr", "has no address of its own within network:node_cidr, %s", within)
	default:
		p.badHost(id, "set network:node_cidr", "has no default route from an address of its own")
	}
}

const relist = "correct the inventory"

func (p *planner) pinListed(node *hakubev1.ClusterNode, facts *hakubev1.HostFacts, listed netip.Addr) {
	switch held := firstAddress(facts.GetAddresses(), func(held netip.Prefix) bool { return held.Addr() == listed }); {
	case p.refuseVirtual(node.GetId()):
	case !held.IsValid():
		p.badHost(node.GetId(), "give it that address; or "+relist+", and import it again", "does not hold the address %s, which the inventory lists for it", listed)
	default:
		node.Address = listed.String()
		p.checkNetwork(node.GetId(), held)
	}
}

// refuseVirtual reports a machine that is listed with an address which moves between the balancers.
func (p *planner) refuseVirtual(id string) bool {
	listed, _ := netip.ParseAddr(p.machines[id].Address)
	virtual := p.isVirtual(listed) && len(p.Map.WithRole(Balancer)) > 0
	if virtual {
		p.badInput(id, relist+": the virtual address must be a free one, and a lone balancer needs none", "is listed with the address %s, which is the virtual one in api:lb", listed)
	}
	return virtual
}

func (p *planner) isVirtual(address netip.Addr) bool {
	return slices.Contains(p.Settings.API.LB.Addresses(), address) || slices.Contains(VirtualAddresses(p.Previous), address.String())
}

// chooseAddress takes one within network:node_cidr, else the default route's.
// It is never a virtual one: if the route's is, the machine's own beside it serves.
func (p *planner) chooseAddress(facts *hakubev1.HostFacts) netip.Prefix {
	own := slices.DeleteFunc(slices.Clone(facts.GetAddresses()), func(held *hakubev1.HostAddress) bool {
		prefix, _ := netip.ParsePrefix(held.GetPrefix())
		return held.GetSecondary() || p.isVirtual(prefix.Addr())
	})
	if within := p.Settings.Network.NodeCIDR; within.IsValid() {
		return firstAddress(own, func(held netip.Prefix) bool { return within.Contains(held.Addr()) })
	}
	source, _ := netip.ParseAddr(facts.GetDefaultAddress())
	if exact := firstAddress(own, func(held netip.Prefix) bool { return held.Addr() == source }); exact.IsValid() {
		return exact
	}
	return firstAddress(own, func(held netip.Prefix) bool { return held.Contains(source) })
}

// firstAddress passes over what no other machine could reach, whatever the minion says.
func firstAddress(addresses []*hakubev1.HostAddress, wanted func(netip.Prefix) bool) netip.Prefix {
	for _, held := range addresses {
		prefix, err := netip.ParsePrefix(held.GetPrefix())
		if err == nil && prefix.Addr().IsGlobalUnicast() && !prefix.Addr().Is4In6() && wanted(prefix) {
			return prefix
		}
	}
	return netip.Prefix{}
}

// checkNetwork reports each network once, for its first node, and not for what
// checkRanges has said of network:node_cidr.
func (p *planner) checkNetwork(id string, held netip.Prefix) {
	n, network := p.Settings.Network, held.Masked()
	if n.Plugin == settings.HostGW && p.Map.Node(id).HasRole(Master, Worker) {
		switch {
		case p.Automatic:
			p.checkLink(id, network)
		case !p.link.IsValid():
			p.link = network
		case !p.link.Contains(held.Addr()):
			p.badInput(id, "put it there, or build the cluster with network:plugin vxlan", "is not on the network %s with the others, as host-gw needs", p.link)
		}
	}
	if p.judged[network] {
		return
	}
	p.judged[network] = true
	if n.PodCIDR.IsValid() && n.PodCIDR.Addr().Is4() != held.Addr().Is4() && !n.NodeCIDR.Contains(held.Addr()) {
		p.badInput(id, "set network:node_cidr", "has the address %s, which is not of the family of network:pod_cidr", held.Addr())
	}
	apart := func(key string, r settings.Range) {
		if r.Overlaps(network) && !r.Overlaps(n.NodeCIDR.Prefix) {
			p.badInput(id, "choose another "+key, "is on the network %s, which overlaps %s, %s", network, key, r)
		}
	}
	apart("network:pod_cidr", n.PodCIDR)
	apart("network:service_cidr", n.ServiceCIDR)
}

// checkLink judges a newcomer under host-gw by the addresses that the joined nodes have pinned.
func (p *planner) checkLink(id string, network netip.Prefix) {
	for _, node := range p.Previous.WithRole(Master, Worker) {
		if address, _ := netip.ParseAddr(node.GetAddress()); !network.Contains(address) {
			p.badInput(id, "put it there", "is not on one network with %s, as host-gw needs", node.GetId())
			return
		}
	}
}
