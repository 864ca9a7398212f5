package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

type stateResult struct {
	function, id, name, comment string
	// result is true, false, or nil for a state that would change.
	result       value.Value
	changes      value.Value
	number       int64
	milliseconds float64
}

// stateRun reads v as the results of a state run, in the order in which they ran.
func stateRun(v value.Value) ([]stateResult, bool) {
	run, _ := v.(*value.Dict)
	var states []stateResult
	for key, entry := range run.All() {
		fields, _ := entry.(*value.Dict)
		get := func(name string) value.Value {
			field, _ := fields.Get(name)
			return field
		}
		parts := strings.Split(value.Str(key), "_|-")
		number, numbered := get("__run_num__").(int64)
		if len(parts) < 4 || !numbered {
			return nil, false
		}
		milliseconds, _ := get("duration").(float64)
		states = append(states, stateResult{
			function: parts[0] + "." + parts[len(parts)-1],
			id:       value.Str(get("__id__")), name: value.Str(get("name")), comment: value.Str(get("comment")),
			result: get("result"), changes: get("changes"), number: number, milliseconds: milliseconds,
		})
	}
	slices.SortStableFunc(states, func(a, b stateResult) int { return cmp.Compare(a.number, b.number) })
	return states, len(states) > 0
}

func (p *page) states(id string, states []stateResult) {
	var failed, changed, pending int
	var milliseconds float64
	for _, s := range states {
		p.state(s)
		milliseconds += s.milliseconds
		switch {
		case s.result == nil:
			pending++
		case s.result != true:
			failed++
		case value.Truthy(s.changes):
			changed++
		}
	}
	succeeded := fmt.Sprint(len(states) - failed)
	if pending > 0 {
		succeeded += fmt.Sprintf(" (would change=%d)", pending)
	}
	if changed > 0 {
		succeeded += fmt.Sprintf(" (changed=%d)", changed)
	}
	fmt.Fprintf(&p.Builder, "\nSummary for %s\n%s\nSucceeded: %s\nFailed:    %d\n%s\n", id, rule, succeeded, failed, rule)
	fmt.Fprintf(&p.Builder, "Total states run: %d\nTotal run time:   %.3f ms\n", len(states), milliseconds)
}

func (p *page) state(s stateResult) {
	field := func(label, text string) { p.line(fmt.Sprintf("%12s: ", label), text) }
	p.line("", "----------")
	field("ID", s.id)
	field("Function", s.function)
	if s.name != s.id {
		field("Name", s.name)
	}
	field("Result", value.Str(s.result))
	field("Comment", s.comment)
	field("Duration", fmt.Sprintf("%.3f ms", s.milliseconds))
	field("Changes", "")
	if value.Truthy(s.changes) {
		p.nested(strings.Repeat(" ", 14), s.changes)
	}
}
