package master

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const withheld = "<withheld from a read-only operator>"

// shownText is the text of a step that a read-only operator gets. Any other may hold a command or its output,
// a diff or a pillar value, and records are rid only of the secrets that the master knows.
var shownText = []protoreflect.FullName{
	"hakube.v1.Step.id", "hakube.v1.Step.function", "hakube.v1.Stage.minion", "hakube.v1.Stage.name",
	"hakube.v1.StepJob.minion", "hakube.v1.StepJob.job_id", "hakube.v1.StepJob.part", "hakube.v1.Change.function",
}

// withhold gives a response as a read-only operator may have it. The original may be shared, and stays as it is.
func (m *Master) withhold(response any) (_ any, err error) {
	shown := proto.Clone(response.(proto.Message))
	switch r := shown.(type) {
	case *hakubev1.StatusResponse:
		withholdRun(r.GetLastRun())
	case *hakubev1.ListRunsResponse:
		for _, run := range r.GetRuns() {
			withholdRun(run)
		}
	case *hakubev1.WatchRunResponse:
		withholdRun(r.GetRun())
		for _, step := range r.GetSteps() {
			withholdStep(step)
		}
	case *hakubev1.ClusterStatusResponse:
		for _, drift := range r.GetDrift() {
			if drift.Error = hide(drift.GetError()); len(drift.GetStates()) > 0 { // a state's id is often its command
				drift.States = []string{fmt.Sprintf("%d of its states", len(drift.GetStates()))}
			}
		}
	case *hakubev1.ListLocksResponse:
		for _, request := range r.GetQueue() {
			if why, cause, has := strings.Cut(request.GetStanding(), ", and is tried again later: "); has && !strings.HasPrefix(cause, "see ") {
				request.Standing = why + ": " + withheld // which may be a state's error
			}
		}
	case *hakubev1.EventsResponse:
		if strings.HasSuffix(r.GetEvent().GetTag(), "/drifted") {
			r.Event.DataJson = []byte("{}")
		}
	case *hakubev1.GetMinionResponse:
		r.GrainsJson, err = m.collectedGrainsJSON(r.GetGrainsJson())
	case *hakubev1.SearchMinionsResponse:
		for _, found := range r.GetMinions() {
			if found.GrainsJson, err = m.collectedGrainsJSON(found.GetGrainsJson()); err != nil {
				break
			}
		}
	}
	return shown, err
}

func hide(text string) string {
	if text == "" {
		return ""
	}
	return withheld
}

// withholdRun keeps the error that names the failed steps, but not one that may quote the input.
func withholdRun(run *hakubev1.Run) {
	if run != nil && !strings.HasPrefix(run.GetError(), "step ") && !strings.HasPrefix(run.GetError(), "went on without ") {
		run.Error = hide(run.GetError())
	}
}

func withholdStep(step *hakubev1.Step) {
	changes := slices.Clone(step.GetChanges())
	for _, job := range step.GetJobs() {
		changes = append(changes, job.GetChanges()...)
	}
	if clearText(step.ProtoReflect()); step.GetStatus() == hakubev1.Status_STATUS_FAILED {
		step.Comment = withheld
	}
	for _, change := range changes {
		if change.Id = withheld; !change.GetFailed() {
			change.ChangesJson = []byte("{}")
		}
	}
}

// clearText goes by reflection, so that a field that is added later is withheld until it is listed.
func clearText(message protoreflect.Message) {
	message.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch kind := field.Kind(); {
		case field.IsMap(), kind == protoreflect.StringKind, kind == protoreflect.BytesKind:
			if !slices.Contains(shownText, field.FullName()) {
				message.Clear(field)
			}
		case kind == protoreflect.MessageKind && field.IsList():
			for i := range v.List().Len() {
				clearText(v.List().Get(i).Message())
			}
		case kind == protoreflect.MessageKind:
			clearText(v.Message())
		}
		return true
	})
}

// visibleGrains are those that the caller may see, and so may search by.
func (m *Master) visibleGrains(ctx context.Context, grains *value.Dict) *value.Dict {
	if visitOf(ctx).readOnly {
		return m.collectedGrains(grains)
	}
	return grains
}

// collectedGrains leaves out those that a configuration file or a state has set, which may come from pillar.
// The master knows the others by having them itself.
func (m *Master) collectedGrains(grains *value.Dict) *value.Dict {
	kept := value.NewDict()
	for key, v := range grains.All() {
		if _, collected := m.grains.Get(key); collected || key == "roles" || key == "reboot_required" {
			kept.Set(key, v)
		}
	}
	return kept
}

func (m *Master) collectedGrainsJSON(data []byte) ([]byte, error) {
	grains := value.NewDict()
	if len(data) > 0 {
		if err := grains.UnmarshalJSON(data); err != nil {
			return nil, err
		}
	}
	return value.ToJSON(m.collectedGrains(grains))
}
