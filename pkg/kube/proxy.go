package kube

import (
	"context"
	"net"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/relay"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// maxProxied is half of the streams that one minion may have, so that its jobs
// and health checks never wait behind an operator's connections.
const maxProxied = 64

func (k *kube) proxying() feature {
	service := proxyService{kube: k, open: make(chan struct{}, maxProxied)}
	return feature{register: func(server grpc.ServiceRegistrar) { hakubev1.RegisterProxyServiceServer(server, service) }}
}

type proxyService struct {
	hakubev1.UnimplementedProxyServiceServer
	*kube
	// open holds an item for each connection.
	open chan struct{}
}

func (s proxyService) Proxy(stream hakubev1.ProxyService_ProxyServer) error {
	r := s.committed()
	if r.cluster == nil {
		return refusal.NotNow("%w", errNoCluster)
	}
	select {
	case s.open <- struct{}{}:
		defer func() { <-s.open }()
	default:
		return refusal.Soon("the master carries %d connections already, which is its limit: close some", maxProxied)
	}
	conn, err := r.dialReadyAPIServer(stream.Context())
	if err != nil {
		return refusal.Soon("%w", err)
	}
	_ = stream.Send(&hakubev1.ProxyResponse{}) // a broken stream ends the relay too
	relay.Join(stream.Context(), conn,
		func(data []byte) error { return stream.Send(&hakubev1.ProxyResponse{Data: data}) },
		func() ([]byte, error) {
			message, err := stream.Recv()
			return message.GetData(), err
		})
	return nil
}

func (r reach) dialReadyAPIServer(ctx context.Context) (net.Conn, error) {
	node, err := r.readyMaster(ctx)
	if err != nil {
		return nil, err
	}
	// Its machine may have crashed since it answered.
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return r.dialer(node, plan.APIServerPort)(ctx)
}
