package master

import (
	"context"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type inventoryService struct {
	hakubev1.UnimplementedInventoryServiceServer
	*Master
}

func (m *Master) registerInventory(server grpc.ServiceRegistrar) {
	hakubev1.RegisterInventoryServiceServer(server, inventoryService{Master: m})
}

func (s inventoryService) SetInventory(_ context.Context, request *hakubev1.SetInventoryRequest) (*hakubev1.SetInventoryResponse, error) {
	return &hakubev1.SetInventoryResponse{}, s.parts.Fleet.SetInventory(request.GetHosts())
}

func (s inventoryService) GetInventory(context.Context, *hakubev1.GetInventoryRequest) (*hakubev1.GetInventoryResponse, error) {
	roots, err := s.parts.Library.PillarRoots()
	return &hakubev1.GetInventoryResponse{Hosts: s.parts.Fleet.Inventory(), PillarRoots: roots}, err
}
