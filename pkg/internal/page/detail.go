package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/runview"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// These bound what a tab is sent of one step. Failures are the last to be left out.
const (
	maxJobs    = 25
	maxChanges = 60
	maxFields  = 500
	maxText    = 16 << 10
)

// detail is what a step opens on.
type detail struct {
	Function string `json:"function"`
	Comment  string `json:"comment,omitempty"`
	Report   string `json:"report,omitempty"`
	Changed  uint32 `json:"changed,omitempty"`
	changes
	Jobs     []job `json:"jobs,omitempty"`
	MoreJobs int   `json:"more_jobs,omitempty"`
}

type job struct {
	Minion  string  `json:"minion"`
	Part    string  `json:"part,omitempty"`
	Outcome string  `json:"outcome"`
	Error   string  `json:"error,omitempty"`
	States  uint32  `json:"states,omitempty"`
	Return  []field `json:"return,omitempty"`
	changes
}

type changes struct {
	Changes     []change `json:"changes,omitempty"`
	MoreChanges int      `json:"more_changes,omitempty"`
	// KnockOn counts the states that did not run because another had failed.
	KnockOn int `json:"knock_on,omitempty"`
}

type change struct {
	ID       string  `json:"id"`
	Function string  `json:"function"`
	Failed   bool    `json:"failed,omitempty"`
	Comment  string  `json:"comment,omitempty"`
	Fields   []field `json:"fields,omitempty"`
}

// field is one leaf of a document. Its key is its path, as a target would spell it.
type field struct {
	Key  string `json:"key"`
	Text string `json:"text"`
}

func detailOf(step *hakubev1.Step) detail {
	d := detail{
		Function: step.GetFunction(), Comment: clip(step.GetComment()), Report: clip(step.GetReport()), Changed: step.GetChanged(),
		changes: changesOf(step.GetChanges()),
	}
	telling := slices.DeleteFunc(slices.Clone(step.GetJobs()), func(j *hakubev1.StepJob) bool {
		return !jobFailed(j) && len(j.GetChanges()) == 0 && len(j.GetReturnJson()) == 0
	})
	telling, d.MoreJobs = urgentFirst(telling, maxJobs, jobFailed)
	for _, j := range telling {
		d.Jobs = append(d.Jobs, job{
			Minion: j.GetMinion(), Part: j.GetPart(), Outcome: j.GetOutcome().Word(), Error: clip(j.GetError()), States: j.GetStates(),
			Return: fieldsOf(j.GetReturnJson()), changes: changesOf(j.GetChanges()),
		})
	}
	return d
}

func jobFailed(j *hakubev1.StepJob) bool {
	return j.GetOutcome() != hakubev1.Outcome_OUTCOME_SUCCEEDED && j.GetOutcome() != hakubev1.Outcome_OUTCOME_UNSPECIFIED
}

func changesOf(all []*hakubev1.Change) (c changes) {
	kept := slices.DeleteFunc(slices.Clone(all), runview.KnockOn)
	c.KnockOn = len(all) - len(kept)
	kept, c.MoreChanges = urgentFirst(kept, maxChanges, (*hakubev1.Change).GetFailed)
	for _, k := range kept {
		c.Changes = append(c.Changes, change{k.GetId(), k.GetFunction(), k.GetFailed(), clip(k.GetComment()), fieldsOf(k.GetChangesJson())})
	}
	return c
}

// urgentFirst keeps the order otherwise, and counts what is beyond the limit.
func urgentFirst[T any](items []T, limit int, urgent func(T) bool) (kept []T, more int) {
	kept = slices.Concat(slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !urgent(item) }), slices.DeleteFunc(slices.Clone(items), urgent))
	more = max(len(kept)-limit, 0)
	return kept[:len(kept)-more], more
}

func fieldsOf(document []byte) []field {
	v, err := value.FromJSON(document)
	if err != nil {
		return nil // there is none
	}
	fields := flatten(nil, "", v)
	if more := len(fields) - maxFields; more > 0 {
		fields = append(fields[:maxFields], field{"…", fmt.Sprintf("%d more", more)})
	}
	return fields
}

func flatten(fields []field, path string, v value.Value) []field {
	switch v := v.(type) {
	case *value.Dict:
		for key, item := range v.All() {
			fields = flatten(fields, strings.TrimPrefix(path+":"+value.Str(key), ":"), item)
		}
		return fields
	case *value.List:
		texts := make([]string, len(v.Items))
		for i, item := range v.Items {
			texts[i] = value.Str(item)
		}
		return append(fields, field{path, clip(strings.Join(texts, ", "))})
	}
	return append(fields, field{path, clip(value.Str(v))})
}

// clip keeps both ends, since a command's last words are often its error.
func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n… %d bytes left out …\n%s", text[:maxText/2], len(text)-maxText, text[len(text)-maxText/2:]), "")
}
