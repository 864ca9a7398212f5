package master

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	api "github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestAReadOnlyOperatorGetsNoTextOfStates(t *testing.T) {
	const text = "MARKER"
	changes := []*api.Change{{Id: text, Function: "cmd.run", Name: text, Comment: text, ChangesJson: []byte(text)}}
	failed := &api.Run{Error: "line 3: " + text}
	for _, response := range []proto.Message{
		&api.StatusResponse{LastRun: failed},
		&api.ListRunsResponse{Runs: []*api.Run{failed}},
		&api.WatchRunResponse{Run: failed, Steps: []*api.Step{{
			Comment: text, Report: text, Changes: changes, Jobs: []*api.StepJob{{Error: text, ReturnJson: []byte(text), Changes: changes}},
		}}},
		&api.ClusterStatusResponse{Drift: []*api.Drift{{States: []string{text}}, {Error: text}}},
		&api.ListLocksResponse{Queue: []*api.QueuedReboot{{Standing: "it cannot take its turn, and is tried again later: " + text}}},
		&api.EventsResponse{Event: &api.Event{Tag: "node/w1/drifted", DataJson: []byte(text)}},
		&api.GetMinionResponse{GrainsJson: []byte(`{"own": "MARKER"}`)},
		&api.SearchMinionsResponse{Minions: []*api.FoundMinion{{GrainsJson: []byte(`{"own": "MARKER"}`)}}},
	} {
		before := proto.Clone(response)
		shown, err := new(Master).withhold(response)
		if err != nil {
			t.Fatal(err)
		}
		if data, _ := proto.Marshal(shown.(proto.Message)); strings.Contains(string(data), text) {
			t.Errorf("%T shows %v", response, shown)
		}
		if !proto.Equal(before, response) {
			t.Errorf("the original %T was changed", response)
		}
	}
}
