package runview

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/hakube/hakube/pkg/internal/harmless"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// pipeWidth is that of a chart that goes to no terminal.
	pipeWidth = 120
	// besideTrack is the room of the marks, the duration and the spaces between.
	besideTrack = 14
	leastTrack  = 20
	// notable is the least number of seconds for which a stage is named.
	notable = 0.5
)

// ShowTimeline draws the run in time, and then says what went wrong in it.
func (r Run) ShowTimeline(w io.Writer, t Timeline) {
	width := pipeWidth
	if file, ok := w.(*os.File); ok {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
			width = columns - 1
		}
	}
	_, _ = fmt.Fprintln(w, t.draw(width))
	for _, step := range r.Steps {
		if step.GetStatus() == hakubev1.Status_STATUS_FAILED {
			_, _ = fmt.Fprintf(w, "failed    %s\n%s", r.line(step), details(step, false))
		}
	}
	_, _ = fmt.Fprintln(w, harmless.Text(r.Summary()))
}

// chart is a timeline as lines of text.
type chart struct {
	Timeline
	text         strings.Builder
	names, track int
}

func (t Timeline) draw(width int) string {
	c := &chart{Timeline: t, names: len("STEP")}
	for _, row := range t.Steps {
		c.names = max(c.names, ansi.StringWidth(oneLine(row.ID)))
	}
	for _, id := range t.Nodes {
		c.names = max(c.names, ansi.StringWidth(oneLine(id))+2)
	}
	c.names = min(c.names, max(width/3, 12))
	c.track = max(width-c.names-besideTrack, leastTrack)
	c.line("   ", "STEP", "TOOK", c.ruler())
	for _, row := range t.Steps {
		if !row.Started {
			c.line(marks(row.Bar), row.ID, "", strings.ReplaceAll(row.Status, "_", " "))
			continue
		}
		c.bars(row.ID, row.Bar, []Span{{Bar: row.Bar}})
		// Lanes within one cell would only repeat their step.
		if c.cell(row.End)-c.cell(row.Start) > 1 || row.Status != wordSucceeded {
			for _, lane := range row.Lanes {
				c.bars("  "+lane.Minion, lane.Bar, lane.Spans)
				c.stages(lane)
			}
		}
	}
	c.text.WriteString("\n* and ━ mark the critical path.\n")
	if t.MoreNodes > 0 {
		fmt.Fprintf(&c.text, "Minions not drawn: %d.\n", t.MoreNodes)
	}
	for _, pause := range t.Pauses {
		fmt.Fprintf(&c.text, "At %s nothing ran for %s, which is not drawn.\n", brief(pause.At), brief(pause.Seconds))
	}
	return c.text.String()
}

func (c *chart) line(marks, name, took, track string) {
	name = ansi.Truncate(oneLine(name), c.names, "…")
	line := fmt.Sprintf("%s %s%s %7s  %s", marks, name, strings.Repeat(" ", c.names-ansi.StringWidth(name)), took, track)
	c.text.WriteString(strings.TrimRight(line, " ") + "\n")
}

func (c *chart) cell(seconds float64) int {
	return int(math.Round(seconds / max(c.Seconds, 0.001) * float64(c.track)))
}

func (c *chart) ruler() string {
	cells := slices.Repeat([]rune{' '}, c.track)
	const leastApart = 12
	for _, every := range []float64{0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400} {
		if c.cell(every) >= leastApart {
			for n := 0.0; n*every <= c.Seconds; n++ {
				if at, label := c.cell(n*every), []rune("|"+time.Duration(n*every*1e9).Round(time.Millisecond).String()); at+len(label) <= c.track {
					copy(cells[at:], label)
				}
			}
			break
		}
	}
	return string(cells)
}

// bars draws each span in at least one cell, and marks where a stage begins.
func (c *chart) bars(name string, whole Bar, spans []Span) {
	fill, joint := '─', '├'
	if whole.Critical {
		fill, joint = '━', '┣'
	}
	cells := slices.Repeat([]rune{' '}, c.track)
	for _, span := range spans {
		from := min(c.cell(span.Start), c.track-1)
		own := cells[from:max(c.cell(span.End), from+1)]
		for i := range own {
			own[i] = fill
		}
		if span.Name != "" {
			own[0] = joint
		}
	}
	c.line(marks(whole), name, brief(whole.End-whole.Start), string(cells))
}

// stages names beneath a lane those that took time or did not succeed.
func (c *chart) stages(lane Lane) {
	var named []string
	for _, span := range lane.Spans {
		if took := span.End - span.Start; span.Name != "" && (took >= notable || span.Status != wordSucceeded) {
			named = append(named, oneLine(span.Name)+" "+brief(took))
		}
	}
	if len(named) > 0 {
		const indent = "        "
		lines := ansi.Wrap(strings.Join(named, ", "), c.names+besideTrack+c.track-len(indent), "")
		c.text.WriteString(indent + strings.ReplaceAll(lines, "\n", "\n"+indent) + "\n")
	}
}

func marks(b Bar) string {
	symbol, known := map[string]string{"pending": "·", wordRunning: ">", wordSucceeded: "✓", "skipped": "-", "cancelled": "-", "would_run": "?"}[b.Status]
	if !known {
		symbol = "✗"
	}
	if b.Critical {
		return "* " + symbol
	}
	return "  " + symbol
}

func brief(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}

func oneLine(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(harmless.Text(text))
}
