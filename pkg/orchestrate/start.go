package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// ErrBusy refuses an automatic run while another run has, or an operator awaits, the turn.
var ErrBusy = errors.New("another run has the turn")

// Start compiles an orchestration, records the run and sets it going. Only one
// run at a time may change anything; a test takes no turn.
func (e *Engine) Start(ctx context.Context, request *hakubev1.StartRunRequest) (*hakubev1.Run, error) {
	if !request.GetTest() {
		e.enqueue(1)
		defer e.enqueue(-1)
	}
	for {
		record, holder, err := e.tryStart(request, false)
		switch {
		case holder == nil:
			return record, err
		case !request.GetWait() && holder.header().GetAutomatic():
			return nil, refusal.Soon("%s, and gives way at its next safe point", holder.holding())
		case !request.GetWait():
			return nil, refusal.NotNow("%s", holder.holding())
		}
		if err := holder.awaitEnd(ctx); err != nil {
			return nil, err
		}
	}
}

func (r *run) awaitEnd(ctx context.Context) error {
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// StartAutomatic starts a run with the files that an operator last applied, and pillar over them.
func (e *Engine) StartAutomatic(name, pillar string) (*hakubev1.Run, error) {
	if e.Busy() {
		return nil, ErrBusy
	}
	record, holder, err := e.tryStart(&hakubev1.StartRunRequest{Name: name, Pillar: pillar, Applied: true}, true)
	if holder != nil {
		return nil, ErrBusy
	}
	return record, err
}

// Busy tells that an automatic run could not start now.
func (e *Engine) Busy() bool { return e.hasQueue() || e.holder() != nil }

func (e *Engine) enqueue(operators int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.queued += operators
}

func (e *Engine) hasQueue() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.queued > 0
}

func (e *Engine) tryStart(request *hakubev1.StartRunRequest, automatic bool) (record *hakubev1.Run, holder *run, err error) {
	e.admit.Lock()
	defer e.admit.Unlock()
	if e.ctx.Err() != nil {
		return nil, nil, errStopping
	}
	// Looked up first, since a run that ends meanwhile may have applied other files.
	holder = e.holder()
	if err := e.recordEnds(); err != nil {
		return nil, nil, err
	}
	read := e.options.Library.Read
	if request.GetApplied() {
		read = e.options.Library.ReadApplied
	}
	files, err := read(request.GetPillar())
	if err != nil {
		return nil, nil, refusal.BadInput("%w", err)
	}
	input, ops := e.options.Library.Save(files)
	record = &hakubev1.Run{
		Id: strconv.Itoa(e.lastID + 1), Name: request.GetName(), Test: request.GetTest(), Automatic: automatic,
		Status: running, Started: timestamppb.Now(),
	}
	r, err := e.newRun(record, input, files)
	if err == nil {
		err = r.checkCalls()
	}
	if err != nil {
		err = refusal.BadInput("%w", err)
	} else if !request.GetConfirmed() && !request.GetTest() {
		err = r.needsConfirming()
	}
	if err != nil && automatic && holder == nil {
		// No operator is there to be told, so the list of runs has it.
		record.Status, record.Finished, record.Error, record.BadInput = failed, record.GetStarted(), err.Error(), true
		if err = errors.Join(err, e.options.Store.Write(putRun(record))); e.options.Store.Has(store.Runs, runKey(record.GetId())) {
			e.lastID++
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if holder != nil && !request.GetTest() {
		return nil, holder, nil
	}
	ops = append(ops, putRun(record), putInput(record.GetId(), input))
	for _, s := range r.steps {
		ops = append(ops, s.put())
	}
	if err := e.options.Store.Write(ops...); err != nil {
		return nil, nil, err
	}
	e.noteID(record)
	return e.launch(r), nil, nil
}

func (r *run) needsConfirming() error {
	for _, s := range r.steps {
		if s.kind.warning != "" {
			return refusal.Unconfirmed("%s", s.kind.warning)
		}
	}
	return nil
}

// holder is the run that may change the cluster now, or nil.
func (e *Engine) holder() *run {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range e.active {
		if !r.test {
			return r
		}
	}
	return nil
}

// Holder gives the run that may change the cluster now, or nil.
func (e *Engine) Holder() *hakubev1.Run {
	if r := e.holder(); r != nil {
		return r.header()
	}
	return nil
}

func (r *run) holding() string {
	record := r.header()
	return fmt.Sprintf("run %s (%s) is changing the cluster", record.GetId(), record.GetName())
}
