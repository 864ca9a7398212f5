package master

import (
	"google.golang.org/grpc"
)

func (m *Master) registerSearch(grpc.ServiceRegistrar) {}
