// Package mapvalue shows the cluster map to templates, alike on master and minion.
package mapvalue

import (
	"maps"
	"slices"

	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Cluster gives the settings and every node.
func Cluster(cluster *hakubev1.ClusterMap) *value.Dict {
	d := Settings(cluster)
	d.Set("nodes", Nodes(cluster.GetNodes()))
	return d
}

// Settings gives what holds for the whole cluster, at a cost that does not grow with it.
func Settings(cluster *hakubev1.ClusterMap) *value.Dict {
	s := cluster.GetSettings()
	return value.DictOf(
		"uid", cluster.GetUid(), "etcd_founded", cluster.GetEtcd().GetClusterId() != "", "etcd_learner", cluster.GetEtcd().GetLearner(),
		"kubernetes_version", s.GetKubernetesVersion(), "etcd_version", s.GetEtcdVersion(),
		"pod_cidr", s.GetPodCidr(), "service_cidr", s.GetServiceCidr(), "network_plugin", s.GetNetworkPlugin(),
		"dns_domain", s.GetDnsDomain(), "infra_domain", s.GetInfraDomain(),
		"api_service_address", s.GetApiServiceAddress(), "dns_service_address", s.GetDnsServiceAddress(), "api_url", s.GetApiUrl(),
		"images", sorted(s.GetImages()), "preloaded_images", value.Strings(s.GetPreloadedImages()), "balancer", balancer(s.GetBalancer()),
	)
}

func balancer(b *hakubev1.Balancer) value.Value {
	if b == nil {
		return nil
	}
	passages := value.NewList()
	for _, p := range b.GetPassages() {
		passages.Items = append(passages.Items, value.DictOf("port", int64(p.GetPort()), "node_port", int64(p.GetNodePort())))
	}
	return value.DictOf(
		"addresses", value.Strings(b.GetAddresses()), "port", int64(b.GetPort()), "passages", passages,
		"router_id", int64(b.GetRouterId()), "unicast", b.GetUnicast(), "stats_port", int64(b.GetStatsPort()),
	)
}

// Nodes gives a list of nodes.
func Nodes(nodes []*hakubev1.ClusterNode) *value.List {
	list := value.NewList()
	for _, node := range nodes {
		list.Items = append(list.Items, Node(node))
	}
	return list
}

// Node gives one node.
func Node(n *hakubev1.ClusterNode) *value.Dict {
	return value.DictOf(
		"id", n.GetId(), "name", n.GetName(), "address", n.GetAddress(), "roles", value.Strings(n.GetRoles()),
		"pod_cidr", n.GetPodCidr(), "arch", n.GetArch(), "supplied", value.Strings(n.GetSupplied()),
		"bin_dir", n.GetBinDir(), "cni_dir", n.GetCniDir(), "resolv_conf", n.GetResolvConf(), "containerd", n.GetContainerd(),
		"versions", sorted(n.GetVersions()), "interfaces", sorted(n.GetInterfaces()),
	)
}

func sorted(texts map[string]string) *value.Dict {
	d := value.NewDict()
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		d.Set(key, texts[key])
	}
	return d
}
