package runview

import (
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/hakube/hakube/pkg/internal/harmless"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Show writes the whole run, with every change.
func (r Run) Show(w io.Writer) {
	for _, step := range r.Steps {
		_, _ = fmt.Fprintf(w, "%-9s %s\n%s", step.GetStatus().Word(), r.line(step), details(step, true))
	}
	_, _ = fmt.Fprintln(w, harmless.Text(r.Summary()))
}

// line is a step in one line, without its status.
func (r Run) line(step *hakubev1.Step) string {
	var notes []string
	if comment, _, _ := strings.Cut(step.GetComment(), "\n"); comment != "" && step.GetStatus() != hakubev1.Status_STATUS_FAILED {
		notes = append(notes, comment)
	}
	if step.GetChanged() > 0 {
		notes = append(notes, changedText(step.GetChanged(), r.Header.GetTest()))
	}
	if step.GetStarted() != nil {
		notes = append(notes, Took(step))
	}
	line := strings.ReplaceAll(step.GetId(), "\n", " ")
	if len(notes) > 0 {
		line += " (" + strings.Join(notes, ", ") + ")"
	}
	return harmless.Text(line)
}

// details gives a step's report and what went wrong in it; with all, also
// what changed.
func details(step *hakubev1.Step, all bool) string {
	var b block
	b.add(1, step.GetReport())
	b.changes(1, step.GetChanges(), all)
	for _, job := range step.GetJobs() {
		var own block
		own.add(2, job.GetError())
		own.changes(2, job.GetChanges(), all)
		if all || job.GetOutcome() != hakubev1.Outcome_OUTCOME_SUCCEEDED {
			own.json(2, job.GetReturnJson())
		}
		if own.Len() > 0 {
			b.add(1, path.Join(job.GetMinion(), job.GetPart())+": "+job.GetOutcome().Word())
			b.WriteString(own.String())
		}
	}
	if _, more, _ := strings.Cut(step.GetComment(), "\n"); step.GetStatus() == hakubev1.Status_STATUS_FAILED {
		b.add(1, step.GetComment())
	} else {
		b.add(1, more)
	}
	return b.String()
}

// KnockOn tells that a state did not run because another had failed.
func KnockOn(change *hakubev1.Change) bool {
	return change.GetFailed() && strings.HasPrefix(change.GetComment(), "One or more requisite failed")
}

// block is indented text from sources that are not trusted.
type block struct{ strings.Builder }

func (b *block) add(depth int, text string) {
	for line := range strings.Lines(harmless.Text(strings.TrimRight(text, "\n"))) {
		b.WriteString(strings.TrimRight(strings.Repeat("  ", depth+1)+line, " \n") + "\n")
	}
}

func (b *block) changes(depth int, changes []*hakubev1.Change, all bool) {
	knockOn := 0
	for _, change := range changes {
		title := change.GetFunction() + " " + change.GetId()
		switch {
		case !all && KnockOn(change):
			knockOn++
			continue
		case change.GetFailed():
			title += " FAILED"
		case !all:
			continue
		}
		b.add(depth, title)
		b.add(depth+1, change.GetComment())
		b.json(depth+1, change.GetChangesJson())
	}
	if knockOn > 0 {
		b.add(depth, fmt.Sprintf("not run as a result: %d more", knockOn))
	}
}

func (b *block) json(depth int, data []byte) {
	v, err := value.FromJSON(data)
	if err != nil {
		return // there is none
	}
	dict, ok := v.(*value.Dict)
	if !ok {
		b.add(depth, value.Str(v))
	}
	for key, item := range dict.All() {
		if text := value.Str(item); strings.Contains(text, "\n") {
			b.add(depth, value.Str(key)+":")
			b.add(depth+1, text)
		} else {
			b.add(depth, value.Str(key)+": "+text)
		}
	}
}
