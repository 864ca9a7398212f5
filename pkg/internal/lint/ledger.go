package lint

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// place is a line of a file of the tree.
type place struct {
	file string
	line int
}

func placeOf(at value.Origin) place { return place{at.File, at.Line} }

type remark struct {
	place
	message string
}

// ledger gathers what the two looks find, and then decides what stands.
type ledger struct {
	// errors and notes come from the syntax. stops are where a render could not go on.
	errors, notes, stops map[remark]bool
	// undecided is what only a render can tell, and rendered the lines that one has.
	undecided map[remark]bool
	rendered  map[place]bool
	// doubted are the lines at which the YAML of a sketch fails, perhaps only for being a sketch.
	doubted map[place]bool
	// seen is what renders found, and for which samples.
	seen map[remark]*sighting
}

type sighting struct {
	samples []string
	// certainty is the highest that it was seen with.
	certainty certainty
}

// certainty tells when what a render finds is an error. Otherwise the fault may lie with the samples.
type certainty int

const (
	never certainty = iota
	ifEverySample
	always
)

func newLedger() ledger {
	return ledger{
		errors: map[remark]bool{}, notes: map[remark]bool{}, stops: map[remark]bool{},
		undecided: map[remark]bool{}, rendered: map[place]bool{}, doubted: map[place]bool{}, seen: map[remark]*sighting{},
	}
}

func (l *ledger) fail(at place, format string, args ...any) {
	l.errors[remark{at, fmt.Sprintf(format, args...)}] = true
}

func (l *ledger) note(at place, format string, args ...any) {
	l.notes[remark{at, fmt.Sprintf(format, args...)}] = true
}

// computed notes that a template computes what, unless a render comes by.
func (l *ledger) computed(at place, what string) {
	l.undecided[remark{at, "not checked, since a template computes it: " + what}] = true
}

func (l *ledger) sight(r remark, sample string, sure certainty) {
	s := l.seen[r]
	if s == nil {
		s = new(sighting)
		l.seen[r] = s
	}
	if s.certainty = max(s.certainty, sure); !slices.Contains(s.samples, sample) {
		s.samples = append(s.samples, sample)
	}
}

var placePattern = regexp.MustCompile(`^([^:\s][^:]*?\.\w+)(?::(\d+))?: (.*)$`)

// remarksOf reads an error that has "file:line: message" on each line. A line that names no file is at fallback.
func remarksOf(err error, fallback place) (remarks []remark) {
	if err == nil {
		return nil
	}
	for text := range strings.SplitSeq(err.Error(), "\n") {
		r := remark{fallback, text}
		if found := placePattern.FindStringSubmatch(text); found != nil && (found[2] != "" || found[1] == fallback.file) {
			r.file, r.message = found[1], found[3]
			r.line, _ = strconv.Atoi(found[2])
		}
		remarks = append(remarks, r)
	}
	return remarks
}

// settle gives the findings. An error in the syntax of a line explains whatever else was seen there.
func (l *ledger) settle(samples int) (findings []Finding) {
	explained := map[place]bool{}
	add := func(r remark, severity Severity) {
		findings = append(findings, Finding{r.file, r.line, severity, r.message})
	}
	for r := range l.errors {
		explained[r.place] = true
		add(r, Error)
	}
	seenAt := map[place]bool{}
	for r, s := range l.seen {
		seenAt[r.place] = true
		severity, whose := Note, ""
		if s.certainty == always || s.certainty == ifEverySample && len(s.samples) == samples {
			severity = Error
		}
		if len(s.samples) < samples {
			whose = " (as rendered for " + strings.Join(s.samples, " and ") + ")"
		} else if severity == Note {
			whose = " (as rendered with sample grains and this pillar)"
		}
		if r.message += whose; !explained[r.place] {
			add(r, severity)
		}
	}
	open := maps.Clone(l.notes)
	for r := range l.stops {
		if !explained[r.place] {
			open[r] = true
		}
	}
	for r := range l.undecided {
		if !l.rendered[r.place] && !explained[r.place] && !seenAt[r.place] {
			open[r] = true
		}
	}
	for _, r := range grouped(open) {
		add(r, Note)
	}
	return findings
}

// grouped makes one of the remarks of a file that say the same.
func grouped(remarks map[remark]bool) (groups []remark) {
	lines := map[remark][]int{}
	for r := range remarks {
		key := remark{place{file: r.file}, r.message}
		lines[key] = append(lines[key], r.line)
	}
	for r, all := range lines {
		slices.Sort(all)
		if r.line = all[0]; len(all) > 1 {
			r.message += " (also at line " + strings.ReplaceAll(strings.Trim(fmt.Sprint(all[1:]), "[]"), " ", ", ") + ")"
		}
		groups = append(groups, r)
	}
	return groups
}
