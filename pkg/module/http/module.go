// Package http holds the http.* states and function.
package http

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module returns the http states and function.
func Module() state.Module {
	return state.Module{
		States: []state.Definition{
			state.Define("http.query", "Make a request, and fail unless the answer is as expected.", query),
			state.Define("http.wait_for_successful_query", "Repeat a request until the answer is as expected.", waitForQuery),
		},
		Functions: []state.Function{
			state.Action("http.query", "Make a request, and return its status and the first MiB of its body.", call),
		},
	}
}

type callArgs struct {
	URL string `arg:"url,required" doc:"The address."`
	requestArgs
	Status     bool   `arg:"status" doc:"The status is returned in any case."`
	Text       bool   `arg:"text" doc:"Return the body as text too."`
	Decode     bool   `arg:"decode" doc:"Return what the body, which must be JSON, holds as dict."`
	DecodeType string `arg:"decode_type" default:"auto" doc:"auto or json."`
}

// Validate implements schema's check of a whole struct.
func (a *callArgs) Validate() error {
	if a.DecodeType != "auto" && a.DecodeType != "json" {
		return errors.New("decode_type must be auto or json")
	}
	return a.check(a.URL)
}

func call(ctx context.Context, _ *state.Env, a *callArgs) (value.Value, error) {
	got, err := a.send(ctx, a.URL)
	if err != nil {
		return nil, err
	}
	result := value.DictOf("status", int64(got.status), "body", got.body)
	if a.Text {
		result.Set("text", got.body)
	}
	if got.status >= http.StatusBadRequest {
		result.Set("error", fmt.Sprintf("HTTP %d: %s", got.status, http.StatusText(got.status)))
	} else if a.Decode {
		decoded, err := value.FromJSON([]byte(got.body))
		if err != nil {
			return nil, fmt.Errorf("decode: the body is not JSON of at most %d MiB: %w", maxBody>>20, err)
		}
		result.Set("dict", decoded)
	}
	return result, nil
}
