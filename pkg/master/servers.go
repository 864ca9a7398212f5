package master

import (
	"crypto/tls"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (m *Master) minionServer() *grpc.Server {
	server := grpc.NewServer(append(connectionOptions(),
		grpc.Creds(credentials.NewTLS(pki.MasterTLS(m.authority, m.parts.Epoch.Record().GetNumber(), tls.VerifyClientCertIfGiven))),
		grpc.ChainUnaryInterceptor(m.authenticateCall),
		grpc.ChainStreamInterceptor(m.authenticateStream),
	)...)
	hakubev1.RegisterEnrolmentServiceServer(server, enrolmentService{Master: m})
	hakubev1.RegisterMinionServiceServer(server, minionService{Master: m})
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
	m.extension.Register(server)
	return server
}
