package master

import (
	"net"

	"google.golang.org/grpc"
)

func (m *Master) registerDeployment(grpc.ServiceRegistrar) {}

// withDownloads gives the connections of the minions' port that are for gRPC.
func (m *Master) withDownloads(public net.Listener) net.Listener { return public }
