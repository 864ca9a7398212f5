package minion

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/hakube/hakube/pkg/internal/delta"
	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// cacheAge is how long a file stays once newer ones arrive.
const cacheAge = 24 * time.Hour

// usualDocument is room for the built-in state tree.
const usualDocument = 512 << 10

// cache gives documents by digest: the last one from memory, others from the
// disk, and only then from the master.
type cache[T any] struct {
	link  *link
	parse func([]byte) (T, error)
	// derived tells that the master can describe one by its changes from the last.
	derived bool
	last    atomic.Pointer[cached[T]]
}

type cached[T any] struct {
	digest   string
	document T
}

func (c *cache[T]) get(ctx context.Context, sum string) (document T, err error) {
	var base string
	if last := c.last.Load(); last != nil && last.digest == sum {
		return last.document, nil
	} else if last != nil && c.derived {
		base = last.digest
	}
	data, err := c.link.readThrough(ctx, sum, base)
	if err != nil {
		return document, err
	}
	if document, err = c.parse(data); err == nil {
		c.last.Store(&cached[T]{sum, document})
	}
	return document, err
}

// readThrough does not sync what it keeps, and ignores a disk that takes
// nothing: a file is checked against its name, and can be fetched again.
func (l *link) readThrough(ctx context.Context, sum, base string) ([]byte, error) {
	if !digest.Valid(sum) {
		return nil, fmt.Errorf("%q is not a digest", sum)
	}
	if data, err := os.ReadFile(l.folder.path("cache", sum)); err == nil && digest.Of(data) == sum {
		return data, nil
	}
	data, made := l.derive(ctx, sum, base)
	if !made {
		fetched := bytes.NewBuffer(make([]byte, 0, usualDocument))
		if err := fetch(ctx, l.client, sum, fetched); err != nil {
			return nil, err
		}
		data = fetched.Bytes()
	}
	files, _ := os.ReadDir(l.folder.path("cache"))
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > cacheAge {
			_ = os.Remove(l.folder.path("cache", file.Name()))
		}
	}
	_ = os.WriteFile(l.folder.path("cache", sum), data, 0o600)
	return data, nil
}

// derive makes a map from an earlier one. Whatever keeps it from that, the whole can still be fetched.
func (l *link) derive(ctx context.Context, sum, base string) (data []byte, made bool) {
	if base == "" {
		return nil, false
	}
	earlier, err := os.ReadFile(l.folder.path("cache", base))
	if err != nil {
		return nil, false
	}
	changes, err := l.client.MapChanges(ctx, &hakubev1.MapChangesRequest{Base: base, Digest: sum})
	if err != nil {
		return nil, false
	}
	data, err = delta.Apply(earlier, changes.GetPieces())
	return data, err == nil && digest.Of(data) == sum
}
