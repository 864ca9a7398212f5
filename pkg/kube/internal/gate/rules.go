package gate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Service is one that the cluster cannot do without. Its value is its unit's name.
type Service string

// The services that the gate guards.
const (
	Etcd      Service = "etcd"
	APIServer Service = "kube-apiserver"
	Balancer  Service = plan.BalancerUnit
)

// Services lists them.
var Services = []Service{Etcd, APIServer, Balancer}

// Role is that of the nodes which run the service.
func (s Service) Role() string {
	return map[Service]string{Etcd: plan.Etcd, APIServer: plan.Master, Balancer: plan.Balancer}[s]
}

// ErrStopped is the health of a service whose machine answers that nothing listens.
// Any other error leaves open whether it still counts towards a quorum.
var ErrStopped = errors.New("it is not running")

// ErrFull is the cause of a refusal by a group's limit.
var ErrFull = errors.New("reboot:max_holders allows no more")

// Health gives nil, or what is wrong, for every node that runs a service.
type Health map[string]error

// tolerance is how many of the others may be missing while one of n nodes stops a service.
func tolerance(s Service, n int) int {
	switch s {
	case APIServer:
		return 0
	case Balancer:
		return max(0, n-2)
	}
	return max(0, (n-1)/2-1)
}

// spare judges whether id may stop a service. away says why a node counts as
// missing, however healthy it is.
func spare(s Service, id string, health Health, away map[string]string, tolerated int) error {
	if errors.Is(health[id], ErrStopped) {
		return nil
	}
	var missing []string
	for other, err := range health {
		if other != id && away[other] != "" {
			missing = append(missing, other+": "+away[other])
		} else if other != id && err != nil {
			missing = append(missing, other+": "+err.Error())
		}
	}
	if len(missing) <= tolerated {
		return nil
	}
	slices.Sort(missing)
	return fmt.Errorf("%s on %s cannot be spared, because of %s", s, id, strings.Join(missing, "; "))
}

// Room judges by the slots alone whether a node may have one. limit is how many
// workers of its group may hold one.
func Room(cluster *hakubev1.ClusterMap, holders []*hakubev1.Slot, id, group string, limit int) error {
	if slices.ContainsFunc(holders, func(slot *hakubev1.Slot) bool { return slot.GetMinion() == id }) {
		return nil
	}
	node := cluster.Node(id)
	var members, workers []string
	for _, slot := range holders {
		other := cluster.Node(slot.GetMinion())
		if node.HasRole(plan.Master) && other.HasRole(plan.Master) {
			return fmt.Errorf("masters go one at a time, and %s %s", slot.GetMinion(), holds(slot))
		}
		if node.HasRole(plan.Balancer) && other.HasRole(plan.Balancer) {
			return fmt.Errorf("balancers go one at a time, and %s %s", slot.GetMinion(), holds(slot))
		}
		if other.HasRole(plan.Etcd) {
			members = append(members, slot.GetMinion()+" "+holds(slot))
		}
		if other.HasRole(plan.Worker) && slot.GetGroup() == group {
			workers = append(workers, slot.GetMinion()+" "+holds(slot))
		}
	}
	if node.HasRole(plan.Etcd) && len(members) > tolerance(Etcd, len(cluster.WithRole(plan.Etcd))) {
		return fmt.Errorf("etcd can spare no further member, as %s", strings.Join(members, ", and "))
	}
	if node.HasRole(plan.Worker) && len(workers) >= limit {
		return fmt.Errorf("%w in the group %s, where %s", ErrFull, group, strings.Join(workers[:min(len(workers), 3)], ", and "))
	}
	return nil
}

func holds(slot *hakubev1.Slot) string {
	if slot.GetMaintenance() {
		return "is in maintenance"
	}
	return "holds a reboot slot for run " + slot.GetRun()
}

// Warnings say what a cluster with no redundancy loses while id is down.
func Warnings(cluster *hakubev1.ClusterMap, id string) (warnings []string) {
	node := cluster.Node(id)
	if node.HasRole(plan.Etcd) && len(cluster.WithRole(plan.Etcd)) < 3 {
		warnings = append(warnings, "etcd has no member to spare, so the API is away while "+id+" is")
	} else if node.HasRole(plan.Master) && len(cluster.WithRole(plan.Master)) == 1 {
		warnings = append(warnings, id+" is the only master, so the API is away while it is")
	}
	if node.HasRole(plan.Balancer) && len(cluster.WithRole(plan.Balancer)) == 1 {
		warnings = append(warnings, id+" is the only balancer, so outside clients are cut off while it is away")
	}
	return warnings
}
