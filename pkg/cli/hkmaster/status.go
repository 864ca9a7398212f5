package hkmaster

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/runview"
	"github.com/hakube/hakube/pkg/internal/standing"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type statusJSON struct {
	Version        string              `json:"version"`
	Address        string              `json:"address"`
	BusAddress     string              `json:"nats_address"`
	Fingerprint    string              `json:"fingerprint"`
	Minions        []minionJSON        `json:"minions"`
	LastRun        *runview.HeaderJSON `json:"last_run"`
	Holder         *runview.HeaderJSON `json:"holder"`
	UnappliedEdits bool                `json:"unapplied_edits"`
	Kubernetes     string              `json:"kubernetes_version,omitempty"`
	Etcd           string              `json:"etcd_version,omitempty"`
	API            string              `json:"api_url,omitempty"`
	Nodes          []nodeJSON          `json:"nodes"`
	Locks          []slotJSON          `json:"locks"`
	Queue          []requestJSON       `json:"queue"`
	NearestExpiry  time.Time           `json:"nearest_expiry,omitzero"`
	LastSnapshot   time.Time           `json:"last_snapshot,omitzero"`
	LastBackup     time.Time           `json:"last_backup,omitzero"`
	DriftChecked   time.Time           `json:"drift_checked,omitzero"`
	Drift          map[string][]string `json:"drift"`
	Advice         []string            `json:"advice"`
	Problems       []string            `json:"problems"`
	Next           []string            `json:"next"`
}

type nodeJSON struct {
	ID         string            `json:"id"`
	Name       string            `json:"name"`
	Address    string            `json:"address"`
	Roles      []string          `json:"roles"`
	Kubelet    string            `json:"kubelet_version,omitempty"`
	Health     map[string]string `json:"health"`
	EtcdLeader bool              `json:"etcd_leader,omitempty"`
	Versions   map[string]string `json:"versions,omitempty"`
	Holds      []string          `json:"virtual_addresses,omitempty"`
	Reboot     bool              `json:"reboot_required,omitempty"`
	Cordoned   bool              `json:"cordoned,omitempty"`
}

func (c commands) status() *cobra.Command {
	var request hakubev1.ClusterStatusRequest
	cmd := c.client("status", "Show the fleet and the cluster's health; exit 1 if anything is unwell", cobra.NoArgs, func(o operator, _ []string) error {
		facts, err := o.gatherFacts(&request)
		if err != nil {
			return err
		}
		s := statusOf(facts)
		if err := o.result(s, func() { o.printStatus(s) }); err != nil || len(s.Problems) == 0 {
			return err
		}
		return exit.Status(exit.Failed, nil)
	})
	cmd.Flags().BoolVar(&request.CheckDrift, "drift", false, "check every node for drift now")
	return cmd
}

func (o operator) gatherFacts(request *hakubev1.ClusterStatusRequest) (standing.Facts, error) {
	return standing.Gather(o.Context(), o.conn, request)
}

