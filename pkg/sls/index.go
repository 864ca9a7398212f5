package sls

import (
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/glob"
)

// index finds the states that a selector means without scanning them all.
type index struct {
	chunks          []*chunk
	files           map[string]*loadedFile
	byLabel, bySLS  postings // a label is an id or a name
	alreadyAnswered map[selector]match
}

type match struct {
	states   []*State
	known    bool // something matched, if only what is excluded or empty
	emptySLS bool
	included bool // the SLS has no states of its own, so these are of what it includes
}

func newIndex(chunks []*chunk, files map[string]*loadedFile) *index {
	x := &index{chunks: chunks, files: files, alreadyAnswered: map[selector]match{}}
	x.byLabel.positions, x.bySLS.positions = map[string][]int{}, map[string][]int{}
	for i, c := range chunks {
		x.byLabel.add(c.ID, i)
		x.byLabel.add(c.Name, i)
		x.bySLS.add(c.SLS, i)
	}
	return x
}

func (x *index) find(s selector) match {
	found, answered := x.alreadyAnswered[s]
	if answered {
		return found
	}
	var positions []int
	if s.scope == "sls" {
		name := strings.ReplaceAll(s.pattern, "/", ".")
		positions = x.bySLS.find(name)
		if file := x.files[name]; file != nil && len(positions) == 0 {
			positions = x.within(file, map[*loadedFile]bool{})
			found.known, found.included, found.emptySLS = true, true, len(positions) == 0
		}
	} else {
		positions = x.byLabel.find(s.pattern)
	}
	slices.Sort(positions)
	anyModule := s.scope == "" || s.scope == "id" || s.scope == "sls"
	for _, i := range slices.Compact(positions) {
		if c := x.chunks[i]; anyModule || c.Module == s.scope {
			found.known = true
			if !c.excluded {
				found.states = append(found.states, c.State)
			}
		}
	}
	x.alreadyAnswered[s] = found
	return found
}

// within returns a file's states, or if it has none, those of what it includes.
func (x *index) within(file *loadedFile, seen map[*loadedFile]bool) []int {
	positions := slices.Clone(x.bySLS.positions[file.SLS])
	if len(positions) > 0 || seen[file] {
		return positions
	}
	seen[file] = true
	for _, included := range file.includes {
		positions = append(positions, x.within(included, seen)...)
	}
	return positions
}

// postings maps text to the positions of the states that have it.
type postings struct {
	positions map[string][]int
	sorted    []string // made for the first glob
}

func (p *postings) add(text string, position int) {
	p.positions[text] = append(p.positions[text], position)
}

// find takes pattern both as it is and as a glob, of which it tries only the
// texts that share its literal start. The result is the caller's own.
func (p *postings) find(pattern string) []int {
	found, prefix := slices.Clone(p.positions[pattern]), glob.Prefix(pattern)
	if prefix == pattern {
		return found
	}
	if p.sorted == nil {
		p.sorted = slices.Sorted(maps.Keys(p.positions))
	}
	first, _ := slices.BinarySearch(p.sorted, prefix)
	for _, text := range p.sorted[first:] {
		if !strings.HasPrefix(text, prefix) {
			break
		}
		if glob.Match(pattern, text) {
			found = append(found, p.positions[text]...)
		}
	}
	return found
}
