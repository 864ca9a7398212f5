package page

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/internal/standing"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	clusterPause = 3 * time.Second
	clusterLimit = 2 * time.Minute
	// driftPause is how often nodes that had drifted are checked again, which runs their states as a test.
	driftPause = 5 * time.Minute
	// maxListed bounds each list of nodes or of problems.
	maxListed = 300
)

type clusterPart struct {
	Checked    time.Time `json:"checked"`
	Master     string    `json:"master"`
	Kubernetes string    `json:"kubernetes,omitempty"`
	Etcd       string    `json:"etcd,omitempty"`
	API        string    `json:"api,omitempty"`
	// Holder is the run that is changing the cluster.
	Holder       string       `json:"holder,omitempty"`
	Problems     []string     `json:"problems,omitempty"`
	MoreProblems int          `json:"more_problems,omitempty"`
	Advice       []string     `json:"advice,omitempty"`
	Next         []string     `json:"next,omitempty"`
	Counts       counts       `json:"counts"`
	Nodes        []node       `json:"nodes,omitempty"`
	Addresses    []string     `json:"virtual_addresses,omitempty"`
	Slots        []slot       `json:"slots,omitempty"`
	Expiry       *certificate `json:"expiry,omitempty"`
	Snapshot     *snapshot    `json:"snapshot,omitempty"`
	Backup       time.Time    `json:"backup,omitzero"`
	DriftChecked time.Time    `json:"drift_checked,omitzero"`
}

// counts are of the whole fleet, whatever is listed.
type counts struct {
	Nodes     int `json:"nodes"`
	Ready     int `json:"ready"`
	Drifted   int `json:"drifted"`
	Rebooting int `json:"reboot_pending"`
	Queued    int `json:"queued"`
	Accepted  int `json:"accepted"`
	Connected int `json:"connected"`
	Pending   int `json:"pending"`
}

type slot struct {
	Minion      string    `json:"minion"`
	Run         string    `json:"run"`
	Since       time.Time `json:"since"`
	Reason      string    `json:"reason"`
	Maintenance bool      `json:"maintenance,omitempty"`
}

type certificate struct {
	Holder  string    `json:"holder,omitempty"`
	Name    string    `json:"name"`
	Expires time.Time `json:"expires"`
	Overdue bool      `json:"overdue,omitempty"`
}

type snapshot struct {
	Taken  time.Time `json:"taken"`
	Size   int64     `json:"size"`
	Reason string    `json:"reason"`
}

func (p *page) watchCluster(ctx context.Context, f *feed) {
	driftDue := time.Now().Add(driftPause)
	f.poll(ctx, "cluster", clusterPause, clusterLimit, func(ctx context.Context) (any, error) {
		request := &hakubev1.ClusterStatusRequest{KnownDrift: time.Now().Before(driftDue)}
		if !request.GetKnownDrift() {
			driftDue = time.Now().Add(driftPause)
		}
		facts, err := standing.Gather(ctx, p.master, request)
		if err != nil {
			return nil, err
		}
		return clusterOf(facts, time.Now()), nil
	})
}

func clusterOf(f standing.Facts, now time.Time) clusterPart {
	settings, verdict := f.Cluster.GetSettings(), standing.Judge(withoutTakenNodes(f), now)
	c := clusterPart{
		Checked: now, Master: f.Fleet.GetVersion(), Kubernetes: settings.GetKubernetesVersion(), Etcd: settings.GetEtcdVersion(), API: settings.GetApiUrl(),
		Holder: f.Fleet.GetHolder().GetId(), Problems: first(verdict.Problems), Advice: first(verdict.Advice), Next: first(verdict.Next),
		Addresses: settings.GetBalancer().GetAddresses(), Backup: timeOf(f.Backups.GetBackups().GetTaken()), DriftChecked: timeOf(f.Cluster.GetDriftChecked()),
	}
	c.MoreProblems = len(verdict.Problems) - len(c.Problems)
	nodes := nodesOf(f)
	c.Counts = countsOf(f, nodes)
	if c.Nodes = nodes; len(nodes) > maxListed {
		c.Nodes, _ = urgentFirst(nodes, maxListed, node.notable)
	}
	for _, s := range f.Locks.GetHolders() {
		c.Slots = append(c.Slots, slot{s.GetMinion(), s.GetRun(), timeOf(s.GetSince()), s.GetReason(), s.GetMaintenance()})
	}
	if all := f.Certificates.GetCertificates(); len(all) > 0 {
		c.Expiry = &certificate{all[0].GetHolder(), all[0].GetName(), timeOf(all[0].GetExpires()), all[0].GetOverdue()}
	}
	if s := f.LastSnapshot(); s != nil {
		c.Snapshot = &snapshot{timeOf(s.GetTaken()), s.GetSize(), s.GetReason()}
	}
	return c
}

// withoutTakenNodes leaves out the nodes that the present run has taken out of service.
// Their services are meant to be down, and would bury a problem elsewhere.
func withoutTakenNodes(f standing.Facts) standing.Facts {
	taken := func(id string) bool {
		return slices.ContainsFunc(f.Locks.GetHolders(), func(s *hakubev1.Slot) bool { return s.GetMinion() == id && s.GetRun() == f.Fleet.GetHolder().GetId() })
	}
	if f.Fleet.GetHolder() != nil {
		f.Fleet, f.Cluster = proto.CloneOf(f.Fleet), proto.CloneOf(f.Cluster)
		f.Fleet.Minions = slices.DeleteFunc(f.Fleet.Minions, func(m *hakubev1.Minion) bool { return taken(m.GetId()) })
		f.Cluster.Nodes = slices.DeleteFunc(f.Cluster.Nodes, func(n *hakubev1.NodeStatus) bool { return taken(n.GetNode().GetId()) })
	}
	return f
}

func first(lines []string) []string { return lines[:min(len(lines), maxListed)] }

func countsOf(f standing.Facts, nodes []node) counts {
	c := counts{Nodes: len(nodes), Drifted: len(f.Cluster.GetDrift())}
	count := func(n *int, condition bool) {
		if condition {
			*n++
		}
	}
	for _, n := range nodes {
		count(&c.Ready, n.Ready)
		count(&c.Rebooting, n.RebootRequired || n.RebootQueued != "")
		count(&c.Queued, n.RebootQueued != "")
	}
	for _, m := range f.Fleet.GetMinions() {
		count(&c.Accepted, m.GetState() == hakubev1.MinionState_MINION_STATE_ACCEPTED)
		count(&c.Pending, m.GetState() == hakubev1.MinionState_MINION_STATE_PENDING)
		count(&c.Connected, m.GetConnected())
	}
	return c
}
