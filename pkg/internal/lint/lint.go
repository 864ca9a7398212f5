// Package lint finds what would keep a tree of states or pillar from running, and runs nothing.
//
// It looks twice. First it reads the syntax of each file, in all of its branches
// and macros. Then it renders each SLS file for some sample machines, which shows
// what templates compute. What neither look decides becomes a note.
package lint

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"

	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

// Input is what to check, and against what.
type Input struct {
	// FileRoots and PillarRoots are folders; of several, the first that has a file wins.
	FileRoots, PillarRoots []string
	// Builtin lies beneath the file roots.
	Builtin fs.FS
	// Functions are those that a minion has.
	Functions     []schema.Signature
	States, Steps Vocabulary
	// Samples are the machines for which files are rendered; at least one.
	Samples []Sample
}

// Vocabulary is the states of a minion, or the steps of an orchestration.
type Vocabulary struct {
	Signatures []schema.Signature
	// Check gives schema.Problems whose keys start with the state's id.
	Check func(*sls.State) error
}

// Sample is a machine that need not exist.
type Sample struct {
	// Name tells it from the others in messages.
	Name, ID string
	Grains   *value.Dict
}

// Severity tells a Finding that is surely wrong from one that may be.
type Severity string

// An Error keeps a file from running. A Note is advice, or what could not be decided.
const (
	Error Severity = "error"
	Note  Severity = "note"
)

// Finding is one thing to tell. It quotes no secret of the pillar.
type Finding struct {
	File string `json:"file"`
	// Line is 0 for a file as a whole.
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

// Report is all that was found, in order of file and line.
type Report struct {
	// Files counts those that were read.
	Files    int       `json:"files"`
	Findings []Finding `json:"findings"`
}

// Run checks the roots. An error means that they cannot be read.
func Run(in Input) (Report, error) {
	pillars, err := newChecker(&in, in.PillarRoots, true)
	if err != nil {
		return Report{}, err
	}
	states, err := newChecker(&in, in.FileRoots, false)
	if err != nil {
		return Report{}, err
	}
	pillars.readAll()
	states.readAll()
	var rendered []*value.Dict
	for i, sample := range in.Samples {
		rendered = append(rendered, pillars.renderPillar(sample, states.defaults()))
		states.renderStates(sample, rendered[i])
	}
	report := Report{Findings: []Finding{}}
	for _, c := range []*checker{pillars, states} {
		c.readQueued()
		c.checkUses()
		report.Files, report.Findings = report.Files+len(c.read), append(report.Findings, c.findings()...)
	}
	secrets := pillar.NewRedactor(rendered...)
	for i, f := range report.Findings {
		report.Findings[i].Message = secrets.Text(f.Message)
	}
	slices.SortFunc(report.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Message, b.Message))
	})
	report.Findings = slices.Compact(report.Findings)
	return report, nil
}

// signatures are by name.
type signatures map[string]schema.Signature

func byName(list []schema.Signature) signatures {
	named := signatures{}
	for _, signature := range list {
		named[signature.Name] = signature
	}
	return named
}

func (s signatures) has(name string) bool { return s[name].Name != "" }

func (s signatures) hint(name string) string { return schema.Hint(name, slices.Sorted(maps.Keys(s))) }
