// Package api is the master's client of the Kubernetes API.
package api

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

const (
	fieldManager   = "hakube"
	requestTimeout = 20 * time.Second
)

// Client is safe for concurrent use.
type Client struct {
	core      corev1client.CoreV1Interface
	dynamic   dynamic.Interface
	mapper    *restmapper.DeferredDiscoveryRESTMapper
	transport *http.Transport
	conns     connections
	stalls    *stallGuard
}

// New makes a client whose connections come from dial. The caller must Close it.
func New(dial func(context.Context) (net.Conn, error), config *tls.Config) (*Client, error) {
	c := new(Client)
	c.transport = &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			conn, err := dial(ctx)
			if err != nil {
				return nil, err
			}
			return c.conns.add(conn)
		},
		TLSClientConfig:   config,
		ForceAttemptHTTP2: true,
		// A connection through a machine that has crashed is given up for another.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 3 * time.Second, PingTimeout: 3 * time.Second},
	}
	c.stalls = &stallGuard{client: c, after: stallAfter}
	httpClient := &http.Client{Transport: c.stalls, Timeout: requestTimeout}
	restConfig := &rest.Config{Host: "https://" + config.ServerName, QPS: -1, WarningHandler: rest.NoWarnings{}}
	var err error
	if c.core, err = corev1client.NewForConfigAndClient(restConfig, httpClient); err != nil {
		return nil, err
	}
	if c.dynamic, err = dynamic.NewForConfigAndClient(restConfig, httpClient); err != nil {
		return nil, err
	}
	kinds, err := discovery.NewDiscoveryClientForConfigAndClient(restConfig, httpClient)
	if err != nil {
		return nil, err
	}
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(kinds))
	return c, nil
}

// Abandon ends the client's connections and the requests on them. The next
// request dials again, and so may reach another server.
func (c *Client) Abandon() {
	c.transport.CloseIdleConnections()
	c.conns.closeAll()
}

// Close is Abandon for good.
func (c *Client) Close() {
	c.conns.refuseMore()
	c.Abandon()
}

// once starts a request that is sent one time. Left to itself client-go sleeps
// through each Retry-After, up to ten of them, and hides the cause meanwhile.
func (c *Client) once(verb string) *rest.Request {
	return c.core.RESTClient().Verb(verb).MaxRetries(0)
}

func (c *Client) mergePatch(patch []byte) *rest.Request {
	return c.once(http.MethodPatch).SetHeader("Content-Type", string(types.MergePatchType)).Param("fieldManager", fieldManager).Body(patch)
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
