package orchestrate

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// detailedPause is the least time between detailed updates, each of which has all the jobs of a step.
const detailedPause = 200 * time.Millisecond

// Watch sends the whole run, then the steps that change, until the run ends. A
// slow reader gets fewer updates, and never holds the run up.
func (e *Engine) Watch(ctx context.Context, id string, send func(*hakubev1.WatchRunResponse) error) error {
	return e.watch(ctx, id, false, send)
}

// WatchDetailed is Watch with the jobs and stages of running steps.
func (e *Engine) WatchDetailed(ctx context.Context, id string, send func(*hakubev1.WatchRunResponse) error) error {
	return e.watch(ctx, id, true, func(update *hakubev1.WatchRunResponse) error {
		err := send(update)
		if err == nil && update.GetRun().GetStatus() == running {
			time.Sleep(detailedPause)
		}
		return err
	})
}

func (e *Engine) watch(ctx context.Context, id string, detailed bool, send func(*hakubev1.WatchRunResponse) error) error {
	record, err := e.Get(id)
	if err != nil {
		return err
	}
	r := cmp.Or(e.activeRun(record.GetId()), e.unrecordedRuns()[record.GetId()])
	if r == nil {
		return e.sendStored(record.GetId(), send)
	}
	for seen := -1; ; {
		r.mu.Lock()
		update := &hakubev1.WatchRunResponse{Run: proto.CloneOf(r.record)}
		for _, s := range r.steps {
			if s.revision > seen {
				update.Steps = append(update.Steps, s.snapshot(detailed))
			}
		}
		seen = r.revision
		changed := r.changed
		r.mu.Unlock()

		if update.GetRun().GetStatus() != running {
			<-r.done // by then the end is durable, if the disk has room, and the next run may start
			return send(update)
		}
		if err := send(update); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (e *Engine) sendStored(id string, send func(*hakubev1.WatchRunResponse) error) error {
	record, err := e.Get(id)
	if err != nil {
		return err
	}
	steps, err := e.loadSteps(id)
	if err == nil {
		_, err = e.Get(id) // it may have been pruned meanwhile
	}
	if err != nil {
		return err
	}
	return send(&hakubev1.WatchRunResponse{Run: record, Steps: steps})
}
