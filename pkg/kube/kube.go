// Package kube teaches the master Kubernetes: the step types of its
// orchestrations, who gets which credential, and when a restart is safe.
package kube

import (
	"path/filepath"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/kube/certs"
	"github.com/hakube/hakube/pkg/kube/internal/gate"
	"github.com/hakube/hakube/pkg/kube/internal/revoke"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/internal/snapshot"
	"github.com/hakube/hakube/pkg/master"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/react"
	"github.com/hakube/hakube/pkg/value"
)

type kube struct {
	master.Parts
	started   time.Time
	vault     *certs.Vault
	serials   *revoke.Ledger
	gate      *gate.Gate
	snapshots *snapshot.Store
	applied   appliedSettings
	// unfit has, by minion, the last unfitRequest.
	unfit     sync.Map
	followers followers
	drift     drift
	lastReady readySighting
	features  []feature
	// turns queues the restarts of each service that needs a permit.
	turns map[string]chan struct{}
	// lastRestarted is the etcd member that last had a permit. etcd's turn guards it.
	lastRestarted string
}

// feature is what one subject adds to the master.
type feature struct {
	steps  []orchestrate.StepType
	duties []react.Duty
	chores []react.Chore
	// register, if set, adds to the operator's API.
	register func(grpc.ServiceRegistrar)
}

// New makes the master's Kubernetes extension.
func New(parts master.Parts) (_ master.Extension, err error) {
	k := &kube{Parts: parts, started: time.Now(), vault: certs.NewVault(parts.Store), turns: map[string]chan struct{}{}}
	k.serials = &revoke.Ledger{Store: parts.Store}
	// These hold passwords, and only the master reads them.
	parts.Library.Withhold("dex:ldap", "dex:oidc", "dex:users")
	k.gate = gate.New(parts.Locks, k.probeGuarded)
	for _, c := range guarded {
		k.turns[c.unit] = make(chan struct{}, 1)
	}
	if k.snapshots, err = snapshot.Open(filepath.Join(parts.DataDir, "snapshots")); err != nil {
		return nil, err
	}
	k.listFeatures()
	return k, nil
}

// listFeatures has them in the order in which their duties go: a master that a restore left out is stopped before it could join.
func (k *kube) listFeatures() {
	k.features = []feature{k.building(), k.snapshotting(), k.membership(), k.certificates(), k.joining(), k.updates(), k.backups(), k.frontDoor(), k.login(), k.proxying(), k.airGap(), k.monitoring()}
}

// StepTypes gives the steps that New adds, to be described and checked with no master. They cannot run.
func StepTypes() []orchestrate.StepType {
	k := new(kube)
	k.listFeatures()
	return k.StepTypes()
}

func (k *kube) StepTypes() []orchestrate.StepType {
	return collect(k.features, func(f feature) []orchestrate.StepType { return f.steps })
}

func (k *kube) Duties() []react.Duty {
	return collect(k.features, func(f feature) []react.Duty { return f.duties })
}

func (k *kube) Chores() []react.Chore {
	return collect(k.features, func(f feature) []react.Chore { return f.chores })
}

func (k *kube) Register(server grpc.ServiceRegistrar) {
	for _, f := range k.features {
		if f.register != nil {
			f.register(server)
		}
	}
}

func collect[T any](features []feature, part func(feature) []T) (all []T) {
	for _, f := range features {
		all = append(all, part(f)...)
	}
	return all
}

func (*kube) CheckPillar(pillar *value.Dict) error {
	_, problems := settings.Decode(pillar)
	return problems.Err()
}
