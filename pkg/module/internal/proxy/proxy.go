// Package proxy applies the pillar's proxy settings to what a minion fetches.
package proxy

import (
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Exclusions is a value for NO_PROXY: loopback, the master, the cluster's ranges
// and domains, and the pillar's proxy:no_proxy. It names no single node, so that
// one joining changes nothing on the others.
func Exclusions(env *state.Env) string {
	direct := []string{"localhost", "127.0.0.1"}
	if s := env.Cluster.GetSettings(); s != nil {
		direct = append(direct, s.GetPodCidr(), s.GetServiceCidr(), ".svc", "."+s.GetDnsDomain(), "."+s.GetInfraDomain())
	}
	master, _ := env.Grains.Get("master")
	nodes, _ := value.Lookup(env.Pillar, "network:node_cidr", ":")
	listed, _ := value.Lookup(env.Pillar, "proxy:no_proxy", ":")
	more := []value.Value{master, nodes, listed}
	if list, ok := listed.(*value.List); ok {
		more = append(more[:2], list.Items...)
	}
	for _, hosts := range slices.DeleteFunc(more, func(v value.Value) bool { return v == nil }) {
		direct = append(direct, strings.Fields(strings.ReplaceAll(value.Str(hosts), ",", " "))...)
	}
	return strings.Join(direct, ",")
}
