package orchestrate

import (
	"time"
	"weak"

	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// blobGrace is how long a tree or map outlives its last use. A minion fetches them as
// its job starts, which may have been under the master's previous process.
const blobGrace = 2 * time.Minute

// blob is a state tree, a pillar tree or a cluster map.
type blob struct {
	bucket store.Bucket
	digest string
}

// noteMap keeps a map in the store while anything in this process refers to it. A slow
// batch or a lasting tunnel names it to minions long after another has been committed.
func (e *Engine) noteMap(cluster *hakubev1.ClusterMap, digest string) {
	if cluster != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.maps[weak.Make(cluster)] = digest
	}
}

// pruneBlobs keeps out all who could come to need a blob: runs that start, and steps that plan.
func (p *pruner) pruneBlobs(now time.Time) error {
	p.admit.Lock()
	defer p.admit.Unlock()
	p.planning.Lock()
	defer p.planning.Unlock()
	needed, err := p.neededBlobs()
	if err != nil {
		return err
	}
	var ops []store.Op
	idle := map[blob]time.Time{}
	for _, bucket := range []store.Bucket{store.Blobs, store.Pillars} {
		stored, err := p.options.Store.Sizes(bucket, "")
		if err != nil {
			return err
		}
		for digest := range stored {
			b := blob{bucket, digest}
			switch since, known := p.idle[b]; {
			case needed[b]:
			case !known:
				idle[b] = now
			case now.Sub(since) < blobGrace:
				idle[b] = since
			default:
				ops = append(ops, store.Delete(bucket, digest))
			}
		}
	}
	p.idle = idle
	return p.options.Store.Write(ops...)
}

// neededBlobs are those of the stored inputs, the applied one among them, and the maps in memory.
func (e *Engine) neededBlobs() (map[blob]bool, error) {
	inputs, err := store.List[hakubev1.RunInput](e.options.Store, store.Inputs, "")
	needed := map[blob]bool{}
	for _, input := range inputs {
		needed[blob{store.Blobs, input.GetTreeDigest()}] = true
		needed[blob{store.Blobs, input.GetPlan().GetMapDigest()}] = true
		needed[blob{store.Pillars, input.GetPillarTreeDigest()}] = true
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for cluster, digest := range e.maps {
		if cluster.Value() == nil {
			delete(e.maps, cluster)
		} else {
			needed[blob{store.Blobs, digest}] = true
		}
	}
	return needed, err
}
