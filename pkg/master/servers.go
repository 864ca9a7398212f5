package master

import (
	"crypto/tls"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/hakube/hakube/pkg/internal/localsock"
	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// servers gives that of the minions' port and that of the Unix socket. Both have the operator's API, and both go by access.
func (m *Master) servers() (public, local *grpc.Server) {
	unary, stream := grpc.ChainUnaryInterceptor(m.interceptCall), grpc.ChainStreamInterceptor(m.interceptStream)
	config := pki.MasterTLS(m.authority, m.parts.Epoch.Record().GetNumber(), tls.VerifyClientCertIfGiven)
	public = grpc.NewServer(append(m.connectionOptions(config), unary, stream)...)
	local = grpc.NewServer(unary, stream, grpc.Creds(localsock.Credentials()), grpc.MaxRecvMsgSize(wirecall.MaxMessage))
	m.registerMinions(public)
	m.registerForOperators(registrars{public, local})
	return public, local
}

func (m *Master) registerForOperators(server grpc.ServiceRegistrar) {
	grpc_health_v1.RegisterHealthServer(server, healthService{health.NewServer(), m})
	hakubev1.RegisterFleetServiceServer(server, fleetService{Master: m})
	hakubev1.RegisterRunServiceServer(server, runService{engine: m.engine, epoch: m.parts.Epoch})
	hakubev1.RegisterJobServiceServer(server, jobService{Master: m})
	hakubev1.RegisterSecretServiceServer(server, secretService{recipient: m.recipient})
	hakubev1.RegisterAccessServiceServer(server, accessService{Master: m})
	hakubev1.RegisterSupportServiceServer(server, supportService{Master: m})
	m.registerInventory(server)
	m.registerDeployment(server)
	m.registerSearch(server)
	m.registerBus(server)
	m.extension.Register(server)
}

type registrars []grpc.ServiceRegistrar

func (all registrars) RegisterService(service *grpc.ServiceDesc, handlers any) {
	for _, server := range all {
		server.RegisterService(service, handlers)
	}
}
