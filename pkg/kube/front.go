package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/kube/certs"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (k *kube) frontDoor() feature {
	return feature{steps: []orchestrate.StepType{
		orchestrate.Define("kube.await_balancer", "Waits until the API answers through the balancer, be it the lb machines or your own.", k.awaitBalancer),
		orchestrate.Define("kube.deploy_traefik", "Runs Traefik, or takes it away, as addons:traefik says.", k.deployTraefik),
	}}
}

type balancerArgs struct {
	Timeout time.Duration `arg:"timeout" default:"1m" doc:"how long each wait may take"`
}

func (k *kube) awaitBalancer(ctx context.Context, s *orchestrate.Step, args *balancerArgs) (string, error) {
	applied, _ := settings.Decode(s.Renderer().Pillar) // preflight has reported its problems
	lb, own := applied.API.LB, s.View.Cluster.WithRole(plan.Balancer)
	if lb.Address == "" && len(own) == 0 {
		return "there is none", nil
	} else if err := waitable(s); err != nil {
		return "", err
	}
	host, summary := string(lb.Address), ""
	next := fmt.Sprintf("have your balancer pass TCP from that port to port %d of the masters, and leave TLS alone; or give machines the role %s", plan.HAProxyPort, plan.Balancer)
	if len(own) > 0 {
		r := k.committed()
		if err := r.await(ctx, s, balancer, args.Timeout); err != nil {
			return "", err
		} else if !slices.ContainsFunc(own, func(node *hakubev1.ClusterNode) bool { return !s.Absent(node.GetId()) }) {
			return "", errors.New("no balancer answers")
		}
		next = "see that no other machine has that address, and that the network lets packets reach it"
		if host == "" {
			host = own[0].GetAddress()
		} else if holder, err := r.awaitHolder(ctx, s, args.Timeout); err != nil {
			return "", err
		} else if holder != "" {
			summary = ", held by " + holder
		}
	}
	endpoint := net.JoinHostPort(host, strconv.Itoa(int(lb.Port)))
	if err := awaitAPIAt(ctx, s, endpoint, args.Timeout); err != nil {
		return "", fmt.Errorf("%w\nnext: %s", err, next)
	}
	return "at " + endpoint + summary, nil
}

// awaitHolder gives "" if one of the balancers that the run has set aside may be the holder.
func (r reach) awaitHolder(ctx context.Context, s *orchestrate.Step, limit time.Duration) (holder string, err error) {
	anyAbsent := slices.ContainsFunc(plan.IDs(r.cluster.WithRole(plan.Balancer)), s.Absent)
	err = s.Await(ctx, "one balancer to hold the virtual address", limit, func(ctx context.Context) error {
		holders := r.addressHolders(ctx)
		if holder = strings.Join(holders, ""); len(holders) == 0 && anyAbsent {
			return nil
		}
		return soleHolder(holders)
	})
	return holder, err
}

// awaitAPIAt is content with one node's word, since some balancers cannot be reached from their own back ends.
func awaitAPIAt(ctx context.Context, s *orchestrate.Step, endpoint string, limit time.Duration) error {
	all := present(s)
	plain := slices.DeleteFunc(slices.Clone(all), func(node *hakubev1.ClusterNode) bool { return node.HasRole(plan.Master, plan.Balancer) })
	witnesses := s.View.Cluster.WithRole(plan.Master)
	witnesses = append(witnesses, plain[:min(len(plain), maxInquiries)]...)
	question := value.DictOf("name", endpoint, "ca", certs.Folder+"/ca.crt", "timeout", probeTimeout.String())
	return s.Await(ctx, "the API through "+endpoint, limit, func(ctx context.Context) error {
		answers := forEach(witnesses, atOnce, func(node *hakubev1.ClusterNode) error {
			return ask(ctx, s, node.GetId(), "vip.check", question, inquiryTimeout, nil)
		})
		if slices.Contains(answers, nil) {
			return nil
		}
		return fmt.Errorf("from %s: %w", witnesses[0].GetId(), answers[0])
	})
}
