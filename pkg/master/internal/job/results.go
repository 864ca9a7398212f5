package job

import (
	"context"
	"io"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Results are those of a job that an operator has yet to read. One who keeps up gets
// every return; one who does not holds up no minion, and loses the large ones.
type Results struct {
	queue   chan *hakubev1.MinionResult
	backlog fleet.Allowance
}

func newResults(minions int) *Results {
	return &Results{queue: make(chan *hakubev1.MinionResult, minions)}
}

func (r *Results) add(id string, result *hakubev1.JobResult) {
	r.queue <- &hakubev1.MinionResult{Minion: id, Result: within(&r.backlog, result)}
}

// Next waits for a result, and gives it with others that are ready. It gives io.EOF once the record is complete.
func (r *Results) Next(ctx context.Context) (ready []*hakubev1.MinionResult, _ error) {
	for size := 0; len(ready) == 0 || len(r.queue) > 0 && size < resultsPerMessage; {
		select {
		case next, more := <-r.queue:
			if !more {
				return nil, io.EOF
			}
			r.backlog.Free(len(next.GetResult().GetReturnJson()))
			ready, size = append(ready, next), size+proto.Size(next)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return ready, nil
}

// within gives a result, or a copy without its return if there is no room for that.
func within(allowance *fleet.Allowance, result *hakubev1.JobResult) *hakubev1.JobResult {
	size := len(result.GetReturnJson())
	if allowance.Take(size) {
		return result
	}
	return &hakubev1.JobResult{Outcome: result.GetOutcome(), Error: result.GetError(), Refused: result.GetRefused(), ReturnJson: fleet.LeftOut(size)}
}