func statusOf(f standing.Facts) statusJSON {
	fleet, settings, verdict := f.Fleet, f.Cluster.GetSettings(), standing.Judge(f, time.Now())
	s := statusJSON{
		Version: fleet.GetVersion(), Address: fleet.GetAddress(), BusAddress: fleet.GetBusAddress(), Fingerprint: fleet.GetFingerprint(),
		Minions: each(fleet.GetMinions(), minionOf), UnappliedEdits: fleet.GetUnappliedEdits(),
		Kubernetes: settings.GetKubernetesVersion(), Etcd: settings.GetEtcdVersion(), API: settings.GetApiUrl(),
		Locks: each(f.Locks.GetHolders(), slotOf), Queue: each(f.Locks.GetQueue(), requestOf),
		LastSnapshot: timeOf(f.LastSnapshot().GetTaken()), LastBackup: timeOf(f.Backups.GetBackups().GetTaken()),
		DriftChecked: timeOf(f.Cluster.GetDriftChecked()), Drift: map[string][]string{},
		Advice: texts(verdict.Advice), Problems: texts(verdict.Problems), Next: texts(verdict.Next),
	}
	s.Nodes = each(f.Cluster.GetNodes(), func(n *hakubev1.NodeStatus) nodeJSON {
		node := n.GetNode()
		return nodeJSON{
			node.GetId(), node.GetName(), node.GetAddress(), node.GetRoles(), n.GetKubeletVersion(), n.GetHealth(), n.GetEtcdLeader(),
			node.GetVersions(), n.GetVirtualAddresses(), n.GetRebootRequired(), n.GetCordoned(),
		}
	})
	for _, drift := range f.Cluster.GetDrift() {
		s.Drift[drift.GetMinion()] = texts(drift.GetStates())
	}
	if all := f.Certificates.GetCertificates(); len(all) > 0 {
		s.NearestExpiry = timeOf(all[0].GetExpires())
	}
	if run := fleet.GetLastRun(); run != nil {
		s.LastRun = new(runview.HeaderOf(run))
	}
	if run := fleet.GetHolder(); run != nil {
		s.Holder = new(runview.HeaderOf(run))
	}
	return s
}

func (o operator) printStatus(s statusJSON) {
	o.say("Master    %s on %s, fingerprint %s", s.Version, s.Address, s.Fingerprint)
	counts := map[string]int{}
	for _, m := range s.Minions {
		if counts[m.State]++; m.Connected {
			counts["connected"]++
		}
	}
	o.say("Minions   %d of %d connected, %d pending", counts["connected"], counts["accepted"], counts["pending"])
	if run := s.LastRun; run != nil {
		o.say("Last run  %s (%s) %s", run.Run, runview.Name(&hakubev1.Run{Name: run.Name, Test: run.Test, Automatic: run.Automatic}), run.Status)
	}
	if run := s.Holder; run != nil {
		o.say("Lock      run %s (%s) is changing the cluster", run.Run, run.Name)
	}
	for _, slot := range s.Locks {
		o.say("Slot      %s since %s, for run %s: %s", slot.Minion, stamp(slot.Since), slot.Run, slot.Reason)
	}
	if len(s.Queue) > 0 {
		o.say("Reboots   %d queued", len(s.Queue))
	}
	o.say("Expiry    the nearest is %s", stamp(s.NearestExpiry))
	o.say("Backup    %s", stamp(s.LastBackup))
	if len(s.Nodes) == 0 {
		o.say(`Cluster   none yet: "hkmaster init" lists the machines, and "hkmaster orch run kubernetes" builds one`)
	} else {
		o.say("Snapshot  %s", stamp(s.LastSnapshot))
		o.say("Drift     on %d nodes; last check of all: %s", len(s.Drift), stamp(s.DriftChecked))
		for _, n := range s.Nodes {
			if len(n.Holds) > 0 {
				o.say("Balancer  %s holds %s", n.ID, strings.Join(n.Holds, " and "))
			}
		}
		o.say("Cluster   Kubernetes %s and etcd %s, at %s\n", s.Kubernetes, s.Etcd, s.API)
		table(o, "NODE\tADDRESS\tROLES\tKUBELET\tREADY\tAPI\tETCD", s.Nodes, nodeRow)
	}
	for _, list := range []struct {
		title string
		lines []string
	}{{"Worth knowing", s.Advice}, {"Unwell", s.Problems}, {"Next", s.Next}} {
		if len(list.lines) > 0 {
			o.say("\n%s:\n  %s", list.title, strings.Join(list.lines, "\n  "))
		}
	}
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return "none yet"
	}
	return t.Format(time.RFC3339)
}

func nodeRow(n nodeJSON) []string {
	row := []string{n.Name, n.Address, strings.Join(n.Roles, ","), n.Kubelet}
	for _, part := range []string{"node", "api", "etcd"} {
		cell := n.Health[part]
		if cmp.Or(cell, "ok") != "ok" {
			cell = "unwell"
		} else if part == "etcd" && n.EtcdLeader {
			cell = "leader"
		}
		row = append(row, cell)
	}
	return row
}
