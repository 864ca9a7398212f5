package hkmaster

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/report"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// tally gathers the results of a job.
type tally struct {
	results map[string]minionResult
	report.Summary
	refused int
}

type minionResult struct {
	Outcome string          `json:"outcome"`
	Return  json.RawMessage `json:"return,omitempty"`
	Error   string          `json:"error,omitempty"`
}

func newTally() *tally { return &tally{results: map[string]minionResult{}} }

// take counts the results that are new, and prints them unless the output is JSON.
func (o operator) take(all *tally, results []*hakubev1.MinionResult) error {
	out := bufio.NewWriter(o.OutOrStdout())
	for _, r := range results {
		id := r.GetMinion()
		if _, seen := all.results[id]; seen {
			continue
		}
		returned := all.add(id, r.GetResult())
		switch result := all.results[id]; {
		case o.JSON():
		case result.Error == "":
			report.Return(out, id, returned)
		default:
			report.Failure(out, id, result.Outcome+": "+result.Error, returned)
		}
	}
	return out.Flush()
}

func (t *tally) add(id string, result *hakubev1.JobResult) value.Value {
	outcome, kept := result.GetOutcome(), minionResult{Error: result.GetError()}
	returned, err := value.FromJSON(result.GetReturnJson())
	if err == nil {
		kept.Return, _ = value.ToJSON(returned) // it was just read from JSON
	} else if kept.Error == "" {
		outcome, kept.Error = hakubev1.Outcome_OUTCOME_FAILED, "its result is malformed: "+err.Error()
	}
	switch {
	case outcome == hakubev1.Outcome_OUTCOME_UNREACHABLE:
		t.Silent = append(t.Silent, id)
	case outcome == hakubev1.Outcome_OUTCOME_SKIPPED:
		t.Skipped = append(t.Skipped, id)
	case outcome == hakubev1.Outcome_OUTCOME_SUCCEEDED && kept.Error == "":
		t.Succeeded++
	default:
		t.Failed = append(t.Failed, id)
	}
	if result.GetRefused() {
		t.refused++
	}
	kept.Outcome = outcome.Word()
	t.results[id] = kept
	return returned
}

// returns gives each minion's return, else its error as text.
func (t *tally) returns() map[string]any {
	returns := make(map[string]any, len(t.results))
	for id, result := range t.results {
		if returns[id] = result.Return; result.Error != "" {
			returns[id] = result.Outcome + ": " + result.Error
		}
	}
	return returns
}

func (t *tally) verdict() error {
	var problems []string
	name := func(what string, ids []string) {
		if len(ids) > 0 {
			problems = append(problems, fmt.Sprint(what, " ", strings.Join(slices.Sorted(slices.Values(ids)), ", ")))
		}
	}
	name("failed on", t.Failed)
	name("no answer from", t.Silent)
	name("not started on", t.Skipped)
	if len(problems) == 0 {
		return nil
	}
	err := errors.New(strings.Join(problems, "; "))
	if t.refused == len(t.results) && len(t.Running)+len(t.Queued) == 0 {
		return exit.Usage(err)
	}
	return err
}
