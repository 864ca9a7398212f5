// Package pyregexp matches regular expressions as Python's re module does, look-around and back-references included.
// The engine backtracks, so every call has a time limit. Errors quote neither the pattern nor the text.
package pyregexp

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
)

const (
	// TimeLimit is how long one search may take. A call that finds many matches starts no search after it.
	TimeLimit  = 2 * time.Second
	maxPattern = 32 << 10
	maxGroups  = 100
	maxStack   = 8 << 20 // entries of the backtracking stack
)

// ErrTooSlow is the error of a match that was given up.
var ErrTooSlow = fmt.Errorf("the regular expression backtracks too much (the limit is %s); avoid nested repeats such as (a+)+", TimeLimit)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	engine *regexp2.Regexp
	groups int
}

// Match holds the start and end, in bytes, of the whole match and then of each group; -1 for a group that took no part.
type Match []int

// Group returns group i of text, 0 being the whole match, and whether it took part.
func (m Match) Group(text string, i int) (string, bool) {
	if m[2*i] < 0 {
		return "", false
	}
	return text[m[2*i]:m[2*i+1]], true
}

// Compile reads a pattern in Python's syntax.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("the regular expression is longer than %d KiB", maxPattern>>10)
	}
	translated, flags, err := translate(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression: %w", err)
	}
	engine, err := regexp2.Compile(translated, flags.options(),
		regexp2.OptionMaintainCaptureOrder(), regexp2.OptionMaxBacktrackingStackSize(maxStack))
	if err != nil {
		return nil, fmt.Errorf("bad regular expression: %s", reason(err))
	}
	engine.MatchTimeout = TimeLimit
	re := &Regexp{engine, len(engine.GetGroupNumbers()) - 1}
	if re.groups > maxGroups {
		return nil, fmt.Errorf("the regular expression has more than %d groups", maxGroups)
	}
	return re, nil
}

// reason gives the kind of a syntax error; the whole error would quote the pattern.
func reason(err error) string {
	cause, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return "it cannot be compiled"
	}
	return regexp.MustCompile(`%[a-z]`).ReplaceAllString(string(cause.Code), "_")
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.groups }

// Search returns the first match in text, or nil.
func (re *Regexp) Search(text string) (first Match, err error) {
	err = re.Each(text, func(m Match) bool {
		first = m
		return false
	})
	return first, err
}

// Contains reports whether the pattern matches anywhere in text.
func (re *Regexp) Contains(text string) (bool, error) {
	found, err := re.engine.MatchString(text)
	if err != nil {
		return false, ErrTooSlow
	}
	return found, nil
}

// Each gives visit the matches in text, in order, until it returns false.
func (re *Regexp) Each(text string, visit func(Match) bool) error {
	deadline := time.Now().Add(TimeLimit)
	found, err := re.engine.FindStringMatch(text)
	for ; found != nil && err == nil; found, err = re.engine.FindNextMatch(found) {
		if !visit(re.offsets(found)) {
			return nil
		}
		if time.Now().After(deadline) {
			return ErrTooSlow
		}
	}
	if err != nil { // The engine's own error quotes the text.
		return ErrTooSlow
	}
	return nil
}

func (re *Regexp) offsets(found *regexp2.Match) Match {
	m := make(Match, 0, 2*(re.groups+1))
	for _, group := range found.Groups() {
		if len(group.Captures) == 0 {
			m = append(m, -1, -1)
			continue
		}
		start, length := group.ByteRange()
		m = append(m, start, start+length)
	}
	return m
}
