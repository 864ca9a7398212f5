package standing

import (
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/internal/broker"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// lateBy is how far past its interval scheduled work may be, beyond one missed turn.
const lateBy = 5 * time.Minute

func (j *judge) master() {
	epoch := j.Backups.GetEpoch()
	const stop = "systemctl disable --now hkmaster    # if another master has been restored in its place"
	if refusers := epoch.GetRefusedBy(); len(refusers) > 0 {
		j.unwell(stop, "minions say that they follow a newer master: %s", strings.Join(refusers, ", "))
	}
	if epoch.GetPaused() && epoch.GetSupersededBy() > epoch.GetNumber() {
		j.unwell(stop, "a master of the epoch %d has superseded this one", epoch.GetSupersededBy())
	} else if epoch.GetPaused() {
		j.unwell(converge, "automatic runs and schedules are paused since a restore")
	}
}

// automaticRuns reports the newest of each name, if it failed after the last run of an operator's that succeeded.
func (j *judge) automaticRuns() {
	seen := map[string]bool{}
	for _, run := range slices.Backward(j.Runs.GetRuns()) {
		if !run.GetAutomatic() && !run.GetTest() && run.GetStatus() == hakubev1.Status_STATUS_SUCCEEDED {
			return
		}
		if run.GetAutomatic() && !seen[run.GetName()] && run.GetStatus() == hakubev1.Status_STATUS_FAILED {
			j.unwell("hkmaster orch show "+run.GetId(), "the automatic run %s (%s) failed", run.GetId(), run.GetName())
		}
		seen[run.GetName()] = seen[run.GetName()] || run.GetAutomatic()
	}
}

func (j *judge) certificates() {
	for _, c := range j.Certificates.GetCertificates() {
		expires := c.GetExpires().AsTime().Format(time.RFC3339)
		switch {
		case !c.GetOverdue():
		case c.GetKind() == hakubev1.CertificateKind_CERTIFICATE_KIND_AUTHORITY && c.GetName() == "fleet":
			j.unwell("hkmaster cert list", "the authority of the minions expires at %s, and no run replaces it", expires)
		case c.GetKind() == hakubev1.CertificateKind_CERTIFICATE_KIND_AUTHORITY:
			j.unwell("hkmaster orch run rotate-ca", "the authority %s expires at %s", c.GetName(), expires)
		case c.GetKind() == hakubev1.CertificateKind_CERTIFICATE_KIND_MINION:
			j.unwell("hkmaster cert list", "the minion %s has not renewed its certificate, which expires at %s", c.GetHolder(), expires)
		case c.GetName() == broker.Profile:
			j.unwell("hkmaster nats issue "+c.GetHolder()+" FOLDER", "the certificate of the NATS server %s expires at %s", c.GetHolder(), expires)
		case c.GetHolder() == "":
			j.unwell("hkmaster orch run renew-"+c.GetName(), "the certificate of %s has not been renewed, and expires at %s", c.GetName(), expires)
		default:
			j.unwell("hkmaster orch run renew", "the certificate %s of %s has not been renewed, and expires at %s", c.GetName(), c.GetHolder(), expires)
		}
	}
	if j.Certificates.GetRotation() != nil {
		j.advise(`the authorities are being replaced: "hkmaster cert list" says how far, and "hkmaster orch run rotate-ca" goes on`)
	}
}

func (j *judge) schedules() {
	j.schedule("snapshot", "hkmaster snapshot take", j.Snapshots.GetLastError(), j.LastSnapshot().GetTaken(), j.Snapshots.GetInterval())
	backups := j.Backups.GetBackups()
	j.schedule("backup", "hkmaster backup FILE", backups.GetScheduleError(), backups.GetTaken(), j.Backups.GetInterval())
	if len(j.Cluster.GetNodes()) > 0 && backups.GetTaken() == nil && j.Backups.GetInterval() == nil {
		j.advise(`the master has no backup, and holds the only copy of the cluster's authorities: see "hkmaster backup --help"`)
	}
}

func (j *judge) schedule(what, next, failure string, last *timestamppb.Timestamp, interval *durationpb.Duration) {
	switch age := j.now.Sub(last.AsTime()); {
	case interval.AsDuration() == 0:
	case failure != "":
		j.unwell(next, "the scheduled %s failed: %s", what, failure)
	case last != nil && age > 2*interval.AsDuration()+lateBy:
		j.unwell(next, "the last %s is %s old, but one is due every %s", what, age.Round(time.Minute), interval.AsDuration())
	}
}
