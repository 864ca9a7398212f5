package master

import (
	"context"

	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
)

// TakeLocks returns once it has had the locks that nearly all work needs: those of the fleet,
// the views, the runs and the jobs. None of them is held across a sync, or while a peer is waited for.
func (m *Master) TakeLocks() {
	m.parts.Fleet.Member("")
	m.parts.Library.Applied()
	m.engine.Holder()
	m.jobs.Claims("", "")
}

// healthService does not answer while the master is deadlocked, which a checker takes as a failure.
type healthService struct {
	*health.Server
	master *Master
}

func (s healthService) Check(ctx context.Context, request *grpc_health_v1.HealthCheckRequest) (*grpc_health_v1.HealthCheckResponse, error) {
	s.master.TakeLocks()
	return s.Server.Check(ctx, request)
}
