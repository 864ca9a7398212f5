package firewall

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"

	"github.com/hakube/hakube/pkg/internal/opening"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	etcdClientPort = 2379
	etcdPeerPort   = 2380
)

var purposePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9 :_-]{0,63}$`)

// rule is an opening whose group, if it has one, is a set of addresses.
type rule struct {
	opening.Opening
	purpose string
}

// forEtcd tells a rule that names one of etcd's ports. A range that covers them does not open them.
func (r rule) forEtcd() bool {
	return r.Protocol == "tcp" && r.First == r.Last && (r.First == etcdClientPort || r.First == etcdPeerPort)
}

// ruleset is one node's firewall. The number of its rules does not depend on the cluster's size.
type ruleset struct {
	rules []rule
	// sets hold the groups in use.
	sets map[string][]netip.Addr
	ipv6 bool
	// pods is the cluster's range; unset on a machine that runs none.
	pods netip.Prefix
	// member tells that etcd runs here.
	member bool
	// trusted tells that etcd takes this machine's address, which its pods must then not borrow.
	trusted bool
}

func derive(cluster *hakubev1.ClusterMap, id string, open map[string][]opening.Opening, masterPorts []uint16) (*ruleset, error) {
	node := cluster.Node(id)
	if node == nil {
		return nil, fmt.Errorf("%s is not a node of a planned cluster", id)
	}
	pods, err := netip.ParsePrefix(cluster.GetSettings().GetPodCidr())
	if err != nil {
		return nil, fmt.Errorf("the cluster's pod range: %w", err)
	}
	r := &ruleset{sets: map[string][]netip.Addr{}, ipv6: pods.Addr().Is6(), member: node.HasRole("etcd")}
	if node.HasRole("kube-master", "kube-minion") {
		r.pods, r.trusted = pods, node.HasRole("kube-master", "etcd")
	}
	for _, purpose := range slices.Sorted(maps.Keys(open)) {
		if !purposePattern.MatchString(purpose) || purpose == masterPurpose {
			return nil, fmt.Errorf("open: %q cannot name a purpose: use a few plain words, other than %s", purpose, masterPurpose)
		}
		for _, o := range open[purpose] {
			if o.Group == opening.Pods {
				o.Group, o.Network = "", pods
			}
			r.rules = append(r.rules, rule{o, purpose})
			err = errors.Join(err, r.gather(cluster, o.Group))
		}
	}
	for _, port := range masterPorts {
		r.rules = append(r.rules, rule{opening.Opening{Protocol: "tcp", First: port, Last: port}, masterPurpose})
	}
	if r.trusted {
		err = errors.Join(err, r.gather(cluster, opening.Members))
	}
	return r, err
}

// gather fills the set of a group. A learner is a member, since it must reach the voters to become one.
func (r *ruleset) gather(cluster *hakubev1.ClusterMap, group string) error {
	if _, done := r.sets[group]; done || group == "" {
		return nil
	}
	role := map[string]string{opening.Masters: "kube-master", opening.Members: "etcd", opening.Balancers: "lb"}[group]
	var addresses []netip.Addr
	for _, node := range cluster.GetNodes() {
		if group == opening.Nodes || node.HasRole(role) || group == opening.Members && node.GetId() == cluster.GetEtcd().GetLearner() {
			address, err := netip.ParseAddr(node.GetAddress())
			if err != nil || address.Is6() != r.ipv6 {
				return fmt.Errorf("%s has no address of the cluster's IP version", node.GetId())
			}
			addresses = append(addresses, address)
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	r.sets[group] = slices.Compact(addresses)
	return nil
}

func (r *ruleset) groups() []string { return slices.Sorted(maps.Keys(r.sets)) }
