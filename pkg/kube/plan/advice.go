package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Advice tells what an operator's next "orch run kubernetes" would change in a
// built cluster, as far as the roles show. given holds, for every accepted
// minion, the roles that it has from an operator or a token.
func Advice(cluster *hakubev1.ClusterMap, s settings.Settings, given map[string][]string) (advice []string) {
	if !Built(cluster) {
		return nil
	}
	p := newPlanner(Input{Settings: s, Previous: cluster}, nil)
	var joining []string
	for _, id := range slices.Sorted(maps.Keys(given)) {
		p.machines[id] = Machine{ID: id, Roles: given[id]}
		if adds := lacking(cluster, id, given[id]); len(adds) > 0 {
			joining = append(joining, id+" as "+strings.Join(adds, " and "))
		}
	}
	for _, node := range cluster.GetNodes() {
		p.machines[node.GetId()] = Machine{ID: node.GetId(), Roles: given[node.GetId()]}
	}
	if len(joining) > 0 {
		advice = append(advice, "not yet joined: "+strings.Join(joining, ", "))
	}
	p.chooseNodes()
	members := cluster.GetEtcd().GetFounders()
	if p.Problems = nil; len(members) > 0 {
		if wanted := p.wantedMembers(members, nil); len(p.Problems) == 0 && !slices.Equal(wanted, members) {
			advice = append(advice, describeResize(members, wanted))
		}
	}
	for _, node := range cluster.GetNodes() {
		if len(node.GetRoles()) == 0 {
			advice = append(advice, fmt.Sprintf("%s has no role, and waits for %s%[1]s", node.GetId(), removeNode))
		}
	}
	return advice
}

func describeResize(members, wanted []string) string {
	have := fmt.Sprintf("etcd has %d members", len(members))
	if len(members) == 1 {
		have = "etcd has 1 member"
	}
	switch {
	case len(wanted) > len(members):
		return fmt.Sprintf("%s and would grow to %d", have, len(wanted))
	case len(wanted) < len(members):
		return fmt.Sprintf("%s and would shrink to %d", have, len(wanted))
	}
	return "etcd would move to " + strings.Join(wanted, ", ")
}
