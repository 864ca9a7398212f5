// Package report prints what functions and state runs return, as text in the manner of Salt.
package report

import (
	"io"
	"strings"

	"github.com/hakube/hakube/pkg/internal/harmless"
	"github.com/hakube/hakube/pkg/value"
)

const (
	indentStep = "    "
	rule       = "------------"
)

// Return prints what the minion id returned: a state run with its summary, anything else as nested text.
// All of it is taken to be untrusted: it is cleaned, and indented so that it cannot pose as another minion's.
func Return(w io.Writer, id string, v value.Value) {
	var p page
	p.line("", oneLine(id)+":")
	if states, ok := stateRun(v); ok {
		p.states(oneLine(id), states)
	} else {
		p.nested(indentStep, v)
	}
	_, _ = io.WriteString(w, harmless.Text(p.String()))
}

// Failure prints a minion's error, and the states that it had run by then, if v holds any.
func Failure(w io.Writer, id, text string, v value.Value) {
	var p page
	p.line("", oneLine(id)+":")
	p.line(indentStep, text)
	if states, ok := stateRun(v); ok {
		p.states(oneLine(id), states)
	}
	_, _ = io.WriteString(w, harmless.Text(p.String()))
}

type page struct{ strings.Builder }

// line writes text after a prefix, and aligns further lines of it beneath the first.
func (p *page) line(prefix, text string) {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		p.WriteString(strings.TrimRight(prefix+strings.TrimSuffix(line, "\r"), " "))
		p.WriteByte('\n')
		prefix = strings.Repeat(" ", len(prefix))
	}
}

func (p *page) nested(indent string, v value.Value) {
	if !hasEntries(v) {
		p.line(indent, value.Str(v))
		return
	}
	switch v := v.(type) {
	case *value.Dict:
		p.line(indent, "----------")
		for key, entry := range v.All() {
			p.line(indent, value.Str(key)+":")
			p.nested(indent+indentStep, entry)
		}
	case *value.List:
		for _, item := range v.Items {
			if hasEntries(item) {
				p.line(indent, "|_")
				p.nested(indent+"  ", item)
			} else {
				p.line(indent+"- ", value.Str(item))
			}
		}
	}
}

func hasEntries(v value.Value) bool {
	switch v.(type) {
	case *value.Dict, *value.List:
		return value.Truthy(v)
	}
	return false
}

func oneLine(text string) string {
	return strings.ReplaceAll(text, "\n", `\n`)
}
