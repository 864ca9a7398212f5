package master

import (
	"context"
	"strconv"

	"github.com/hakube/hakube/pkg/backup"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type runService struct {
	hakubev1.UnimplementedRunServiceServer
	engine *orchestrate.Engine
	epoch  *backup.Epoch
}

func (s runService) StartRun(ctx context.Context, request *hakubev1.StartRunRequest) (*hakubev1.StartRunResponse, error) {
	run, err := s.engine.Start(ctx, request)
	return &hakubev1.StartRunResponse{Run: run}, err
}

func (s runService) ListRuns(context.Context, *hakubev1.ListRunsRequest) (*hakubev1.ListRunsResponse, error) {
	runs, err := s.engine.List()
	return &hakubev1.ListRunsResponse{Runs: runs}, err
}

func (s runService) WatchRun(request *hakubev1.WatchRunRequest, stream hakubev1.RunService_WatchRunServer) error {
	if request.GetDetailed() {
		return s.engine.WatchDetailed(stream.Context(), request.GetId(), stream.Send)
	}
	return s.engine.Watch(stream.Context(), request.GetId(), stream.Send)
}

func (s runService) ResumeRun(ctx context.Context, request *hakubev1.ResumeRunRequest) (*hakubev1.ResumeRunResponse, error) {
	if err := s.checkNotRestored(request.GetId()); err != nil {
		return nil, err
	}
	return s.engine.Resume(ctx, request.GetId())
}

// checkNotRestored refuses a run that came with a backup, since the old master
// may have taken it further than the journal knows. The empty id is as for Resume.
func (s runService) checkNotRestored(id string) error {
	last := s.epoch.Record().GetLastRestoredRun()
	if id == "" && last > 0 {
		runs, err := s.engine.List()
		if err != nil {
			return err
		}
		for _, run := range runs {
			if !run.GetTest() {
				id = run.GetId()
			}
		}
	}
	if n, _ := strconv.ParseUint(id, 10, 64); n > 0 && n <= last {
		return refusal.NotNow("run %d came with the backup that this master was restored from, and cannot resume: start a new run", n)
	}
	return nil
}

func (s runService) CancelRun(_ context.Context, request *hakubev1.CancelRunRequest) (*hakubev1.CancelRunResponse, error) {
	run, err := s.engine.Cancel(request.GetId(), request.GetNow())
	return &hakubev1.CancelRunResponse{Run: run}, err
}
