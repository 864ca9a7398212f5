package plan

import (
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// NodeNames are the names and the address in a node's certificates.
func NodeNames(cluster *hakubev1.ClusterMap, node *hakubev1.ClusterNode) []string {
	return []string{node.GetName(), node.GetName() + "." + cluster.GetSettings().GetInfraDomain(), node.GetAddress()}
}

// SharedAPINames are the names and addresses under which any API server answers,
// apart from those of the masters themselves.
func SharedAPINames(cluster *hakubev1.ClusterMap) []string {
	s := cluster.GetSettings()
	return append([]string{
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc." + s.GetDnsDomain(),
		s.GetApiServiceAddress(), "localhost", "127.0.0.1", "api." + s.GetInfraDomain(),
	}, s.GetApiNames()...)
}

const rename = "delete the minion, and enrol it under another id"

// checkNames lets no node have a name or address that is another's. Every node
// gets a server certificate for its own, so a worker must not hold the API's.
func (p *planner) checkNames() {
	owners := map[string]string{}
	api := SharedAPINames(p.Map)
	for _, node := range p.joinedFirst() {
		if flaw := p.nameFlaw(node); flaw != "" {
			p.badInput(node.GetId(), rename, "%s", flaw)
		} else {
			p.claimNames(node, owners, api)
		}
	}
}

func (p *planner) nameFlaw(node *hakubev1.ClusterNode) string {
	name := node.GetName()
	_, notAddress := netip.ParseAddr(name)
	switch {
	case notAddress == nil && node.GetAddress() != "" && name != node.GetAddress():
		return "is named as an address that is not its own"
	case len(validation.IsDNS1123Subdomain(name))+len(validation.IsValidLabelValue(name)) > 0:
		return `cannot be a node's name, which has up to 63 letters, digits, "-" and "."`
	case strings.Contains(name, ".") && p.Settings.Network.NamesService(name):
		return "is named as a Service is"
	case name == "localhost" || name == "api" || name == "api."+string(p.Settings.InfraDomain):
		return "has a name that every node's hosts file gives to the loopback address"
	}
	return ""
}

// claimNames enters a node's names and address in owners, up to the first that it cannot have.
func (p *planner) claimNames(node *hakubev1.ClusterNode, owners map[string]string, api []string) {
	id := node.GetId()
	for _, claimed := range NodeNames(p.Map, node) {
		owner, taken := owners[claimed]
		isAPI := func(pattern string) bool { return covers(pattern, claimed) }
		switch {
		case claimed == "" || owner == id:
			continue
		case taken && claimed == node.GetAddress():
			p.badHost(id, "give it an address of its own, or set network:node_cidr", "would share %s with %s", claimed, owner)
		case taken:
			p.badInput(id, rename, "would share the name %s with %s", claimed, owner)
		// A lone balancer is known by its own address. With no kubelet, it has no certificate that clients trust.
		case node.HasRole(Master) || node.HasRole(Balancer) && !node.HasRole(Worker) || !slices.ContainsFunc(api, isAPI):
			owners[claimed] = id
			continue
		case node == p.loneBalancer() && claimed == node.GetAddress():
			p.badInput(id, "set api:lb:address to a free address on its network", "is the only balancer, but as a worker has a certificate for %s, with which it could pose as the API", claimed)
		case slices.ContainsFunc(p.Map.GetSettings().GetApiNames(), isAPI):
			p.badInput(id, "take that out of the pillar's api:server and api:lb", "would be known as %s, which belongs to the API", claimed)
		case claimed != node.GetAddress(): // an address in the service range is reported as an overlap
			p.badInput(id, rename, "would be known as %s, which belongs to the API", claimed)
		}
		return
	}
}

// covers tells whether a certificate's name, which may be a wildcard, is good for name.
func covers(pattern, name string) bool {
	_, parent, _ := strings.Cut(name, ".")
	return pattern == name || pattern == "*."+parent
}
