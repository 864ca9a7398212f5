// Package view gives the master's work a consistent picture: one state tree,
// one pillar, one cluster map and one set of roles, whatever changes meanwhile.
package view

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"filippo.io/age"
	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	appliedKey = "applied"
	// keptTrees is how many unstored state trees stay fetchable.
	keptTrees = 8
)

// Roots are where the operator's files are.
type Roots struct {
	Files, Pillar []string
	// Builtin lies beneath Files.
	Builtin fs.FS
	// Grains are those of the master's machine, with which orchestrations render.
	Grains *value.Dict
	// Identities decrypt the pillar.
	Identities []age.Identity
}

// Library makes views. It is safe for concurrent use.
type Library struct {
	store     *store.Store
	fleet     *fleet.Fleet
	roots     Roots
	templates jinja.Cache
	withheld  []string
	blobs     sharedBlobs
	changes   mapChanges

	mu      sync.Mutex
	recent  []*bundle
	applied *hakubev1.RunInput
	cluster *hakubev1.ClusterMap
	// planned is the map last viewed that was not the committed one.
	planned       *hakubev1.ClusterMap
	plannedDigest string
}

// Open loads what an operator last applied.
func Open(s *store.Store, f *fleet.Fleet, roots Roots) (*Library, error) {
	l := &Library{store: s, fleet: f, roots: roots}
	var applied hakubev1.RunInput
	err := s.Get(store.Inputs, appliedKey, &applied)
	if errors.Is(err, store.ErrNotFound) {
		return l, nil
	} else if err != nil {
		return nil, err
	}
	l.applied = &applied
	l.cluster, err = l.loadMap(applied.GetPlan().GetMapDigest())
	return l, err
}

// Withhold names pillar keys, as in "a:b", that no minion is sent. It must be called before any view is made.
func (l *Library) Withhold(keys ...string) { l.withheld = append(l.withheld, keys...) }

// Cluster gives the committed map, which must not be changed, and its digest.
// The map is nil until a cluster is planned.
func (l *Library) Cluster() (cluster *hakubev1.ClusterMap, mapDigest string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cluster, l.applied.GetPlan().GetMapDigest()
}

// Now views the files as they are on disk, read when first needed, with the
// committed map and roles. If ids are given, the view has no other members, and so
// costs the same in a fleet of any size.
func (l *Library) Now(only ...string) *View {
	read := sync.OnceValues(func() (*Files, error) { return l.Read("") })
	return l.committed(func() (*Files, error) {
		files, err := read()
		if err == nil {
			l.keepTree(files.tree) // again, since a long batch may outlast many edits
		}
		return files, err
	}, only...)
}

// LastApplied views the files that an operator last applied, read when first
// needed, with the committed map and roles.
func (l *Library) LastApplied() *View {
	return l.committed(sync.OnceValues(func() (*Files, error) { return l.ReadApplied("") }))
}

// With views files under plan, or with the committed map and roles if plan is
// nil. Minions that a plan does not know are left out. only is as for Now.
func (l *Library) With(files *Files, plan *hakubev1.RunPlan, only ...string) (*View, error) {
	v := l.committed(func() (*Files, error) { return files, nil }, only...)
	if plan == nil {
		return v, nil
	}
	if plan.GetMapDigest() != v.MapDigest {
		cluster, err := l.plannedMap(plan.GetMapDigest())
		if err != nil {
			return nil, err
		}
		v.Cluster, v.MapDigest = cluster, plan.GetMapDigest()
	}
	v.Members = slices.DeleteFunc(v.Members, func(m fleet.Member) bool { return plan.GetRoles()[m.ID] == nil })
	for i, m := range v.Members {
		v.Members[i].Roles = plan.GetRoles()[m.ID].GetRoles()
	}
	return v, nil
}

func (l *Library) plannedMap(sum string) (*hakubev1.ClusterMap, error) {
	l.mu.Lock()
	cluster, known := l.planned, l.planned != nil && l.plannedDigest == sum
	l.mu.Unlock()
	if known {
		return cluster, nil
	}
	cluster, err := l.loadMap(sum)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.planned, l.plannedDigest = cluster, sum
	return cluster, err
}

func (l *Library) committed(files func() (*Files, error), only ...string) *View {
	v := &View{Files: files, withheld: l.withheld}
	if len(only) == 0 {
		v.Members = l.fleet.Members()
	}
	for _, id := range slices.Sorted(slices.Values(only)) {
		if m, accepted := l.fleet.Member(id); accepted {
			v.Members = append(v.Members, m)
		}
	}
	v.Cluster, v.MapDigest = l.Cluster()
	return v
}

// SaveMap gives a map's digest, and the write that stores it.
func SaveMap(cluster *hakubev1.ClusterMap) (string, store.Op, error) {
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(cluster)
	sum := digest.Of(data)
	return sum, store.PutBytes(store.Blobs, sum, data), err
}

func (l *Library) loadMap(sum string) (*hakubev1.ClusterMap, error) {
	var cluster hakubev1.ClusterMap
	if err := l.store.Get(store.Blobs, sum, &cluster); err != nil {
		return nil, fmt.Errorf("cannot load the cluster map: %w", err)
	}
	return &cluster, nil
}

// Commit makes a run's stored files and plan the applied ones, together with
// the roles that the plan assigns. spentKeys are those of its --pillar that were
// meant for that run alone.
func (l *Library) Commit(input *hakubev1.RunInput, assigned map[string][]string, spentKeys []string) error {
	input = proto.CloneOf(input)
	input.SpentKeys, input.OwnOverride, input.Answers = spentKeys, "", nil
	cluster, err := l.loadMap(input.GetPlan().GetMapDigest())
	if err != nil {
		return err
	}
	if err := l.fleet.Assign(assigned, store.Put(store.Inputs, appliedKey, input)); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.applied, l.cluster = input, cluster
	return nil
}

// Forget drops the applied files and plan, and the roles that the plan assigned.
func (l *Library) Forget() error {
	if err := l.fleet.Assign(nil, store.Delete(store.Inputs, appliedKey)); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.applied, l.cluster = nil, nil
	return nil
}

// Applied gives the inputs last committed, or nil.
func (l *Library) Applied() *hakubev1.RunInput {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.applied
}

// Edited tells whether the files on disk differ from those of input.
func (l *Library) Edited(input *hakubev1.RunInput) bool {
	files, err := l.Read("")
	return err != nil || files.tree.digest != input.GetTreeDigest() || files.pillar.digest != input.GetPillarTreeDigest()
}

// Blob gives a state tree or a cluster map, and never a pillar tree. It is shared, and must not be changed.
func (l *Library) Blob(sum string) ([]byte, error) {
	if b := l.recentTree(sum); b != nil {
		return b.data, nil
	}
	return l.blobs.get(sum, func() ([]byte, error) { return l.store.Bytes(store.Blobs, sum) })
}

func (l *Library) recentTree(sum string) *bundle {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.recent, func(b *bundle) bool { return b.digest == sum }); i >= 0 {
		return l.recent[i]
	}
	return nil
}

func (l *Library) keepTree(tree *bundle) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recent = append(slices.DeleteFunc(l.recent, func(b *bundle) bool { return b.digest == tree.digest }), tree)
	l.recent = slices.Delete(l.recent, 0, max(0, len(l.recent)-keptTrees))
}
