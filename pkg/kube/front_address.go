package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// vrrpStateFile holds keepalived's state for as long as it runs.
	vrrpStateFile = "/run/hk-keepalived/state"
	// moveWithin is how long the others have to take an address that was given up.
	moveWithin = 10 * time.Second
)

// vrrp is a balancer's part in holding the virtual addresses.
type vrrp struct {
	state string
	held  []string
}

// readVRRP needs no run. The addresses are the kernel's word, not keepalived's.
func (r reach) readVRRP(ctx context.Context, id string) (v vrrp, _ error) {
	call, err := wirecall.New("node.inspect", nil, value.DictOf("files", value.Strings([]string{vrrpStateFile})))
	if err != nil {
		return v, err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	job := &hakubev1.Job{Id: fleet.NewJobID("check"), Call: call, Timeout: durationpb.New(probeTimeout), Context: &hakubev1.JobContext{}}
	defer r.Fleet.Acknowledge(id, job.GetId())
	facts := new(hakubev1.HostFacts)
	switch result, err := r.Fleet.Run(ctx, id, job, fleet.Delivery{}); {
	case err != nil:
		return v, err
	case result.GetOutcome() != hakubev1.Outcome_OUTCOME_SUCCEEDED:
		return v, errors.New(cmp.Or(result.GetError(), result.GetOutcome().Word()))
	case protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(result.GetReturnJson(), facts) != nil:
		return v, errors.New("its facts are malformed")
	}
	v.state = facts.GetFiles()[vrrpStateFile]
	for _, address := range plan.VirtualAddresses(r.cluster) {
		if slices.ContainsFunc(facts.GetAddresses(), func(a *hakubev1.HostAddress) bool { return strings.HasPrefix(a.GetPrefix(), address+"/") }) {
			v.held = append(v.held, address)
		}
	}
	return v, nil
}

// judgeBalancer adds to the health of its haproxy whether the node would take the address if it had to.
func (r reach) judgeBalancer(ctx context.Context, node *hakubev1.ClusterNode, proxy error) error {
	if proxy != nil && strings.Contains(proxy.Error(), "answers 503") {
		return errors.New("its haproxy reaches no back end")
	} else if proxy != nil || len(plan.VirtualAddresses(r.cluster)) == 0 {
		return proxy
	}
	switch v, err := r.readVRRP(ctx, node.GetId()); {
	case err != nil || v.state == "MASTER" || v.state == "BACKUP":
		return err
	case v.state == "FAULT":
		return errors.New(plan.KeepalivedUnit + " stands aside, since an interface is down or haproxy's check fails")
	}
	return errors.New(plan.KeepalivedUnit + " is not running")
}

// heldAddresses gives, by id, the virtual addresses of the balancers that answer and hold any.
func (r reach) heldAddresses(ctx context.Context) map[string][]string {
	held := map[string][]string{}
	if len(plan.VirtualAddresses(r.cluster)) == 0 {
		return held
	}
	ids := plan.IDs(r.cluster.WithRole(plan.Balancer))
	found := make([]vrrp, len(ids))
	forEach(ids, atOnce, func(id string) (err error) {
		found[slices.Index(ids, id)], err = r.readVRRP(ctx, id)
		return err
	})
	for i, v := range found {
		if len(v.held) > 0 {
			held[ids[i]] = v.held
		}
	}
	return held
}

func (r reach) addressHolders(ctx context.Context) []string {
	return slices.Sorted(maps.Keys(r.heldAddresses(ctx)))
}

func soleHolder(holders []string) error {
	switch len(holders) {
	case 0:
		return errors.New("no balancer that answers holds it")
	case 1:
		return nil
	}
	return fmt.Errorf("%s hold it at once, so VRRP (IP protocol 112) does not pass between them: open that, or set api:lb:unicast", strings.Join(holders, " and "))
}

// noteHolders shows who has the virtual address, and on each balancer that none or several do.
func (r reach) noteHolders(ctx context.Context, nodes []*hakubev1.NodeStatus) {
	if len(plan.VirtualAddresses(r.cluster)) == 0 {
		return
	}
	held := r.heldAddresses(ctx)
	fault := soleHolder(slices.Sorted(maps.Keys(held)))
	for _, status := range nodes {
		status.VirtualAddresses = held[status.GetNode().GetId()]
		if fault != nil && status.GetNode().HasRole(plan.Balancer) {
			status.Health["virtual address"] = fault.Error()
		}
	}
}

// YieldAddress restarts keepalived. As it stops it tells the others to take over at once, and it
// comes back as a backup; so a turn that is called off has nothing to undo.
func (r *rolling) YieldAddress(ctx context.Context, id string) error {
	now := r.committed()
	if len(now.cluster.WithRole(plan.Balancer)) < 2 || !slices.Contains(now.addressHolders(ctx), id) {
		return nil
	}
	if err := ask(ctx, r.step, id, "service.restart", value.DictOf("name", plan.KeepalivedUnit), statusTimeout, nil); err != nil {
		return err
	}
	err := wait.For(ctx, "another balancer to take the virtual address", moveWithin, nil, func(ctx context.Context) error {
		holders := now.addressHolders(ctx)
		if slices.Contains(holders, id) && len(holders) == 1 {
			return fmt.Errorf("%s has taken it back", id)
		}
		return soleHolder(holders)
	})
	if err != nil {
		return wait.Final(err) // each further try would cut clients off again
	}
	return nil
}
