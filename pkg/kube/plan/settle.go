package plan

import (
	"cmp"
	"net"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// settle puts the cluster-wide settings into the map.
func (p *planner) settle() {
	if p.Automatic {
		p.pinVersions()
		p.checkResolvers()
		return
	}
	s := p.Settings
	services := s.Network.ServiceCIDR.Addr()
	now := &hakubev1.ClusterSettings{
		KubernetesVersion: string(s.Kubernetes.Version), EtcdVersion: string(s.Etcd.Version),
		PodCidr: rangeText(s.Network.PodCIDR), ServiceCidr: rangeText(s.Network.ServiceCIDR),
		DnsDomain: string(s.Network.DNSDomain), NetworkPlugin: s.Network.Plugin, InfraDomain: string(s.InfraDomain),
		ApiServiceAddress: advance(services, apiServiceOffset, 0).String(), DnsServiceAddress: advance(services, dnsServiceOffset, 0).String(),
		ApiUrl: p.apiURL(),
		Images: s.ImagesInUse(), Balancer: p.planBalancer(),
	}
	names := []string{string(s.API.Server.ExternalFQDN), string(s.API.LB.Address), p.loneBalancer().GetAddress()}
	if second := s.API.LB.SecondAddress; second.IsValid() {
		names = append(names, second.String())
	}
	for _, name := range s.API.Server.ExtraSANs {
		names = append(names, string(name))
	}
	now.ApiNames = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	for _, image := range s.Images.Preload {
		if !slices.Contains(now.GetPreloadedImages(), string(image)) {
			now.PreloadedImages = append(now.PreloadedImages, string(image))
		}
	}
	p.Map.Settings = now
	p.pinVersions()
	if p.built() {
		p.checkVersions()
		p.checkUnchanged(p.Previous.GetSettings(), now)
	}
	p.advise()
}

func (p *planner) builtinNetwork() bool {
	plugin := p.Settings.Network.Plugin
	return plugin == settings.VXLAN || plugin == settings.HostGW
}

func rangeText(r settings.Range) string {
	if !r.IsValid() {
		return ""
	}
	return r.String()
}

func (p *planner) apiURL() string {
	api := p.Settings.API
	balancer, port := cmp.Or(string(api.LB.Address), p.loneBalancer().GetAddress()), HAProxyPort
	if balancer != "" {
		port = int(api.LB.Port)
	}
	return httpsURL(cmp.Or(string(api.Server.ExternalFQDN), balancer, entrance(p.Map, p.Previous).GetAddress()), port)
}

func httpsURL(host string, port int) string {
	return "https://" + net.JoinHostPort(host, strconv.Itoa(port))
}

// entrance is the master that kubeconfigs name if the pillar names nothing else.
// It stays the same for as long as it is one.
func entrance(cluster, previous *hakubev1.ClusterMap) *hakubev1.ClusterNode {
	masters := cluster.WithRole(Master)
	if len(masters) == 0 {
		return nil
	}
	return masters[max(0, slices.IndexFunc(masters, func(master *hakubev1.ClusterNode) bool {
		return MasterURL(master) == previous.GetSettings().GetApiUrl()
	}))]
}

// MasterURL is that of the API through one master's haproxy.
func MasterURL(master *hakubev1.ClusterNode) string {
	return httpsURL(master.GetAddress(), HAProxyPort)
}

func (p *planner) checkUnchanged(was, now *hakubev1.ClusterSettings) {
	// An update passes over nodes that need none, and so would apply these by halves.
	if p.Update && (!proto.Equal(was.GetBalancer(), now.GetBalancer()) || !slices.Equal(was.GetApiNames(), now.GetApiNames())) {
		p.badInput("api", "apply that first: "+runKubernetes, "the API's names or its balancer have changed, and this orchestration does not change them")
	}
	if p.Update && (was.GetImages()["dex"] == "") != (now.GetImages()["dex"] == "") {
		p.badInput("dex:enabled", "apply that first: "+runKubernetes, "has changed, and this orchestration does not change it")
	}
	for _, fixed := range []struct{ key, was, now string }{
		{"network:pod_cidr", was.GetPodCidr(), now.GetPodCidr()},
		{"network:service_cidr", was.GetServiceCidr(), now.GetServiceCidr()},
		{"network:dns_domain", was.GetDnsDomain(), now.GetDnsDomain()},
		{"network:plugin", was.GetNetworkPlugin(), now.GetNetworkPlugin()},
	} {
		switch {
		case fixed.now == fixed.was || p.Settings.Faulty(fixed.key):
		case fixed.key == "network:plugin" && fixed.was != settings.NoPlugin && p.builtinNetwork():
			p.warn("the pod network changes from %s to %s: traffic between nodes pauses, and running pods keep their MTU until they are replaced", fixed.was, fixed.now)
		default:
			p.badInput(fixed.key, "set it to "+fixed.was, "is %s, but the cluster was built with %s, and this orchestration does not change it", fixed.now, fixed.was)
		}
	}
}

func (p *planner) advise() {
	s := p.Settings
	p.Warnings = append(p.Warnings, s.Misspellings()...)
	if p.builtinNetwork() {
		p.remark("the %s pod network enforces no NetworkPolicy; for that, set network:plugin to none and bring a network that does", s.Network.Plugin)
	}
	switch {
	case len(p.Map.WithRole(Master)) < 2 || s.API.LB.Address != "" || len(p.Map.WithRole(Balancer)) > 0:
	case s.API.Server.ExternalFQDN == "":
		p.warn("outside clients reach the API through %s alone; api:lb:address and the role %s give them a balancer", entrance(p.Map, p.Previous).GetId(), Balancer)
	default:
		p.remark("no balancer keeps outside clients of %s from a master that is down; api:lb:address and the role %s give them one", s.API.Server.ExternalFQDN, Balancer)
	}
	for _, node := range p.Map.GetNodes() {
		if len(node.GetRoles()) == 0 {
			p.warn("%s has no role in the cluster: %s%[1]s cleans and forgets it", node.GetId(), removeNode)
		}
	}
	if p.Update {
		p.warnOfOutages()
	}
	p.checkResolvers()
}

// warnOfOutages tells what a cluster built with no redundancy loses in an update.
func (p *planner) warnOfOutages() {
	if members := p.Map.GetEtcd().GetFounders(); len(members) == 1 {
		p.warn("etcd has one member, so the API is down while %s is updated", members[0])
	}
	if masters := p.Map.WithRole(Master); len(masters) == 1 {
		p.warn("there is one master, so the API is down while %s is updated", masters[0].GetId())
	}
	if balancers := p.Map.WithRole(Balancer); len(balancers) == 1 {
		p.warn("there is one balancer, so outside clients are cut off while %s reboots", balancers[0].GetId())
	}
}

// checkResolvers lets no single node take outside names away from every pod:
// CoreDNS forwards only if it could on whichever node it runs.
func (p *planner) checkResolvers() {
	without := withoutResolver(p.Map)
	switch others := slices.ContainsFunc(p.Map.GetNodes(), func(n *hakubev1.ClusterNode) bool { return n.GetResolvConf() != "" }); {
	case len(without) == 0 || len(p.Settings.Network.UpstreamDNS) > 0 || p.Settings.Faulty("network:upstream_dns"):
	case !others:
		p.remark("no node has a name server, so pods resolve only the cluster's own names; set network:upstream_dns")
	default:
		for _, id := range without {
			if p.Automatic && len(p.joining(id)) == 0 {
				continue
			}
			p.badHost(id, "give it one that is not on loopback, or set network:upstream_dns", "has no name server that pods could use")
		}
	}
}

// withoutResolver gives the nodes that know no name server which a pod could use.
func withoutResolver(cluster *hakubev1.ClusterMap) []string {
	return IDs(slices.DeleteFunc(cluster.WithRole(Master, Worker), func(node *hakubev1.ClusterNode) bool {
		return node.GetResolvConf() != "" || node.GetArch() == ""
	}))
}
