package standing

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

var now = time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC)

func ago(d time.Duration) *timestamppb.Timestamp { return timestamppb.New(now.Add(-d)) }

func well() Facts {
	return Facts{
		Fleet: &hakubev1.StatusResponse{Minions: []*hakubev1.Minion{{Id: "m1", State: hakubev1.MinionState_MINION_STATE_ACCEPTED, Connected: true}}},
		Cluster: &hakubev1.ClusterStatusResponse{Nodes: []*hakubev1.NodeStatus{
			{Node: &hakubev1.ClusterNode{Id: "m1"}, Health: map[string]string{"etcd": "ok", "api": "ok"}},
		}},
		Runs: new(hakubev1.ListRunsResponse), Locks: new(hakubev1.ListLocksResponse), Certificates: new(hakubev1.ListCertificatesResponse),
		Snapshots: &hakubev1.ListSnapshotsResponse{Snapshots: []*hakubev1.Snapshot{{Taken: ago(time.Hour)}}, Interval: durationpb.New(6 * time.Hour)},
		Backups:   &hakubev1.BackupStatusResponse{Backups: &hakubev1.BackupRecord{Taken: ago(time.Hour)}, Epoch: new(hakubev1.EpochRecord)},
	}
}

func run(id, name string, automatic bool, status hakubev1.Status) *hakubev1.Run {
	return &hakubev1.Run{Id: id, Name: name, Automatic: automatic, Status: status}
}

func TestEachProblemNamesTheNextCommand(t *testing.T) {
	const failed, succeeded = hakubev1.Status_STATUS_FAILED, hakubev1.Status_STATUS_SUCCEEDED
	for name, c := range map[string]struct {
		spoil         func(Facts)
		problem, next string
	}{
		"all is well":  {func(Facts) {}, "", ""},
		"a service":    {func(f Facts) { f.Cluster.Nodes[0].Health["api"] = "refused" }, "api on m1: refused", "orch run kubernetes"},
		"no quorum":    {func(f Facts) { f.Cluster.Nodes[0].Health["etcd"] = "no quorum" }, "no etcd member serves", "etcd-restore"},
		"a silent one": {func(f Facts) { f.Fleet.Minions[0].Connected = false }, "m1: disconnected", "node remove m1 --force"},
		"maintenance": {func(f Facts) {
			f.Locks.Holders = []*hakubev1.Slot{{Minion: "m1", Maintenance: true}}
			f.Fleet.Minions[0].Connected, f.Cluster.Nodes[0].Health["api"] = false, "refused"
		}, "", ""},
		"a slot left": {func(f Facts) { f.Locks.Holders = []*hakubev1.Slot{{Minion: "m1", Run: "4"}} }, "run 4 left m1", "maintenance m1 off"},
		"a run at work": {func(f Facts) {
			f.Fleet.Holder, f.Locks.Holders = &hakubev1.Run{Id: "4"}, []*hakubev1.Slot{{Minion: "m1", Run: "4"}}
			f.Cluster.Nodes[0].Health["api"] = "refused"
		}, "api on m1", "orch watch 4"},
		"drift": {func(f Facts) { f.Cluster.Drift = []*hakubev1.Drift{{Minion: "m1", States: []string{"kubelet"}}} }, "m1 has drifted: kubelet", "orch run kubernetes"},
		"a failed join": {func(f Facts) {
			f.Runs.Runs = []*hakubev1.Run{run("1", "join", true, failed), run("2", "reboot", true, succeeded)}
		}, "run 1 (join) failed", "orch show 1"},
		"a join made good": {func(f Facts) {
			f.Runs.Runs = []*hakubev1.Run{run("1", "join", true, failed), run("2", "join", true, succeeded)}
		}, "", ""},
		"an operator since": {func(f Facts) {
			f.Runs.Runs = []*hakubev1.Run{run("1", "join", true, failed), run("2", "kubernetes", false, succeeded)}
		}, "", ""},
		"an overdue leaf": {func(f Facts) {
			f.Certificates.Certificates = []*hakubev1.Certificate{{Holder: "m1", Name: "etcd", Kind: hakubev1.CertificateKind_CERTIFICATE_KIND_LEAF, Overdue: true}}
		}, "certificate etcd of m1", "orch run renew"},
		"an overdue server of the bus": {func(f Facts) {
			f.Certificates.Certificates = []*hakubev1.Certificate{{Holder: "bus1", Name: "nats", Kind: hakubev1.CertificateKind_CERTIFICATE_KIND_LEAF, Overdue: true}}
		}, "NATS server bus1", "nats issue bus1"},
		"an old snapshot": {func(f Facts) { f.Snapshots.Snapshots[0].Taken = ago(13 * time.Hour) }, "snapshot is 13h0m0s old", "snapshot take"},
		"a failed backup": {func(f Facts) {
			f.Backups.Interval, f.Backups.Backups.ScheduleError = durationpb.New(time.Hour), "disk full"
		}, "backup failed: disk full", "hkmaster backup"},
		"a successor": {func(f Facts) { f.Backups.Epoch.Paused, f.Backups.Epoch.SupersededBy = true, 7 }, "superseded", "systemctl disable"},
		"a restore":   {func(f Facts) { f.Backups.Epoch.Paused = true }, "paused", "orch run kubernetes"},
	} {
		t.Run(name, func(t *testing.T) {
			facts := well()
			c.spoil(facts)
			got := Judge(facts, now)
			if c.problem == "" {
				if len(got.Problems)+len(got.Next) > 0 {
					t.Errorf("got %+v", got)
				}
			} else if len(got.Next) == 0 || !strings.Contains(got.Problems[0], c.problem) || !strings.Contains(got.Next[0], c.next) {
				t.Errorf("want %q and then %q, got %+v", c.problem, c.next, got)
			}
		})
	}
}
