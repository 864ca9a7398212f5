package master

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc/metadata"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/master/internal/job"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// JobHeader is the header in which Execute gives the job's id.
const JobHeader = "job"

// Execute runs a job for an operator who waits. If the operator leaves, it runs
// to its end on the minions that have started, and starts on no more.
func (s fleetService) Execute(request *hakubev1.ExecuteRequest, stream hakubev1.FleetService_ExecuteServer) error {
	order, err := s.order(request)
	if err != nil {
		return err
	}
	ctx := stream.Context()
	if err := s.auditJob(ctx, order); err != nil {
		return err
	}
	record, results, err := s.jobs.Attend(ctx, order)
	if err == nil {
		err = stream.SendHeader(metadata.Pairs(JobHeader, record.GetId()))
	}
	for err == nil {
		var ready []*hakubev1.MinionResult
		if ready, err = results.Next(ctx); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = stream.Send(&hakubev1.ExecuteResponse{Results: ready})
		}
	}
	return err
}

func (m *Master) order(request *hakubev1.ExecuteRequest) (order job.Order, err error) {
	order.Request, order.View = request, m.parts.Library.Now()
	if order.Batch, err = fleet.ParseBatch(request.GetBatch()); err != nil {
		return order, refusal.BadInput("%w", err)
	}
	if request.GetTimeout().AsDuration() <= 0 {
		return order, refusal.BadInput("the timeout must be positive")
	}
	if order.Args, order.Kwargs, err = wirecall.Arguments(request.GetCall()); err != nil {
		return order, refusal.BadInput("%w", err)
	}
	if given, _ := order.Kwargs.Get("pillar"); pillar.LooksEncrypted(value.Repr(given)) {
		return order, refusal.BadInput("pillar= holds an encrypted value, which no minion can decrypt: put it in a pillar file")
	}
	if order.Chosen, err = selectSome(order.View, request.GetTarget()); err != nil {
		return order, err
	}
	if err := m.parts.Fleet.CheckCall(order.Chosen.IDs, request.GetCall().GetFunction(), order.Args, order.Kwargs); err != nil {
		return order, refusal.BadInput("%w", err)
	}
	return order, nil
}

type jobService struct {
	hakubev1.UnimplementedJobServiceServer
	*Master
}

func (s jobService) StartJob(ctx context.Context, request *hakubev1.StartJobRequest) (*hakubev1.StartJobResponse, error) {
	order, err := s.order(request.GetJob())
	if err != nil {
		return nil, err
	}
	if err := s.auditJob(ctx, order); err != nil {
		return nil, err
	}
	record, err := s.jobs.Start(order)
	return &hakubev1.StartJobResponse{Job: record}, err
}

func (s jobService) ListJobs(context.Context, *hakubev1.ListJobsRequest) (*hakubev1.ListJobsResponse, error) {
	return &hakubev1.ListJobsResponse{Jobs: s.jobs.List()}, nil
}

func (s jobService) WatchJob(request *hakubev1.WatchJobRequest, stream hakubev1.JobService_WatchJobServer) error {
	return s.jobs.Watch(stream.Context(), request.GetId(), request.GetWait(), stream.Send)
}

func (s jobService) KillJob(_ context.Context, request *hakubev1.KillJobRequest) (*hakubev1.KillJobResponse, error) {
	return s.jobs.Kill(request.GetId())
}
