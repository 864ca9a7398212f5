package master

import (
	"context"
	"sync"

	"github.com/hakube/hakube/pkg/orchestrate"
)

// History bounds the records of runs. Its zero value is DefaultHistory.
type History = orchestrate.History

// DefaultHistory is what a master keeps unless told otherwise.
var DefaultHistory = orchestrate.DefaultHistory

// keepHistory prunes until the master closes.
func (m *Master) keepHistory(keep History) {
	ctx, stop := context.WithCancel(context.Background())
	var working sync.WaitGroup
	m.closers = append(m.closers, working.Wait, stop)
	working.Go(func() { m.engine.KeepHistory(ctx, keep, m.parts.Locks.Holders) })
}
