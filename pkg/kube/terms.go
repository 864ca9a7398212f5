package kube

import (
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/kube/internal/drain"
	"github.com/hakube/hakube/pkg/kube/internal/roll"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// appliedAge is how long settings are reused although grains, which a pillar may depend on, can change.
const appliedAge = time.Minute

// nodeSettings are the settings of every node, each from its own pillar.
type nodeSettings struct {
	of map[string]settings.Settings
	// faults are those of the nodes whose pillar is unusable.
	faults  map[string]error
	workers map[settings.Group]int
}

func readNodeSettings(v *view.View) nodeSettings {
	nodes := v.Cluster.GetNodes()
	all := nodeSettings{of: map[string]settings.Settings{}, faults: map[string]error{}, workers: map[settings.Group]int{}}
	var mu sync.Mutex
	forEach(nodes, runtime.GOMAXPROCS(0), func(node *hakubev1.ClusterNode) error {
		own, err := settingsOf(v, node.GetId())
		mu.Lock()
		defer mu.Unlock()
		if all.of[node.GetId()] = own; err != nil {
			all.faults[node.GetId()] = err
		} else if node.HasRole(plan.Worker) {
			all.workers[own.Reboot.Group]++
		}
		return nil
	})
	return all
}

func settingsOf(v *view.View, id string) (own settings.Settings, _ error) {
	pillar, err := v.Pillar(id)
	if err == nil {
		decoded, problems := settings.Decode(pillar)
		own, err = decoded, problems.Err()
	}
	if err != nil {
		return own, fmt.Errorf("the pillar of %s: %w", id, err)
	}
	return own, nil
}

func (n nodeSettings) terms(id string) roll.Terms {
	own := n.of[id]
	limit, _ := fleet.ParseBatch(string(own.Reboot.MaxHolders)) // the schema has checked it
	return roll.Terms{
		Group: string(own.Reboot.Group), MaxHolders: limit.Size(n.workers[own.Reboot.Group]),
		Timeout: own.Update.Timeout, DrainTimeout: own.Update.Drain.Timeout, RebootTimeout: own.Reboot.Timeout, ForceDrain: own.Update.Drain.Force,
	}
}

func (n nodeSettings) drainRules(id string) drain.Rules {
	own := n.of[id].Update.Drain
	return drain.Rules{DeleteBarePods: own.BarePods == settings.Delete, DeleteEmptyDir: own.EmptyDir == settings.Delete}
}

// appliedSettings spares the duties, which look after every event, from rendering every pillar each time.
type appliedSettings struct {
	mu    sync.Mutex
	input *hakubev1.RunInput
	read  time.Time
	nodes nodeSettings

	// shared is read apart, since it costs one pillar and changes only with the input.
	sharedInput *hakubev1.RunInput
	shared      settings.Settings
}

func (a *appliedSettings) get(library *view.Library) nodeSettings {
	a.mu.Lock()
	defer a.mu.Unlock()
	if input := library.Applied(); input != a.input || time.Since(a.read) > appliedAge {
		a.input, a.nodes, a.read = input, readNodeSettings(library.LastApplied()), time.Now()
	}
	return a.nodes
}

// appliedCluster gives the cluster-wide settings that an operator last applied. Until
// a cluster is built, the master has nothing to see to, and it gives false.
func (k *kube) appliedCluster() (_ settings.Settings, built bool, _ error) {
	if cluster, _ := k.Library.Cluster(); !plan.Built(cluster) {
		return settings.Settings{}, false, nil
	}
	shared, err := k.applied.cluster(k.Library)
	return shared, err == nil, err
}

func (a *appliedSettings) cluster(library *view.Library) (settings.Settings, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	input := library.Applied()
	if input == a.sharedInput {
		return a.shared, nil
	}
	shared, err := sharedSettings(library.ReadApplied(""))
	if err == nil {
		a.sharedInput, a.shared = input, shared
	}
	return shared, err
}

// sharedSettings gives those of an orchestration's pillar.
func sharedSettings(files *view.Files, err error) (settings.Settings, error) {
	if err != nil {
		return settings.Settings{}, err
	}
	renderer, err := files.Renderer()
	if err != nil {
		return settings.Settings{}, err
	}
	cluster, problems := settings.Decode(renderer.Pillar)
	return cluster, problems.Err()
}
