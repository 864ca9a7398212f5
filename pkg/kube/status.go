package kube

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"

	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (o operatorService) ClusterStatus(ctx context.Context, request *hakubev1.ClusterStatusRequest) (*hakubev1.ClusterStatusResponse, error) {
	r := o.committed()
	response := &hakubev1.ClusterStatusResponse{Settings: r.cluster.GetSettings(), Upgrading: plan.Upgrading(r.cluster)}
	listNodes := sync.OnceValues(func() (live map[string]*corev1.Node, err error) {
		ctx, cancel := context.WithTimeout(ctx, 2*probeTimeout)
		defer cancel()
		err = o.withAPI(func(client *api.Client) error {
			live, err = client.Nodes(ctx)
			return plainError(err)
		})
		return live, err
	})
	for _, node := range r.cluster.GetNodes() {
		member, _ := o.Fleet.Member(node.GetId())
		response.Nodes = append(response.Nodes, &hakubev1.NodeStatus{
			Node: node, Health: map[string]string{}, RebootRequired: member.Reported("reboot_required") == true,
		})
	}
	forEach(response.GetNodes(), atOnce, func(status *hakubev1.NodeStatus) error {
		r.readHealth(ctx, status, listNodes)
		return nil
	})
	r.noteHolders(ctx, response.GetNodes())
	applied, built, err := o.appliedCluster()
	if !built {
		return response, err
	}
	given := map[string][]string{}
	for _, m := range o.Fleet.Members() {
		given[m.ID] = m.Given
	}
	response.Advice = plan.Advice(r.cluster, applied, given)
	var checked time.Time
	if request.GetKnownDrift() {
		response.Drift, checked = o.drift.known(r.cluster)
	} else {
		response.Drift, checked = o.drifted(ctx, request.GetCheckDrift())
	}
	if !checked.IsZero() {
		response.DriftChecked = timestamppb.New(checked)
	}
	return response, nil
}

// known gives what the last check of each node found, and asks none.
func (d *drift) known(cluster *hakubev1.ClusterMap) (found []*hakubev1.Drift, checked time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, node := range cluster.GetNodes() {
		if own := d.found[node.GetId()]; own != nil {
			found = append(found, own)
		}
	}
	return found, d.checked
}

func (r reach) readHealth(ctx context.Context, status *hakubev1.NodeStatus, listNodes func() (map[string]*corev1.Node, error)) {
	node := status.GetNode()
	note := func(part string, err error) {
		if status.Health[part] = "ok"; err != nil {
			status.Health[part] = err.Error()
		}
	}
	if node.HasRole(plan.Etcd) {
		member, err := r.probeEtcd(ctx, node)
		status.EtcdLeader = member.Leader
		note("etcd", err)
	}
	own := slices.DeleteFunc(slices.Clone(components), func(c component) bool { return c.name == etcdMember.name || !node.HasRole(c.roles...) })
	for i, err := range forEach(own, len(components), func(c component) error { return r.probe(ctx, c, node) }) {
		if own[i].name == apiServer.name {
			note("api", err)
		} else {
			note(own[i].name, err)
		}
	}
	if node.HasRole(plan.Master, plan.Worker) {
		all, err := listNodes()
		live := all[node.GetName()]
		if note("node", cmp.Or(err, api.NodeReady(live))); live != nil {
			status.KubeletVersion, status.Cordoned = live.Status.NodeInfo.KubeletVersion, live.Spec.Unschedulable
		}
	}
}
