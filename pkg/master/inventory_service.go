package master

import (
	"google.golang.org/grpc"
)

func (m *Master) registerInventory(grpc.ServiceRegistrar) {}
