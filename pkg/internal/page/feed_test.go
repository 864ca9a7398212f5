package page

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// countingMaster gives empty answers, or while it is frozen none.
type countingMaster struct {
	grpc.ClientConnInterface

	mu     sync.Mutex
	calls  map[string]int
	frozen bool
}

func (m *countingMaster) Invoke(ctx context.Context, method string, request, _ any, _ ...grpc.CallOption) error {
	m.mu.Lock()
	m.calls[path.Base(method)]++
	if cluster, ok := request.(*hakubev1.ClusterStatusRequest); ok && !cluster.GetKnownDrift() {
		m.calls["drift check"]++
	}
	frozen := m.frozen
	m.mu.Unlock()
	if frozen {
		<-ctx.Done()
	}
	return status.FromContextError(ctx.Err()).Err()
}

func (m *countingMaster) counted() map[string]int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.calls)
}

// look gives all that a tab is sent in that time.
func look(ctx context.Context, p http.Handler, query string, d time.Duration) string {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	answer := httptest.NewRecorder()
	p.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, http.MethodGet, "/events?"+query, nil))
	return answer.Body.String()
}

func TestManyTabsCostTheMasterWhatOneDoes(t *testing.T) {
	cost := func(tabs int) (calls map[string]int) {
		synctest.Test(t, func(t *testing.T) {
			master := &countingMaster{calls: map[string]int{}}
			p := New(t.Context(), master)
			var all sync.WaitGroup
			for range tabs {
				all.Go(func() {
					for range 3 { // reloads
						if sent := look(t.Context(), p, "cluster&target=w*", 10100*time.Millisecond); !strings.Contains(sent, `"cluster":{`) || !strings.Contains(sent, `"minions":{`) {
							t.Errorf("a tab got %s", sent)
						}
					}
				})
			}
			all.Wait()
			time.Sleep(2 * linger)
			calls = master.counted()
			if time.Sleep(time.Hour); !maps.Equal(calls, master.counted()) {
				t.Errorf("with no tab open, the calls went from %v to %v", calls, master.counted())
			}
		})
		return calls
	}
	one := cost(1)
	if diff := cmp.Diff(one, cost(40)); diff != "" || one["ClusterStatus"] != 11 || one["drift check"] != 0 {
		t.Errorf("one tab costs %v (-one +forty):\n%s", one, diff)
	}
}

func TestAMasterThatHangsIsLostUntilItAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		master := &countingMaster{calls: map[string]int{}, frozen: true}
		time.AfterFunc(2*patience, func() {
			master.mu.Lock()
			defer master.mu.Unlock()
			master.frozen = false
		})
		sent := look(t.Context(), New(t.Context(), master), "", 4*patience)
		if _, later, _ := strings.Cut(sent, `"runs/fault":{"lost":true`); !strings.Contains(later, `"runs/fault":null`) {
			t.Errorf("the tab got %s", sent)
		}
	})
}
