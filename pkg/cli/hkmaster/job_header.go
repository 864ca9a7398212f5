package hkmaster

import (
	"maps"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// jobHeader is a job without its results.
type jobHeader struct {
	Job       string            `json:"job"`
	Status    string            `json:"status"`
	Function  string            `json:"function"`
	Arguments []string          `json:"arguments"`
	Target    string            `json:"target"`
	Batch     string            `json:"batch,omitempty"`
	Started   string            `json:"started"`
	Seconds   float64           `json:"seconds"`
	Minions   uint32            `json:"minions"`
	Outcomes  map[string]uint32 `json:"outcomes"`
}

func headerOf(record *hakubev1.JobRecord) jobHeader {
	h := jobHeader{
		Job: record.GetId(), Function: record.GetFunction(), Arguments: texts(record.GetArguments()), Target: record.GetTarget(),
		Batch: record.GetBatch(), Started: when(record.GetStarted()), Minions: record.GetMinions(), Outcomes: map[string]uint32{},
	}
	maps.Copy(h.Outcomes, record.GetOutcomes())
	end := timeOf(record.GetFinished())
	switch {
	case end.IsZero():
		h.Status, end = "running", time.Now()
	case h.succeeded() == h.Minions:
		h.Status = "succeeded"
	case record.GetKilled():
		h.Status = "killed"
	case record.GetCutShort():
		h.Status = "interrupted"
	default:
		h.Status = "failed"
	}
	h.Seconds = end.Sub(record.GetStarted().AsTime()).Round(time.Millisecond).Seconds()
	return h
}

func (h jobHeader) succeeded() uint32 { return h.Outcomes[hakubev1.Outcome_OUTCOME_SUCCEEDED.Word()] }

func (h jobHeader) call() string {
	return strings.Join(append([]string{h.Function}, h.Arguments...), " ")
}
