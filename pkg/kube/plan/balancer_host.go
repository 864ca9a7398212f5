package plan

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// interfacePattern takes only names that are safe to write into keepalived's file.
var interfacePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,14}$`)

// frontPort is one on which a balancer listens, with the key that sets it.
type frontPort struct {
	number uint32
	key    string
}

func frontPorts(s settings.Settings) []frontPort {
	all := []frontPort{{uint32(s.API.LB.Port), "api:lb:port"}}
	if s.API.LB.Stats.Enabled {
		all = append(all, frontPort{uint32(s.API.LB.Stats.Port), "api:lb:stats:port"})
	}
	for i, x := range passages(s) {
		key := "ingress:ports"
		if i == len(s.Ingress.Ports.All()) {
			key = "dex:node_port"
		}
		all = append(all, frontPort{uint32(x.Port), key})
	}
	return slices.DeleteFunc(all, func(f frontPort) bool { return f.number == 0 || s.Faulty(f.key) })
}

// checkBalancers judges the machines that have the role, once their addresses are pinned.
func (p *planner) checkBalancers() {
	nodes := p.Map.WithRole(Balancer)
	if len(nodes) == 0 {
		return
	}
	owners := map[uint32]string{BalancerHealthPort: "the balancer's health check"}
	for _, f := range frontPorts(p.Settings) {
		if owner := owners[f.number]; owner != "" {
			p.badInput(f.key, "choose another port", "names the port %d, which is also that of %s", f.number, owner)
		}
		owners[f.number] = f.key
	}
	for _, node := range p.Map.GetNodes() {
		m := p.machines[node.GetId()]
		if p.Automatic && len(p.joining(m.ID)) == 0 {
			continue
		}
		p.checkSquatting(m)
		if node.HasRole(Balancer) {
			p.checkFrontPorts(node, m.Facts)
			p.findInterfaces(node, m.Facts)
		}
	}
}

// checkSquatting refuses a virtual address that a machine has other than from our keepalived.
func (p *planner) checkSquatting(m Machine) {
	for _, address := range p.Settings.API.LB.Addresses() {
		held := firstAddress(m.Facts.GetAddresses(), func(held netip.Prefix) bool { return held.Addr() == address })
		if held.IsValid() && (!held.IsSingleIP() || m.Facts.GetFiles()[markerFile] != p.Map.GetUid()) {
			p.badInput(m.ID, "choose a free address in api:lb; a lone balancer needs none", "has the address %s already, so it cannot be the virtual one", address)
		}
	}
}

func (p *planner) checkFrontPorts(node *hakubev1.ClusterNode, facts *hakubev1.HostFacts) {
	for _, f := range append(frontPorts(p.Settings), frontPort{BalancerHealthPort, "its health check"}) {
		// A worker may become a master.
		if service := ports[f.number]; node.HasRole(service.roles...) || f.number == APIServerPort && node.HasRole(Worker) {
			p.badInput(node.GetId(), "choose another port in "+f.key, "keeps port %d for %s, so its balancer cannot listen there", f.number, service.program)
			continue
		}
		for _, l := range facts.GetListeners() {
			// The kernel names no program for one that is exiting.
			if l.GetPort() == f.number && l.GetUnit() != BalancerUnit+".service" && (l.GetProgram() != "" || !p.Previous.Node(node.GetId()).HasRole(Balancer)) {
				p.badHost(node.GetId(), "stop that, or move it to another port", "port %d, which the balancer needs for %s, is in use by %s", f.number, f.key, holderOf(l))
			}
		}
	}
}

func holderOf(l *hakubev1.Listener) string {
	if l.GetProgram() == "" {
		return "another program"
	}
	return fmt.Sprintf("%s (%s)", l.GetProgram(), l.GetUnit())
}

// findInterfaces finds that of the node's own address, over which it speaks VRRP, and that of each virtual one.
func (p *planner) findInterfaces(node *hakubev1.ClusterNode, facts *hakubev1.HostFacts) {
	id, virtual := node.GetId(), p.Settings.API.LB.Addresses()
	own, err := netip.ParseAddr(node.GetAddress())
	if len(virtual) == 0 || err != nil {
		node.Interfaces = nil
		return
	}
	if virtual[0].Is4() != own.Is4() {
		p.badInput(id, "put that one in api:lb:second_address, and another in api:lb:address", "has the address %s, which is not of the family of %s", own, virtual[0])
		return
	}
	found := map[string]string{}
	for _, address := range append(virtual, own) {
		name := interfaceFor(facts, address, address == own)
		if facts == nil {
			name = node.GetInterfaces()[address.String()]
		}
		switch found[address.String()] = name; {
		case name == "" && facts == nil:
			p.badHost(id, "bring it back first; or "+removeNode+id+" --force", "did not answer, so it cannot be given the virtual address %s", address)
			return
		case name == "" && address != own:
			p.badInput(id, "choose an address on one of its networks, or give it one there", "is on no network that holds the virtual address %s", address)
		case name != "" && !interfacePattern.MatchString(name):
			p.badHost(id, "rename it to letters, digits and ._-", "has an interface, %.32q, that keepalived cannot be told of", name)
			return
		}
	}
	node.Interfaces = found
}

// interfaceFor gives the interface that has the address, or unless exact one whose network holds it.
func interfaceFor(facts *hakubev1.HostFacts, address netip.Addr, exact bool) string {
	for _, held := range facts.GetAddresses() {
		if prefix, _ := netip.ParsePrefix(held.GetPrefix()); prefix.Contains(address) && exact == (prefix.Addr() == address) {
			return held.GetInterface()
		}
	}
	return ""
}

// equipBalancer notes the packages that the machine lacks.
func (p *planner) equipBalancer(node *hakubev1.ClusterNode, m Machine) {
	programs := []string{"haproxy"}
	if p.Settings.API.LB.Address != "" {
		programs = append(programs, "keepalived")
	}
	for _, program := range programs {
		switch {
		case m.Facts.GetPrograms()[program] != "" || slices.Contains(node.GetSupplied(), program):
		case m.Facts.GetUsrReadOnly():
			p.badHost(m.ID, "put it into the system's image", "has no %s, and can install no package", program)
		default:
			node.Supplied = append(node.Supplied, program)
		}
	}
}
