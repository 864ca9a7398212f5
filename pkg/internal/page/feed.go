package page

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hakube/hakube/pkg/internal/refusal"
)

// linger is how long a feed outlives its last reader, so that a reload asks the master nothing.
const linger = 2 * time.Second

// feeds has one feed for each thing that some tab is looking at.
type feeds struct {
	ctx context.Context

	mu   sync.Mutex
	open map[string]*feed
}

// feed holds the newest version of its parts. Its producer never waits for a reader.
type feed struct {
	stop context.CancelFunc

	mu      sync.Mutex
	parts   map[string][]byte
	readers map[chan<- struct{}]bool
	left    time.Time
}

// follow joins the feed of that key, and starts produce if there is none. wake, which
// needs a buffer, is told of changes until leave is called.
func (all *feeds) follow(key string, produce func(context.Context, *feed), wake chan<- struct{}) (f *feed, leave func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if f = all.open[key]; f == nil {
		ctx, stop := context.WithCancel(all.ctx)
		f = &feed{stop: stop, parts: map[string][]byte{}, readers: map[chan<- struct{}]bool{}}
		all.open[key] = f
		go produce(ctx, f)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readers[wake] = true
	return f, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.readers, wake)
		f.left = time.Now()
		time.AfterFunc(linger, func() { all.closeIfIdle(key, f) })
	}
}

func (all *feeds) closeIfIdle(key string, f *feed) {
	all.mu.Lock()
	defer all.mu.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	if all.open[key] == f && len(f.readers) == 0 && time.Since(f.left) >= linger {
		delete(all.open, key)
		f.stop()
	}
}

// publish replaces a part.
func (f *feed) publish(name string, content any) {
	data, err := json.Marshal(content)
	if err != nil {
		f.publish(name+"/fault", faultOf(err))
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if bytes.Equal(f.parts[name], data) {
		return
	}
	f.parts[name] = data
	for wake := range f.readers {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}

func (f *feed) current() map[string][]byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.parts)
}

// poll publishes what ask gives, again and again. After an error the part stays as it was, and NAME/fault
// says why. A slow answer lengthens the pause, so that the master is at work for a third of the time at most.
func (f *feed) poll(ctx context.Context, name string, pause, limit time.Duration, ask func(context.Context) (any, error)) {
	for {
		began := time.Now()
		bounded, cancel := context.WithTimeout(ctx, limit)
		content, err := ask(bounded)
		cancel()
		rest := pause
		if err == nil {
			f.publish(name, content)
			rest = max(pause, 2*time.Since(began))
		}
		f.publish(name+"/fault", faultOf(err))
		if !sleep(ctx, rest) {
			return
		}
	}
}

// sleep tells whether ctx has lasted.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// fault is why a part is not current.
type fault struct {
	// Lost tells that the master gave no answer at all.
	Lost    bool   `json:"lost"`
	Message string `json:"message"`
}

func faultOf(err error) *fault {
	switch status.Code(err) {
	case codes.OK:
		return nil
	case codes.Unavailable:
		return &fault{Lost: true, Message: "the master cannot be reached"}
	case codes.DeadlineExceeded:
		return &fault{Lost: true, Message: "the master did not answer in time"}
	default:
		return &fault{Message: refusal.Plain(err).Error()}
	}
}
