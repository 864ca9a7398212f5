package job

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// patience covers a minion that is restarting or reconnecting.
const patience = 10 * time.Second

var errLeft = errors.New("the operator left")

// Order is a request that has been checked.
type Order struct {
	Request *hakubev1.ExecuteRequest
	Args    []value.Value
	Kwargs  *value.Dict
	Batch   fleet.Batch
	View    *view.View
	Chosen  view.Selection
}

// Start starts a job that goes on by itself.
func (d *Desk) Start(order Order) (*hakubev1.JobRecord, error) {
	return d.start(&call{Order: order, operator: context.Background()})
}

// Attend starts a job for an operator who waits for it. The results are as the
// minions gave them, secrets included, and end once the record is complete. When
// ctx ends, the job starts on no more minions.
func (d *Desk) Attend(ctx context.Context, order Order) (*hakubev1.JobRecord, *Results, error) {
	c := &call{Order: order, operator: ctx, live: newResults(len(order.Chosen.IDs) + len(order.Chosen.Faults))}
	record, err := d.start(c)
	return record, c.live, err
}

// call is a job with what is never recorded of it.
type call struct {
	*job
	Order
	operator context.Context
	// live is nil if no operator waits.
	live      *Results
	abandoned atomic.Bool
}

func (d *Desk) start(c *call) (*hakubev1.JobRecord, error) {
	function, minions := c.Request.GetCall().GetFunction(), slices.AppendSeq(slices.Clone(c.Chosen.IDs), maps.Keys(c.Chosen.Faults))
	record := &hakubev1.JobRecord{
		Id: fleet.NewJobID(owner), Function: function, Arguments: publicArguments(function, c.Args, c.Kwargs),
		Target: publicTarget(c.Request.GetTarget()), Batch: c.Request.GetBatch(), Timeout: c.Request.GetTimeout(),
		ReadOnly: d.fleet.ReadOnly(c.Chosen.IDs, function), Started: timestamppb.Now(), Minions: uint32(len(minions)),
	}
	c.job = d.newJob(record, minions)
	c.file.add(&hakubev1.JobEntry{Record: record, Minions: minions})
	_, err := c.file.flush()
	if err == nil && c.live == nil {
		err = c.settle()
	}
	if err = c.unlessAttended(err); err != nil {
		c.file.rest()
		_ = c.file.discard(err) // it may never have been made
		return nil, err
	}
	record = c.describe()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx.Err() != nil {
		return nil, errClosing
	}
	d.jobs[c.id] = c.job
	d.working.Go(c.run)
	return record, nil
}

// unlessAttended lets an operator work on while the master's disk is full. Then
// the job has no record, rather than one that misleads.
func (c *call) unlessAttended(err error) error {
	if err != nil && c.live == nil {
		return fmt.Errorf("the job cannot be recorded: %w", err)
	} else if err != nil {
		_ = c.file.discard(err) // another minion's turn may have
	}
	return nil
}

func (c *call) run() {
	c.announce("started")
	for id, fault := range c.Chosen.Faults {
		c.report(id, &hakubev1.JobResult{Outcome: failed, Error: fault.Error()}, false, nil)
	}
	c.Batch.Each(c.Chosen.IDs, func(id string) bool {
		own := &secrets{view: c.View, minion: id, kwargs: c.Kwargs}
		if result, sent := c.work(id, own); c.desk.ctx.Err() == nil {
			c.report(id, result, sent, own)
		}
		return c.desk.ctx.Err() == nil
	})
	if c.end(c.abandoned.Load()); c.live != nil && c.desk.ctx.Err() == nil {
		close(c.live.queue)
	}
}

func (c *call) report(id string, result *hakubev1.JobResult, sent bool, own *secrets) {
	if result.Error = strings.ToValidUTF8(result.GetError(), "?"); c.live != nil && c.operator.Err() == nil {
		c.live.add(id, result)
	}
	if sent {
		result = redact(result, c.Request.GetCall().GetFunction(), own)
	}
	c.keep(id, result, sent)
}

// keep records a result, and only then lets the minion forget it.
func (j *job) keep(id string, result *hakubev1.JobResult, sent bool) {
	result = within(&j.recorded, result)
	_ = j.add(&hakubev1.JobEntry{Result: &hakubev1.MinionResult{Minion: id, Result: result}}) // end meets the same error, and logs it
	if sent {
		j.desk.fleet.Acknowledge(id, j.id)
	}
}

// work takes one minion through its turn.
func (c *call) work(id string, own *secrets) (result *hakubev1.JobResult, sent bool) {
	err := c.mayStart(id)
	if err == nil {
		request := &hakubev1.Job{Id: c.id, Call: c.Request.GetCall(), Timeout: c.Request.GetTimeout()}
		if request.Context, err = c.View.ContextSeen(id, request.GetCall().GetFunction(), own.learn); err != nil {
			return &hakubev1.JobResult{Outcome: failed, Error: err.Error(), Refused: true}, false
		}
		result, err = c.desk.fleet.Run(c.ctx, id, request, fleet.Delivery{Patience: patience, Bound: func(*hakubev1.Job) error {
			err := c.mayStart(id)
			if err == nil {
				err = c.unlessAttended(c.add(&hakubev1.JobEntry{Sent: id}))
			}
			sent = err == nil
			return err
		}})
	}
	switch {
	case err == nil:
		return result, sent
	case sent:
		return c.stopOn(id), true
	case errors.Is(err, errLeft):
		c.abandoned.Store(true)
	}
	return notStarted(err), false
}

func (c *call) mayStart(id string) error {
	chosen, _ := c.View.Member(id)
	switch present, enrolled := c.desk.fleet.Member(id); {
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case c.operator.Err() != nil:
		return errLeft
	case enrolled && present.Key != chosen.Key: // which must not get the pillar of the other's roles
		return errors.New("another machine took its id")
	}
	return nil
}

func notStarted(why error) *hakubev1.JobResult {
	return &hakubev1.JobResult{Outcome: skipped, Error: "it was not started: " + why.Error()}
}
