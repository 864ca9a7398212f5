package view

import (
	"slices"
	"sync"

	"github.com/hakube/hakube/pkg/internal/delta"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	keptChanges = 16
	// maxAdded is the size at which a whole map, which is sent in chunks, serves better.
	maxAdded = 256 << 10
)

// mapChanges remembers the last few answers, since all nodes ask for the same.
type mapChanges struct {
	mu     sync.Mutex
	recent []mapChange
}

type mapChange struct {
	base, digest string
	pieces       func() ([]*hakubev1.MapPiece, error)
}

// MapChanges gives the pieces that make one stored map from another. They must not be changed.
func (l *Library) MapChanges(base, digest string) ([]*hakubev1.MapPiece, error) {
	if !l.store.Has(store.Blobs, base) || !l.store.Has(store.Blobs, digest) {
		return nil, refusal.NoMatch("the master has not both of those maps")
	}
	c := &l.changes
	c.mu.Lock()
	change := mapChange{base, digest, sync.OnceValues(func() ([]*hakubev1.MapPiece, error) { return l.between(base, digest) })}
	if i := slices.IndexFunc(c.recent, func(known mapChange) bool { return known.base == base && known.digest == digest }); i >= 0 {
		change = c.recent[i]
		c.recent = slices.Delete(c.recent, i, i+1)
	}
	c.recent = append(slices.Delete(c.recent, 0, max(0, len(c.recent)+1-keptChanges)), change)
	c.mu.Unlock()
	return change.pieces()
}

func (l *Library) between(base, digest string) ([]*hakubev1.MapPiece, error) {
	from, err := l.store.Bytes(store.Blobs, base)
	if err != nil {
		return nil, err
	}
	to, err := l.store.Bytes(store.Blobs, digest)
	if err != nil {
		return nil, err
	}
	pieces, added := delta.Between(from, to), 0
	for _, piece := range pieces {
		if added += len(piece.GetAdded()); added > maxAdded {
			return nil, refusal.NotNow("those maps differ too much")
		}
	}
	return pieces, nil
}
