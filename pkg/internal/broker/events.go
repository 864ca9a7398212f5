package broker

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// A follower may be this far behind. There is room for every minion of a large fleet to connect and report at once.
const (
	maxBacklog      = 50_000
	maxBacklogBytes = 32 << 20
)

var errBehind = fmt.Errorf("events arrived faster than they were read: more than %d, or %d MiB, were waiting, and are lost", maxBacklog, maxBacklogBytes>>20)

// followers get events within this process, so they depend on no NATS server. Events are not stored.
type followers struct {
	mu  sync.Mutex
	all map[*follower]bool
}

// follower is guarded by followers.mu.
type follower struct {
	backlog []*hakubev1.Event
	bytes   int
	behind  bool
	woken   chan struct{}
}

// Emit gives an event, whose data is encoded as JSON, to those who follow now. It
// never waits. Events may be lost, so nothing may depend on one arriving.
func (f *followers) Emit(tag string, data any) {
	dataJSON, err := json.Marshal(data)
	if err != nil {
		slog.Warn("event dropped", "tag", tag, "error", err)
		return
	}
	event := &hakubev1.Event{Tag: tag, Time: timestamppb.Now(), DataJson: dataJSON}
	f.mu.Lock()
	defer f.mu.Unlock()
	for one := range f.all {
		one.backlog, one.bytes = append(one.backlog, event), one.bytes+len(tag)+len(dataJSON)
		if len(one.backlog) > maxBacklog || one.bytes > maxBacklogBytes {
			one.backlog, one.behind = nil, true
			delete(f.all, one)
		}
		select {
		case one.woken <- struct{}{}:
		default:
		}
	}
}

// Events calls ready once it follows, then handle for each event, until ctx ends,
// one of them fails, or it falls too far behind. Events are shared, and must not be changed.
func (f *followers) Events(ctx context.Context, ready func() error, handle func(*hakubev1.Event) error) error {
	one := &follower{woken: make(chan struct{}, 1)}
	f.mu.Lock()
	if f.all == nil {
		f.all = map[*follower]bool{}
	}
	f.all[one] = true
	f.mu.Unlock()
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.all, one)
	}()
	for err := ready(); ; {
		if err != nil {
			return err
		}
		select {
		case <-one.woken:
			err = f.drain(one, handle)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
}

func (f *followers) drain(one *follower, handle func(*hakubev1.Event) error) error {
	f.mu.Lock()
	events, behind := one.backlog, one.behind
	one.backlog, one.bytes = nil, 0
	f.mu.Unlock()
	if behind {
		return errBehind
	}
	for _, event := range events {
		if err := handle(event); err != nil {
			return err
		}
	}
	return nil
}
