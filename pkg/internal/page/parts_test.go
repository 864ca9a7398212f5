package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hakube/hakube/pkg/internal/standing"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestALargeClusterListsWhatNeedsAttention(t *testing.T) {
	f := standing.Facts{
		Fleet:   &hakubev1.StatusResponse{},
		Cluster: &hakubev1.ClusterStatusResponse{Drift: []*hakubev1.Drift{{Minion: "n4002", States: []string{"kubelet"}}}},
		Locks:   &hakubev1.ListLocksResponse{Queue: []*hakubev1.QueuedReboot{{Minion: "n4002", Standing: "its window is shut"}}},
	}
	for i := range 5000 {
		id := fmt.Sprintf("n%04d", i)
		f.Fleet.Minions = append(f.Fleet.Minions, &hakubev1.Minion{Id: id, State: hakubev1.MinionState_MINION_STATE_ACCEPTED, Connected: i != 4003})
		f.Cluster.Nodes = append(f.Cluster.Nodes, &hakubev1.NodeStatus{Node: &hakubev1.ClusterNode{Id: id}, Health: map[string]string{"node": healthy}})
	}
	f.Cluster.Nodes[4000].Health["etcd"], f.Cluster.Nodes[4000].EtcdLeader = healthy, true
	f.Cluster.Nodes[4001].Health["etcd"], f.Cluster.Nodes[4001].RebootRequired = "refused", true
	c := clusterOf(f, time.Now())
	want := []node{
		{ID: "n4000", Connected: true, Ready: true, Etcd: "leader"},
		{ID: "n4001", Connected: true, Etcd: "unwell", Unwell: []field{{"etcd", "refused"}}, RebootRequired: true},
		{ID: "n4002", Connected: true, Ready: true, Drift: []string{"kubelet"}, RebootQueued: "its window is shut"},
		{ID: "n4003"},
		{ID: "n0000", Connected: true, Ready: true},
	}
	if diff := cmp.Diff(want, c.Nodes[:5]); diff != "" || len(c.Nodes) != maxListed {
		t.Errorf("%d nodes (-want +got):\n%s", len(c.Nodes), diff)
	}
	if want := (counts{Nodes: 5000, Ready: 4998, Drifted: 1, Rebooting: 2, Queued: 1, Accepted: 5000, Connected: 4999}); c.Counts != want {
		t.Errorf("it counts %+v", c.Counts)
	}
}

func TestANodeThatARunHasTakenIsNoProblemUntilTheRunLeavesIt(t *testing.T) {
	down := func(id string) *hakubev1.NodeStatus {
		return &hakubev1.NodeStatus{Node: &hakubev1.ClusterNode{Id: id}, Health: map[string]string{"api": "refused"}}
	}
	f := standing.Facts{
		Fleet:   &hakubev1.StatusResponse{Holder: &hakubev1.Run{Id: "7"}},
		Cluster: &hakubev1.ClusterStatusResponse{Nodes: []*hakubev1.NodeStatus{down("m1"), down("m2")}},
		Locks:   &hakubev1.ListLocksResponse{Holders: []*hakubev1.Slot{{Minion: "m1", Run: "7"}}},
	}
	if c := clusterOf(f, time.Now()); !slices.Equal(c.Problems, []string{"api on m2: refused"}) || len(c.Nodes[0].Unwell) != 1 {
		t.Errorf("during the run: %q, %+v", c.Problems, c.Nodes)
	}
	f.Fleet.Holder = nil
	if c := clusterOf(f, time.Now()); !slices.Contains(c.Problems, "api on m1: refused") {
		t.Errorf("after it: %q", c.Problems)
	}
}

func TestALargeStepOpensOnItsFailure(t *testing.T) {
	step := new(hakubev1.Step)
	for range 1000 {
		step.Jobs = append(step.Jobs, &hakubev1.StepJob{Outcome: hakubev1.Outcome_OUTCOME_SUCCEEDED, ReturnJson: []byte("true")})
	}
	step.Jobs[900] = &hakubev1.StepJob{Outcome: hakubev1.Outcome_OUTCOME_FAILED, Changes: []*hakubev1.Change{
		{Id: "fine"},
		{Id: "broken", Failed: true, ChangesJson: fmt.Appendf(nil, `{"out": {"stderr": "%s the cause"}}`, strings.Repeat("é", maxText))},
		{Id: "later", Failed: true, Comment: "One or more requisite failed: broken"},
	}}
	d := detailOf(step)
	first := d.Jobs[0]
	if d.MoreJobs != 1000-maxJobs || first.KnockOn != 1 || len(first.Changes) != 2 || first.Changes[0].ID != "broken" {
		t.Fatalf("%d jobs are left out, and the first is %+v", d.MoreJobs, first)
	}
	if got := first.Changes[0].Fields[0]; got.Key != "out:stderr" || len(got.Text) > maxText+100 || !strings.HasSuffix(got.Text, "the cause") {
		t.Errorf("%s has %d bytes", got.Key, len(got.Text))
	}
}
