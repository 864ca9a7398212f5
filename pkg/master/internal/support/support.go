// Package support gathers the files of a support bundle, and masks the secrets in them.
package support

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/journal"
	"github.com/hakube/hakube/pkg/internal/runview"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	maxNodes = 50
	lines    = 2000
	atOnce   = 16
)

var errUnknownSecrets = errors.New("withheld, since the secrets of a pillar that does not render are not known")

// Gatherer makes one bundle.
type Gatherer struct {
	Store   *store.Store
	Fleet   *fleet.Fleet
	Library *view.Library
	// Units are the services whose logs each node is asked for, beside hkminion.
	Units []string
	// OwnSecrets are those that are in no pillar.
	OwnSecrets []string

	StatusJSON []byte
	// Run may be nil.
	Run     *hakubev1.WatchRunResponse
	Chosen  view.Selection
	Timeout time.Duration
}

// bundle is safe for concurrent use. All that leaves the master goes through it.
type bundle struct {
	mask mask
	mu   sync.Mutex
	send func(*hakubev1.GatherSupportResponse) error
}

// add sends a file that is masked already, or with an error why there is none.
func (b *bundle) add(name string, masked []byte, err error) error {
	file := &hakubev1.GatherSupportResponse{Name: name, Data: masked}
	if err != nil {
		file.Data, file.Missing = nil, b.mask.text(err.Error())
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.send(file)
}

func (b *bundle) addJSON(name string, data []byte, err error) error {
	if err == nil {
		data, err = b.mask.json(data)
	}
	return b.add(name, data, err)
}

// Gather sends the files. One that cannot be had is named, and stops nothing.
func (g Gatherer) Gather(ctx context.Context, send func(*hakubev1.GatherSupportResponse) error) error {
	ids, leftOut := g.pickNodes()
	m, unknown, err := g.findSecrets(ids)
	if err != nil {
		return fmt.Errorf("cannot tell what is secret: %w", err)
	}
	b := &bundle{mask: m, send: send}
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(atOnce)
	all.Go(func() error { return g.addRecords(b) })
	all.Go(func() error { return g.addOwnLog(ctx, b, unknown[""]) })
	for _, id := range ids {
		all.Go(func() error { return g.addLogs(ctx, b, id, unknown[id]) })
	}
	err = all.Wait()
	for _, id := range slices.Sorted(maps.Keys(g.Chosen.Faults)) {
		err = cmp.Or(err, b.add("nodes/"+id, nil, g.Chosen.Faults[id]))
	}
	if leftOut > 0 {
		err = cmp.Or(err, b.add("nodes", nil, fmt.Errorf("%d more were not asked, since a bundle has up to %d: choose with --nodes", leftOut, maxNodes)))
	}
	return err
}

// pickNodes prefers those on which the run failed, and then those with the most roles.
func (g Gatherer) pickNodes() (ids []string, leftOut int) {
	const failure = 100
	weight := map[string]int{}
	cluster, _ := g.Library.Cluster()
	for _, step := range g.Run.GetSteps() {
		for _, job := range step.GetJobs() {
			if job.GetOutcome() != hakubev1.Outcome_OUTCOME_SUCCEEDED {
				weight[job.GetMinion()] = failure
			}
		}
	}
	for _, node := range cluster.GetNodes() {
		weight[node.GetId()] += len(node.GetRoles()) + len(node.GetServicePorts())
	}
	ids = slices.Clone(g.Chosen.IDs)
	slices.SortStableFunc(ids, func(a, b string) int { return weight[b] - weight[a] })
	return ids[:min(len(ids), maxNodes)], max(0, len(ids)-maxNodes)
}

func (g Gatherer) addRecords(b *bundle) error {
	if len(g.StatusJSON) > 0 {
		if err := b.addJSON("status.json", g.StatusJSON, nil); err != nil {
			return err
		}
	}
	if g.Run == nil {
		return nil
	}
	var run runview.Run
	run.Apply(g.Run)
	data, err := json.Marshal(run.JSON())
	return b.addJSON("run.json", data, err)
}

func (g Gatherer) addOwnLog(ctx context.Context, b *bundle, unknown error) error {
	const name = "master/hkmaster.log"
	if unknown != nil {
		return b.add(name, nil, fmt.Errorf("%w: %w", errUnknownSecrets, unknown))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, g.Timeout, fmt.Errorf("it did not end within %s", g.Timeout))
	defer cancel()
	text, err := journal.Tail(ctx, "hkmaster", lines)
	if err == nil && text == "" {
		err = errors.New("the journal has nothing of the unit hkmaster")
	}
	return b.add(name, []byte(b.mask.text(text)), err)
}

func (g Gatherer) addLogs(ctx context.Context, b *bundle, id string, unknown error) error {
	folder, units := "nodes/"+id, append([]string{"hkminion"}, g.Units...)
	if unknown != nil {
		return b.add(folder, nil, fmt.Errorf("%w: %w", errUnknownSecrets, unknown))
	}
	logs, err := g.askForLogs(ctx, id, units)
	units = slices.DeleteFunc(units, func(unit string) bool { return logs[unit] == "" })
	if err == nil && len(units) == 0 {
		err = errors.New("its journal has nothing of hakube's units")
	}
	if err != nil {
		return b.add(folder, nil, err)
	}
	// The names are ours, whatever the minion has answered.
	for _, unit := range units {
		if err := b.add(folder+"/"+unit+".log", []byte(b.mask.text(logs[unit])), nil); err != nil {
			return err
		}
	}
	return nil
}

func (g Gatherer) askForLogs(ctx context.Context, id string, units []string) (logs map[string]string, _ error) {
	call, err := wirecall.New("service.logs", nil, value.DictOf("names", value.Strings(units), "lines", int64(lines)))
	if err != nil {
		return nil, err
	}
	job := &hakubev1.Job{Id: fleet.NewJobID("check"), Call: call, Timeout: durationpb.New(g.Timeout), Context: &hakubev1.JobContext{}}
	defer g.Fleet.Acknowledge(id, job.GetId())
	switch result, err := g.Fleet.Run(ctx, id, job, fleet.Delivery{}); {
	case err != nil:
		return nil, err
	case result.GetOutcome() != hakubev1.Outcome_OUTCOME_SUCCEEDED:
		return nil, errors.New(cmp.Or(result.GetError(), result.GetOutcome().Word()))
	case json.Unmarshal(result.GetReturnJson(), &logs) != nil:
		return nil, errors.New("its answer is malformed")
	}
	return logs, nil
}
