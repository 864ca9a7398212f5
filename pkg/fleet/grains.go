package fleet

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/bus"
	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// maxGrainsDepth leaves room for grains inside other documents, such as an
	// answer of the mine, which one minion could otherwise spoil for all.
	maxGrainsDepth = 32
	// maxGrainsValues is needed beside the size, since in memory a value takes far more than its two bytes of JSON.
	maxGrainsValues = 20_000
)

func parseGrains(data []byte) (*value.Dict, error) {
	if len(data) > bus.MaxPayload {
		return nil, fmt.Errorf("the grains exceed %d KiB", bus.MaxPayload>>10)
	}
	if len(data) == 0 {
		return value.NewDict(), nil
	}
	parsed, err := value.FromJSON(data)
	if err != nil {
		return nil, fmt.Errorf("the grains are malformed: %w", err)
	}
	grains, ok := parsed.(*value.Dict)
	if !ok {
		return nil, errors.New("the grains are not a mapping")
	}
	values, depth := measure(grains)
	if depth > maxGrainsDepth {
		return nil, fmt.Errorf("the grains are nested more than %d deep", maxGrainsDepth)
	}
	if values > maxGrainsValues {
		return nil, fmt.Errorf("the grains hold more than %d values", maxGrainsValues)
	}
	return grains, nil
}

// measure counts the values inside v, and how deep they go.
func measure(v value.Value) (values, depth int) {
	count := func(item value.Value) {
		inner, below := measure(item)
		values, depth = values+1+inner, max(depth, 1+below)
	}
	switch v := v.(type) {
	case *value.Dict:
		for _, item := range v.All() {
			count(item)
		}
	case *value.List:
		for _, item := range v.Items {
			count(item)
		}
	}
	return values, depth
}

// Report takes in a message that the minion id published on the bus.
func (f *Fleet) Report(id string, kind bus.Kind, data []byte) {
	var err error
	switch kind {
	case bus.Grains:
		err = f.takeGrains(id, data)
	case bus.Heartbeat:
		err = f.takeHeartbeat(id, data)
	}
	if err != nil {
		slog.Warn("report dropped", "minion", id, "kind", kind, "error", err)
	}
	f.askToRenew(id)
}

func (f *Fleet) takeGrains(id string, data []byte) error {
	var report hakubev1.GrainsReport
	if err := proto.Unmarshal(data, &report); err != nil {
		return err
	}
	sum := digest.Of(report.GetGrainsJson())
	if f.heard(id, sum) {
		return nil
	}
	grains, err := parseGrains(report.GetGrainsJson())
	if err != nil {
		return err
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.minions[id]
	if !m.accepted() {
		return nil
	}
	m.record, m.heartbeat = proto.CloneOf(m.record), time.Now()
	m.record.GrainsJson, m.grains, m.grainsDigest = report.GetGrainsJson(), grains, sum
	// Not waited for: a minion sends its grains again whenever it connects.
	f.store.Submit(store.Put(store.Minions, id, m.record))
	f.emit("grains", minionEvent{ID: id})
	return nil
}

// heard takes a report as a heartbeat, if its grains are those on record.
func (f *Fleet) heard(id, grainsDigest string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.minions[id]
	if !m.accepted() || m.grainsDigest != grainsDigest {
		return false
	}
	m.heartbeat = time.Now()
	return true
}

func (f *Fleet) takeHeartbeat(id string, data []byte) error {
	var beat hakubev1.Heartbeat
	if err := proto.Unmarshal(data, &beat); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.minions[id]; m.accepted() {
		m.heartbeat = time.Now()
		if beat.GetGrainsDigest() != m.grainsDigest && m.session != nil {
			m.session.send(&hakubev1.SessionResponse{Message: &hakubev1.SessionResponse_Ping{Ping: &hakubev1.Ping{ResendGrains: true}}})
		}
	}
	return nil
}
