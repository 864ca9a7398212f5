// Package roll takes nodes out of service and back, a few at a time, under the
// reboot mutex. It records each stage before the next begins, and every stage is
// safe to repeat, so a roll may be cut off at any point and called again.
package roll

import (
	"context"
	"time"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// World is the cluster that a roll acts on. Each call but Apply is one attempt,
// which the roll repeats until a deadline unless its error is wait.Final.
type World interface {
	Cordoned(ctx context.Context, id string) (bool, error)
	SetCordon(ctx context.Context, id string, on bool) error
	// Workloads are the controllers of the pods that a drain would evict.
	Workloads(ctx context.Context, id string) ([]*hakubev1.Workload, error)
	// Evict gives nil once the node is empty. With force it passes over disruption budgets.
	Evict(ctx context.Context, id string, force bool) error
	Restored(ctx context.Context, workloads []*hakubev1.Workload) error
	// HandOver moves etcd's leadership away from id, if it has it, to the first of heirs that is well.
	HandOver(ctx context.Context, id string, heirs []string) error
	// YieldAddress moves the virtual address away from id, if it has it and is not the only balancer.
	YieldAddress(ctx context.Context, id string) error
	SetVersions(id string, versions map[string]string) error
	// Apply runs states to their end. One that has succeeded is not run again.
	Apply(ctx context.Context, id string, job Job) error
	BootID(ctx context.Context, id string) (string, error)
	// Reboot does nothing unless the node is still in that boot.
	Reboot(ctx context.Context, id, bootID string) error
	Healthy(ctx context.Context, id string) error
	// Explain gives the log of whatever keeps a node from being healthy, or "".
	Explain(ctx context.Context, id string) string
}

// Job names a state run of a turn.
type Job string

// The jobs, in their order. Recover applies all of its states to a node that another run left half done.
const (
	Stop       Job = "stop"
	StopPods   Job = "stop_pods"
	Packages   Job = "packages"
	PreReboot  Job = "pre_reboot"
	Recover    Job = "recover"
	States     Job = "states"
	PostReboot Job = "post_reboot"
)

// Terms are a node's own settings.
type Terms struct {
	Group string
	// MaxHolders is how many workers of the group may be away at once.
	MaxHolders int
	// Timeout bounds each wait that has no limit of its own below.
	Timeout, DrainTimeout, RebootTimeout time.Duration
	// ForceDrain deletes the pods that are left when DrainTimeout has passed.
	ForceDrain bool
}
