package master

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/master/internal/audit"
	"github.com/hakube/hakube/pkg/master/internal/roster"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// announce publishes an event of a job or a run. The master takes note of it here, since the
// bus may lose it. A run announces its start before any step, and waits for this to return.
func (m *Master) announce(tag string, data any) {
	kind, rest, _ := strings.Cut(tag, "/")
	id, what, _ := strings.Cut(rest, "/")
	if what == "finished" {
		m.counters.countEnd(kind, data)
	}
	// Until the engine is open, only runs that began under an earlier master can tell of anything.
	if kind == "run" && m.engineOpen.Load() {
		switch what {
		case "started":
			m.auditRunStart(id)
		case "finished":
			m.auditRunEnd(id)
		}
	}
	m.bus.Emit(tag, data)
}

// runEntryID has the time too, since a restored master gives out the numbers of lost runs again.
func runEntryID(run *hakubev1.Run) string {
	if run == nil {
		return ""
	}
	return fmt.Sprintf("run-%s-%d", run.GetId(), run.GetStarted().AsTime().UnixNano())
}

func (m *Master) auditRunStart(id string) {
	run, err := m.engine.Get(id)
	if err != nil {
		m.logUnaudited(&hakubev1.AuditEntry{Action: "orch run", Subject: id}, err)
		return
	}
	entryID := runEntryID(run)
	if cluster, _ := m.parts.Library.Cluster(); !run.GetTest() {
		m.mapsBefore.Store(id, cluster)
	}
	m.trail.Note(audit.Changes, &hakubev1.AuditEntry{Id: entryID, Outcome: audit.Running})
	if run.GetAutomatic() {
		// A failure is logged. The run's own record is durable, and says the same.
		_, _ = m.trail.Begin(audit.Changes, &hakubev1.AuditEntry{
			Id: "automatic-" + entryID, Operator: roster.Automatic, Action: "orch run", Subject: run.GetName(), Run: id, Follows: entryID,
		})
	}
}

func (m *Master) auditRunEnd(id string) {
	defer m.mapsBefore.Delete(id)
	if end, err := m.runStanding(id); err == nil { // else the trail's reader asks again
		m.trail.Note(audit.Changes, end)
	}
}

// runNow gives a run as it is, whether or not it has ended.
func (m *Master) runNow(id string) (now *hakubev1.WatchRunResponse, _ error) {
	enough := errors.New("enough")
	err := m.engine.WatchDetailed(context.Background(), id, func(first *hakubev1.WatchRunResponse) error {
		now = first
		return enough
	})
	if !errors.Is(err, enough) {
		return nil, err
	}
	return now, nil
}

// runStanding gives a run's status, and its nodes: those that it gave work, and those that it added or removed.
func (m *Master) runStanding(id string) (*hakubev1.AuditEntry, error) {
	now, err := m.runNow(id)
	if err != nil {
		return nil, err
	}
	nodes := map[string]bool{}
	for _, step := range now.GetSteps() {
		for _, job := range step.GetJobs() {
			nodes[job.GetMinion()] = true
		}
		for _, stage := range step.GetStages() {
			nodes[stage.GetMinion()] = true
		}
	}
	if stored, ok := m.mapsBefore.Load(id); ok {
		before := stored.(*hakubev1.ClusterMap)
		after, _ := m.parts.Library.Cluster()
		for _, node := range slices.Concat(before.GetNodes(), after.GetNodes()) {
			if before.Node(node.GetId()) == nil || after.Node(node.GetId()) == nil {
				nodes[node.GetId()] = true
			}
		}
	}
	return &hakubev1.AuditEntry{Id: runEntryID(now.GetRun()), Outcome: now.GetRun().GetStatus().Word(), Nodes: slices.Sorted(maps.Keys(nodes))}, nil
}
