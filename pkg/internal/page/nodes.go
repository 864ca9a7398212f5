package page

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/standing"
)

// healthy is the health of a component with nothing wrong.
const healthy = "ok"

type node struct {
	ID      string   `json:"id"`
	Address string   `json:"address"`
	Roles   []string `json:"roles"`
	// Version is its kubelet's: as reported, or if it cannot be, as planned.
	Version   string `json:"version,omitempty"`
	Connected bool   `json:"connected"`
	// Ready tells that it is connected, and that Unwell is empty.
	Ready    bool    `json:"ready"`
	Unwell   []field `json:"unwell,omitempty"`
	Cordoned bool    `json:"cordoned,omitempty"`
	// Etcd is leader, follower or unwell; it is empty for a node that is no member.
	Etcd           string   `json:"etcd,omitempty"`
	Addresses      []string `json:"virtual_addresses,omitempty"`
	RebootRequired bool     `json:"reboot_required,omitempty"`
	// RebootQueued is what its request for a reboot is waiting for.
	RebootQueued string   `json:"reboot_queued,omitempty"`
	Drift        []string `json:"drift,omitempty"`
	DriftError   string   `json:"drift_error,omitempty"`
}

func (n node) notable() bool {
	return !n.Ready || n.Cordoned || n.Etcd != "" || len(n.Addresses) > 0 || len(n.Drift) > 0 || n.DriftError != ""
}

func nodesOf(f standing.Facts) []node {
	nodes := make([]node, len(f.Cluster.GetNodes()))
	byID := map[string]*node{}
	for i, status := range f.Cluster.GetNodes() {
		planned, health := status.GetNode(), status.GetHealth()
		n := &nodes[i]
		*n = node{
			ID: planned.GetId(), Address: planned.GetAddress(), Roles: planned.GetRoles(),
			Version:  cmp.Or(strings.TrimPrefix(status.GetKubeletVersion(), "v"), planned.GetVersions()["kubelet"]),
			Cordoned: status.GetCordoned(), Addresses: status.GetVirtualAddresses(), RebootRequired: status.GetRebootRequired(),
		}
		for _, part := range slices.Sorted(maps.Keys(health)) {
			if health[part] != healthy {
				n.Unwell = append(n.Unwell, field{part, clip(health[part])})
			}
		}
		switch byID[n.ID] = n; {
		case health["etcd"] == "":
		case health["etcd"] != healthy:
			n.Etcd = "unwell"
		case status.GetEtcdLeader():
			n.Etcd = "leader"
		default:
			n.Etcd = "follower"
		}
	}
	for _, m := range f.Fleet.GetMinions() {
		if n := byID[m.GetId()]; n != nil {
			n.Connected, n.Ready = m.GetConnected(), m.GetConnected() && len(n.Unwell) == 0
		}
	}
	for _, request := range f.Locks.GetQueue() {
		if n := byID[request.GetMinion()]; n != nil && request.GetDone() == nil {
			n.RebootQueued = request.GetStanding()
		}
	}
	for _, drift := range f.Cluster.GetDrift() {
		if n := byID[drift.GetMinion()]; n != nil {
			n.Drift, n.DriftError = drift.GetStates(), drift.GetError()
		}
	}
	return nodes
}
