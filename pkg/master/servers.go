package master

import (
	"crypto/tls"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (m *Master) minionServer() *grpc.Server {
	config := pki.MasterTLS(m.authority, m.parts.Epoch.Record().GetNumber(), tls.VerifyClientCertIfGiven)
	server := grpc.NewServer(append(m.connectionOptions(config),
		grpc.ChainUnaryInterceptor(m.authenticateCall),
		grpc.ChainStreamInterceptor(m.authenticateStream),
	)...)
	m.registerMinions(server)
	return server
}

func (m *Master) operatorServer() *grpc.Server {
	server := grpc.NewServer(grpc.MaxRecvMsgSize(wirecall.MaxMessage))
	hakubev1.RegisterFleetServiceServer(server, fleetService{Master: m})
	hakubev1.RegisterRunServiceServer(server, runService{engine: m.engine, epoch: m.parts.Epoch})
	hakubev1.RegisterJobServiceServer(server, jobService{Master: m})
	hakubev1.RegisterSecretServiceServer(server, secretService{recipient: m.recipient})
	m.registerInventory(server)
	m.registerDeployment(server)
	m.registerSearch(server)
	m.registerBus(server)
	m.extension.Register(server)
	return server
}
