package runview

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// maxNodes is how many minions a timeline has lanes for.
const maxNodes = 60

// The words for a status, as hakubev1 spells them.
const (
	wordRunning   = "running"
	wordSucceeded = "succeeded"
)

// Timeline is a run laid out in time. The terminal and the status page both draw it.
type Timeline struct {
	Seconds float64 `json:"seconds"`
	Pauses  []Pause `json:"pauses,omitempty"`
	// Nodes are the minions that have lanes, in order of id. Of too many, those that
	// failed, are at work or held the run up are kept, and MoreNodes counts the rest.
	Nodes     []string `json:"nodes"`
	MoreNodes int      `json:"more_nodes,omitempty"`
	Steps     []Row    `json:"steps"`
}

// Bar is something with a start and an end, in seconds of work since the run began.
type Bar struct {
	Status   string  `json:"status"`
	Start    float64 `json:"start"`
	End      float64 `json:"end"`
	Critical bool    `json:"critical,omitempty"`
}

// Row is a step. Its times mean nothing unless it has Started.
type Row struct {
	Bar
	ID      string `json:"id"`
	Started bool   `json:"started"`
	// Lanes are in the order in which they began.
	Lanes []Lane `json:"lanes,omitempty"`
}

// Lane is one minion's part in a step.
type Lane struct {
	Bar
	Minion string `json:"minion"`
	Spans  []Span `json:"spans"`
}

// Span is a stage, or in a step that has none a job.
type Span struct {
	Bar
	Name string `json:"name,omitempty"`
}

// Timeline lays the run out as it stands at now.
func (r Run) Timeline(now time.Time) Timeline {
	a := newAxis(r.Steps, now)
	t := Timeline{Seconds: a.length, Pauses: a.pauses, Steps: make([]Row, len(r.Steps))}
	for i, step := range r.Steps {
		row := Row{ID: step.GetId(), Bar: Bar{Status: step.GetStatus().Word()}}
		if step.GetStarted() != nil {
			row.Started, row.Bar, row.Lanes = true, a.bar(step, row.Status), lanesOf(step, a)
			if len(row.Lanes) > 0 { // a resumed step has kept its earlier work
				row.Start = min(row.Start, row.Lanes[0].Start)
			}
		}
		t.Steps[i] = row
	}
	for _, i := range CriticalPath(r.Steps, a.now) {
		t.Steps[i].Critical = true
		markCriticalLanes(t.Steps[i].Lanes)
	}
	t.chooseNodes()
	return t
}

// piece is a stage or a job.
type piece struct {
	minion, name, status string
	started, finished    *timestamppb.Timestamp
}

func (p piece) GetStarted() *timestamppb.Timestamp  { return p.started }
func (p piece) GetFinished() *timestamppb.Timestamp { return p.finished }

// piecesOf leaves out the jobs of a minion that has stages, since they lie within those.
func piecesOf(step *hakubev1.Step) (pieces []piece) {
	staged := map[string]bool{}
	for _, s := range step.GetStages() {
		staged[s.GetMinion()] = true
		pieces = append(pieces, piece{s.GetMinion(), s.GetName(), s.GetStatus().Word(), s.GetStarted(), cmp.Or(s.GetFinished(), step.GetFinished())})
	}
	for _, j := range step.GetJobs() {
		if !staged[j.GetMinion()] {
			pieces = append(pieces, piece{j.GetMinion(), j.GetPart(), j.GetOutcome().Word(), j.GetStarted(), cmp.Or(j.GetFinished(), step.GetFinished())})
		}
	}
	return slices.DeleteFunc(pieces, func(p piece) bool { return p.started == nil })
}

func lanesOf(step *hakubev1.Step, a *axis) (lanes []Lane) {
	pieces := piecesOf(step)
	slices.SortStableFunc(pieces, func(a, b piece) int { return startOf(a).Compare(startOf(b)) })
	places := map[string]int{}
	for _, p := range pieces {
		span := Span{a.bar(p, p.status), p.name}
		i, known := places[p.minion]
		if !known {
			i, places[p.minion] = len(lanes), len(lanes)
			lanes = append(lanes, Lane{Bar: span.Bar, Minion: p.minion})
		}
		lane := &lanes[i]
		lane.Spans, lane.End = append(lane.Spans, span), max(lane.End, span.End)
		if lane.Status == wordSucceeded || lane.Status == wordRunning { // putting a node back does not undo its failure
			lane.Status = span.Status
		}
	}
	return lanes
}

func (l Lane) interest() int {
	switch {
	case l.Status != wordSucceeded && l.Status != wordRunning:
		return 3
	case l.Status == wordRunning:
		return 2
	case l.Critical:
		return 1
	}
	return 0
}

func (t *Timeline) chooseNodes() {
	interest := map[string]int{}
	for _, row := range t.Steps {
		for _, lane := range row.Lanes {
			interest[lane.Minion] = max(interest[lane.Minion], lane.interest())
		}
	}
	ids := slices.SortedFunc(maps.Keys(interest), func(a, b string) int { return cmp.Or(interest[b]-interest[a], cmp.Compare(a, b)) })
	t.Nodes = append([]string{}, ids[:min(len(ids), maxNodes)]...)
	slices.Sort(t.Nodes)
	t.MoreNodes = len(ids) - len(t.Nodes)
	for i := range t.Steps {
		t.Steps[i].Lanes = slices.DeleteFunc(t.Steps[i].Lanes, func(l Lane) bool {
			_, kept := slices.BinarySearch(t.Nodes, l.Minion)
			return !kept
		})
	}
}
