package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hakube/hakube/pkg/kube/certs"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	probeTimeout = 3 * time.Second
	// apiName is in every API server's certificate, and in no worker's.
	apiName = "kubernetes"
)

// component is a service whose health the master can read.
type component struct {
	name string
	// unit is the systemd unit whose log explains a failure.
	unit  string
	roles []string
	port  uint32
	// health is the URL that answers 200 when it is well.
	health string
}

var (
	etcdMember = component{"etcd", "etcd", []string{plan.Etcd}, plan.EtcdPort, ""}
	apiServer  = component{"kube-apiserver", "kube-apiserver", []string{plan.Master}, plan.APIServerPort, "https://" + apiName + "/readyz"}
	haproxy    = component{"haproxy", "kubelet", []string{plan.Master, plan.Worker}, plan.HAProxyPort, apiServer.health}
	balancer   = component{"balancer", plan.BalancerUnit, []string{plan.Balancer}, plan.BalancerHealthPort, "http://localhost/healthz"}
	components = []component{
		etcdMember, apiServer, haproxy, balancer,
		{"kube-controller-manager", "kube-controller-manager", []string{plan.Master}, plan.ControllerManagerPort, "https://localhost/healthz"},
		{"kube-scheduler", "kube-scheduler", []string{plan.Master}, plan.SchedulerPort, "https://localhost/healthz"},
		{"kubelet", "kubelet", []string{plan.Master, plan.Worker}, plan.KubeletHealthPort, "http://localhost/healthz"},
		{"kube-proxy", "kube-proxy", []string{plan.Master, plan.Worker}, plan.ProxyHealthPort, "http://localhost/healthz"},
	}
)

// reach is the way to a cluster's services: tunnels through their own minions.
type reach struct {
	*kube
	cluster   *hakubev1.ClusterMap
	mapDigest string
}

// committed reaches the cluster as it is. A test run's plan is not used for
// this, since it may list nodes that have never joined.
func (k *kube) committed() reach {
	cluster, mapDigest := k.Library.Cluster()
	return reach{k, cluster, mapDigest}
}

func (r reach) dialer(node *hakubev1.ClusterNode, port uint32) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return r.Fleet.Dial(ctx, node.GetId(), port, r.mapDigest) }
}

// probe gives nil if the component on that node is well.
func (r reach) probe(ctx context.Context, c component, node *hakubev1.ClusterNode) error {
	if c.health == "" {
		_, err := r.probeEtcd(ctx, node)
		return err
	}
	_, err := r.get(ctx, node, c.port, c.health)
	if c.name == balancer.name {
		return r.judgeBalancer(ctx, node, err)
	}
	if c.name == apiServer.name && err == nil {
		r.lastReady.note(node.GetId(), time.Now())
	}
	return err
}

// get gives the start of a page from a port of a node. The URL's host is only the name to verify.
func (r reach) get(ctx context.Context, node *hakubev1.ClusterNode, port uint32, page string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page, nil)
	if err != nil {
		return nil, err
	}
	config, err := r.vault.ClientTLS(certs.Kubernetes, request.URL.Hostname())
	if err != nil {
		return nil, err
	}
	dial := r.dialer(node, port)
	response, err := (&http.Transport{
		DialContext:     func(context.Context, string, string) (net.Conn, error) { return dial(ctx) },
		TLSClientConfig: config, DisableKeepAlives: true,
	}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %d%s", request.URL.Path, response.StatusCode, failedChecks(string(body)))
	}
	return body, err
}

// failedChecks picks from a health page the checks that it marks as failed.
func failedChecks(page string) (text string) {
	for line := range strings.Lines(page) {
		if check, failed := strings.CutPrefix(line, "[-]"); failed {
			name, _, _ := strings.Cut(check, " ")
			text += ", " + name + " fails"
		}
	}
	return text
}

// firstUnwell probes a node's components in turn, up to the first that is not well.
func (r reach) firstUnwell(ctx context.Context, node *hakubev1.ClusterNode) (component, error) {
	for _, c := range components {
		if !node.HasRole(c.roles...) {
			continue
		}
		if err := r.probe(ctx, c, node); err != nil {
			return c, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return component{}, nil
}

// probeAll gives the health of a component on each of nodes.
func (r reach) probeAll(ctx context.Context, c component, nodes []*hakubev1.ClusterNode) []error {
	return forEach(nodes, atOnce, func(node *hakubev1.ClusterNode) error { return r.probe(ctx, c, node) })
}

// forEach works on up to limit items at a time, and gives the error of each.
func forEach[T any](items []T, limit int, work func(T) error) []error {
	results := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error {
			results[i] = work(item)
			return nil
		})
	}
	_ = group.Wait() // no function in it fails
	return results
}

// plainError drops the URL that a client puts before the cause, since it names
// no real host.
func plainError(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}
