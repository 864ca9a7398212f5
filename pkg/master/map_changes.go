package master

import (
	"context"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (s minionService) MapChanges(_ context.Context, request *hakubev1.MapChangesRequest) (*hakubev1.MapChangesResponse, error) {
	pieces, err := s.parts.Library.MapChanges(request.GetBase(), request.GetDigest())
	return &hakubev1.MapChangesResponse{Pieces: pieces}, err
}
