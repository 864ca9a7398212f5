package minion

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// maxReturn keeps a result within a message, with room for its error.
const maxReturn = wirecall.MaxMessage - 2*wirecall.MaxError

// execute runs a job, and gives the work that it put off until its result is stored.
func (m *minion) execute(ctx context.Context, job *hakubev1.Job) (result *hakubev1.JobResult, afterwards []func(context.Context) error) {
	timeout := job.GetTimeout().AsDuration()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the job outlived its timeout of %s, and was ended", timeout))
	defer cancel()

	var returned state.Return
	args, kwargs, err := wirecall.Arguments(job.GetCall())
	var env *state.Env
	if err == nil {
		env, err = m.link.env(ctx, job.GetId(), job.GetCall().GetFunction(), job.GetContext())
	}
	if err == nil {
		env.Test = job.GetTest()
		env.AfterJob = func(work func(context.Context) error) { afterwards = append(afterwards, work) }
		returned, err = m.registry.Call(ctx, env, job.GetCall().GetFunction(), args, kwargs)
		if !m.registry.ReadOnly(job.GetCall().GetFunction()) {
			m.link.outdateGrains() // the next job must see what this one has changed
		}
	}

	result = &hakubev1.JobResult{JobId: job.GetId(), Outcome: hakubev1.Outcome_OUTCOME_FAILED, Refused: state.Refused(err)}
	if err == nil {
		result.ReturnJson, err = encodeReturn(returned.Value)
	}
	switch cause := context.Cause(ctx); {
	case err == nil && returned.OK:
		result.Outcome = hakubev1.Outcome_OUTCOME_SUCCEEDED
	case errors.Is(cause, errInterrupted):
		result.Outcome, result.Error, result.Refused = hakubev1.Outcome_OUTCOME_INTERRUPTED, cause.Error(), false
	case errors.Is(err, state.ErrQueued):
		result.Error = err.Error()
	case cause != nil:
		result.Error, result.Refused = cause.Error(), false
	case err != nil:
		text := err.Error()
		result.Error = strings.ToValidUTF8(text[:min(len(text), wirecall.MaxError)], "?")
	}
	return result, afterwards
}

func encodeReturn(returned value.Value) ([]byte, error) {
	data, err := value.ToJSON(returned)
	if len(data) > maxReturn {
		return nil, fmt.Errorf("the function ran, but its return of %d bytes exceeds the limit of %d", len(data), maxReturn)
	}
	return data, err
}
