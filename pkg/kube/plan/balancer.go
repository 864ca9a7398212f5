package plan

import (
	"crypto/sha256"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// The units of a machine with the role Balancer.
const (
	BalancerUnit   = "hk-haproxy"
	KeepalivedUnit = "hk-keepalived"
)

// VirtualAddresses gives those that the cluster's own balancers hold, which may be none.
func VirtualAddresses(cluster *hakubev1.ClusterMap) []string {
	return cluster.GetSettings().GetBalancer().GetAddresses()
}

// planBalancer gives nil unless some machine has the role.
func (p *planner) planBalancer() *hakubev1.Balancer {
	lb, nodes := p.Settings.API.LB, p.Map.WithRole(Balancer)
	if len(nodes) == 0 {
		if lb.Stats.Enabled || lb.SecondAddress.IsValid() || len(p.Settings.Ingress.Ports.All()) > 0 {
			p.remark("no machine has the role %s, so nothing here serves ingress:ports, api:lb:second_address or api:lb:stats", Balancer)
		}
		return nil
	}
	_, notAddress := netip.ParseAddr(string(lb.Address))
	switch {
	case p.Settings.Faulty("api:lb:address"):
	case lb.Address == "" && len(nodes) > 1:
		p.badInput("api:lb:address", "set it to a free address on their network",
			"is not set, but %s have the role %s, and need an address to share", strings.Join(IDs(nodes), ", "), Balancer)
	case lb.Address != "" && notAddress != nil:
		p.badInput("api:lb:address", "make it a free IP address, and put the name in api:server:external_fqdn; or, for a balancer of your own, take the role away",
			"is a name, which the machines with the role %s cannot hold", Balancer)
	case len(nodes) == 1 && len(p.Map.WithRole(Master)) > 1:
		p.remark("%s is the only balancer, so outside clients do not survive its loss", nodes[0].GetId())
	}
	b := &hakubev1.Balancer{Port: uint32(lb.Port), Unicast: lb.Unicast, RouterId: 1 + uint32(sha256.Sum256([]byte(p.Map.GetUid()))[0])%255}
	if lb.RouterID != nil {
		b.RouterId = uint32(*lb.RouterID)
	}
	if lb.Stats.Enabled {
		b.StatsPort = uint32(lb.Stats.Port)
	}
	for _, address := range lb.Addresses() {
		b.Addresses = append(b.Addresses, address.String())
	}
	for _, x := range passages(p.Settings) {
		b.Passages = append(b.Passages, &hakubev1.Passage{Port: uint32(x.Port), NodePort: uint32(x.NodePort)})
	}
	return b
}

// passages include dex's, since its issuer is by default the API's host on its NodePort.
func passages(s settings.Settings) []settings.Passage {
	all := slices.Clone(s.Ingress.Ports.All())
	if dex := (settings.Passage{Port: s.Dex.NodePort, NodePort: s.Dex.NodePort}); s.Dex.Enabled && !slices.Contains(all, dex) {
		all = append(all, dex)
	}
	return all
}

// loneBalancer is the machine whose own address outside clients use, or nil.
func (p *planner) loneBalancer() *hakubev1.ClusterNode {
	if nodes := p.Map.WithRole(Balancer); len(nodes) == 1 && p.Settings.API.LB.Address == "" {
		return nodes[0]
	}
	return nil
}

// dropLastBalancer sends outside clients to the masters, unless they use an address that another may take over.
func (p *planner) dropLastBalancer(leaver *hakubev1.ClusterNode) {
	s := p.Map.GetSettings()
	if held := VirtualAddresses(p.Map); len(held) > 0 {
		p.warn("no balancer is left, so nothing answers at %s: give another machine the role %s, or unset api:lb:address; then %s", held[0], Balancer, runKubernetes)
	} else if was, err := url.Parse(s.GetApiUrl()); err == nil {
		if s.ApiUrl = httpsURL(was.Hostname(), HAProxyPort); was.Hostname() == leaver.GetAddress() {
			s.ApiUrl = MasterURL(entrance(p.Map, nil))
		}
		s.ApiNames = slices.DeleteFunc(s.ApiNames, func(name string) bool { return name == leaver.GetAddress() })
		p.warn("no balancer is left, so kubeconfigs that name %s stop working: hkmaster kubeconfig gives one for %s", was, s.GetApiUrl())
	}
	s.Balancer = nil
}
