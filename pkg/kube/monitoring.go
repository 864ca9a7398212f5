package kube

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/internal/gauge"
	"github.com/hakube/hakube/pkg/master"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

var _ master.Measured = (*kube)(nil)

// monitoring adds no step, duty or service: the master asks for its metrics and for what a support bundle needs.
func (*kube) monitoring() feature { return feature{} }

func (k *kube) Measure(s gauge.Sheet) error {
	cluster, _ := k.Library.Cluster()
	s.Set("cluster_nodes", "Nodes in the committed plan.", float64(len(cluster.GetNodes())))
	k.measureDrift(s, cluster)
	return errors.Join(k.measureCertificates(s), k.measureSnapshots(s, cluster), k.measureBackups(s))
}

func (k *kube) measureDrift(s gauge.Sheet, cluster *hakubev1.ClusterMap) {
	var drifted, unchecked, checked float64
	k.drift.mu.Lock()
	for id, found := range k.drift.found {
		if cluster.Node(id) != nil {
			drifted += gauge.Bool(len(found.GetStates()) > 0)
			unchecked += gauge.Bool(found.GetError() != "")
		}
	}
	if !k.drift.checked.IsZero() {
		checked = float64(k.drift.checked.Unix())
	}
	k.drift.mu.Unlock()
	s.Set("drifted_nodes", "Nodes that differed from the applied files at their last check.", drifted)
	s.Set("drift_unchecked_nodes", "Nodes whose last check for drift failed.", unchecked)
	s.Set("last_drift_check_timestamp_seconds", "When all nodes were last checked; 0 if not since the master started.", checked)
}

func (k *kube) measureCertificates(s gauge.Sheet) error {
	listed, err := certificateService{kube: k}.ListCertificates(context.Background(), &hakubev1.ListCertificatesRequest{})
	if err != nil {
		return err
	}
	overdue, seen := 0.0, map[hakubev1.CertificateKind]bool{}
	for _, c := range listed.GetCertificates() {
		if overdue += gauge.Bool(c.GetOverdue()); !seen[c.GetKind()] { // the soonest comes first
			seen[c.GetKind()] = true
			s.Set("certificate_expiry_timestamp_seconds", "When the first certificate of that kind expires.", gauge.Time(c.GetExpires()),
				"kind", strings.ToLower(strings.TrimPrefix(c.GetKind().String(), "CERTIFICATE_KIND_")))
		}
	}
	s.Set("certificates_overdue", "Certificates that should have been replaced well before now.", overdue)
	return nil
}

func (k *kube) measureSnapshots(s gauge.Sheet, cluster *hakubev1.ClusterMap) error {
	var newest *timestamppb.Timestamp
	for _, kept := range k.snapshots.List() {
		if kept.ClusterUID == cluster.GetUid() {
			newest = timestamppb.New(kept.Taken)
		}
	}
	s.Set("last_snapshot_timestamp_seconds", "When the newest snapshot of this cluster's etcd was taken; 0 if there is none.", gauge.Time(newest))
	applied, _, err := k.appliedCluster()
	if err == nil {
		s.Set("snapshot_interval_seconds", "How often one is due; 0 if none is scheduled.", applied.Etcd.Snapshots.Interval.Seconds())
	}
	return err
}

func (k *kube) measureBackups(s gauge.Sheet) error {
	record, recordErr := k.Backups.Record()
	schedule, err := k.backupSchedule()
	if err = errors.Join(err, recordErr); err != nil {
		return err
	}
	s.Set("last_backup_timestamp_seconds", "When the last backup of the master was taken; 0 if none was.", gauge.Time(record.GetTaken()))
	s.Set("backup_interval_seconds", "How often one is due; 0 if none is scheduled.", gauge.Bool(schedule.On())*schedule.Interval.Seconds())
	return nil
}
