package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/harmless"
)

// maxNamed is how many minions a line of a Summary names.
const maxNamed = 10

// Summary is how the minions of one job fared.
type Summary struct {
	Succeeded int
	// Failed answered, and Silent did not. Skipped never had their turn.
	Failed, Silent, Skipped []string
	// Running and Queued have no result yet.
	Running, Queued []string
}

// Print writes the summary under a title.
func (s Summary) Print(w io.Writer, title string) {
	var text strings.Builder
	row := func(label string, count int, ids ...string) {
		fmt.Fprintf(&text, "%-18s%d", label+":", count)
		if ids = slices.Sorted(slices.Values(ids)); len(ids) > maxNamed {
			ids = append(ids[:maxNamed], "...")
		}
		if len(ids) > 0 {
			text.WriteString(" (" + oneLine(strings.Join(ids, ", ")) + ")")
		}
		text.WriteByte('\n')
	}
	rowIfAny := func(label string, ids []string) {
		if len(ids) > 0 {
			row(label, len(ids), ids...)
		}
	}
	fmt.Fprintf(&text, "\n%s\n%s\n", oneLine(title), rule)
	row("Minions targeted", s.Succeeded+len(slices.Concat(s.Failed, s.Silent, s.Skipped, s.Running, s.Queued)))
	row("Returned", s.Succeeded+len(s.Failed))
	row("Of those, failed", len(s.Failed), s.Failed...)
	row("Did not answer", len(s.Silent), s.Silent...)
	rowIfAny("Not started", s.Skipped)
	rowIfAny("Still running", s.Running)
	rowIfAny("Yet to start", s.Queued)
	_, _ = io.WriteString(w, harmless.Text(text.String()))
}
