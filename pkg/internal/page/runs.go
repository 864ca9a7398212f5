package page

import (
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/internal/runview"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// tick is how often the runs are listed, and a running one's bars grow.
	tick = time.Second
	// patience is the silence after which the master counts as lost.
	patience = 5 * time.Second
	maxRuns  = 200
)

// listRuns publishes the newest runs first.
func (p *page) listRuns(ctx context.Context, f *feed) {
	f.poll(ctx, "runs", tick, patience, func(ctx context.Context) (any, error) {
		response, err := hakubev1.NewRunServiceClient(p.master).ListRuns(ctx, &hakubev1.ListRunsRequest{})
		p.listed.Store(response)
		runs := []runview.HeaderJSON{}
		for _, run := range slices.Backward(response.GetRuns()) {
			if len(runs) < maxRuns {
				runs = append(runs, runview.HeaderOf(run))
			}
		}
		return runs, err
	})
}

type runPart struct {
	runview.HeaderJSON
	Cancelling bool             `json:"cancelling,omitempty"`
	Timeline   runview.Timeline `json:"timeline"`
}

// watchRun follows a run through restarts of the master, and again if it is resumed.
func (p *page) watchRun(ctx context.Context, f *feed, id string) {
	for {
		ended, err := p.followRun(ctx, f, id)
		f.publish("run/fault", faultOf(err))
		for again := false; !again; again = err != nil || p.listedOtherwise(ended) {
			if !sleep(ctx, tick) {
				return
			}
		}
	}
}

func (p *page) listedOtherwise(run *hakubev1.Run) bool {
	return slices.ContainsFunc(p.listed.Load().GetRuns(), func(listed *hakubev1.Run) bool {
		return listed.GetId() == run.GetId() && !proto.Equal(listed, run)
	})
}

// followRun returns with the header that the run ended with.
func (p *page) followRun(ctx context.Context, f *feed, id string) (*hakubev1.Run, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	updates := make(chan *hakubev1.WatchRunResponse)
	go func() { cancel(p.receiveRun(ctx, id, updates)) }()
	var run runview.Run
	for {
		select {
		case update := <-updates:
			run.Apply(update)
			for _, step := range update.GetSteps() {
				f.publish(fmt.Sprint("step/", step.GetIndex()), detailOf(step))
			}
			f.publish("run/fault", nil)
		case <-time.After(tick):
			if run.Header == nil || p.listed.Load() == nil { // with the master silent, nothing is known to go on
				continue
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		f.publish("run", runPart{runview.HeaderOf(run.Header), run.Header.GetCancelRequested(), run.Timeline(time.Now())})
		if run.Header.GetStatus() != hakubev1.Status_STATUS_RUNNING {
			return run.Header, nil
		}
	}
}

func (p *page) receiveRun(ctx context.Context, id string, updates chan<- *hakubev1.WatchRunResponse) error {
	stream, err := hakubev1.NewRunServiceClient(p.master).WatchRun(ctx, &hakubev1.WatchRunRequest{Id: id, Detailed: true})
	if err != nil {
		return err
	}
	for {
		update, err := stream.Recv()
		if err != nil {
			return err
		}
		select {
		case updates <- update:
		case <-ctx.Done():
			return nil
		}
	}
}
