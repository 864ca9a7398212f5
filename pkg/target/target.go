// Package target decides which minions an expression selects, with Salt's
// matchers: globs, lists, regular expressions, grains, pillar, addresses, and
// compounds of those.
package target

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

const (
	maxLength     = 1 << 20 // room for a list of a large fleet's ids
	maxTermLength = 4096    // any term but a list
	maxTerms      = 1024
	maxDepth      = 32
)

// Subject is a minion as targeting sees it. Grains and Pillar may be nil.
type Subject struct {
	ID             string
	Grains, Pillar *value.Dict
	// guess, if set, is the answer to every test of the pillar.
	guess *bool
}

type predicate func(Subject) bool

// Matcher is a parsed target. It is safe for concurrent use.
type Matcher struct {
	matches    predicate
	usesPillar bool
	listed     []string
	grains     []string
	// negated is set while the parser is under an odd number of "not".
	negated bool
}

// Parse reads expr as the given kind of target: compound (also ""), glob, list,
// pcre, grain, grain_pcre, pillar, pillar_pcre or ipcidr.
func Parse(expr, kind string) (*Matcher, error) {
	m := &Matcher{}
	var err error
	switch expr = strings.TrimSpace(expr); {
	case expr == "":
		return nil, errors.New("the target is empty")
	case len(expr) > maxLength:
		return nil, fmt.Errorf("the target is longer than %d bytes", maxLength)
	case kind == "" || kind == "compound":
		m.matches, err = parseCompound(m, expr)
	default:
		m.matches, err = m.term(kind, expr, ":")
	}
	if err != nil {
		return nil, fmt.Errorf("invalid target: %w", err)
	}
	return m, nil
}

// Match reports whether the target selects s. It does not if Decide fails.
func (m *Matcher) Match(s Subject) bool {
	matches, _ := m.Decide(s)
	return matches
}

// Decide is Match with an error for a regular expression that backtracks past its time limit.
func (m *Matcher) Decide(s Subject) (matches bool, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case undecided:
			err = failure.error
		default:
			panic(failure)
		}
	}()
	return m.matches(s), nil
}

// MatchWithoutPillar is Match for a subject whose pillar is unknown. It is sure if no pillar could change the answer.
func (m *Matcher) MatchWithoutPillar(s Subject) (matches, sure bool) {
	best, worst := s, s
	best.guess, worst.guess = new(true), new(false)
	matches = m.Match(worst)
	return matches, matches == m.Match(best)
}

// negate turns the guess round too, so that the best case stays the best.
func negate(inner predicate) predicate {
	return func(s Subject) bool {
		if s.guess != nil {
			s.guess = new(!*s.guess)
		}
		return !inner(s)
	}
}

// Listed gives the ids that the target's lists ask for; not those that they leave out.
func (m *Matcher) Listed() []string { return m.listed }

// Grains gives the top-level grains that Match reads.
func (m *Matcher) Grains() []string { return m.grains }

// UsesPillar reports whether Match needs Subject.Pillar.
func (m *Matcher) UsesPillar() bool { return m.usesPillar }

func (m *Matcher) term(kind, expr, delimiter string) (predicate, error) {
	if kind != "list" && len(expr) > maxTermLength {
		return nil, fmt.Errorf("a term is longer than %d bytes", maxTermLength)
	}
	switch kind {
	case "glob":
		return idGlob(expr), nil
	case "list":
		return m.idList(expr), nil
	case "pcre":
		return idRegexp(expr)
	case "ipcidr":
		m.grains = append(m.grains, "ipv4", "ipv6")
		return address(expr)
	case "grain", "grain_pcre":
		top, _, _ := strings.Cut(expr, delimiter)
		m.grains = append(m.grains, top)
		test, err := parseDataTest(expr, delimiter, kind == "grain_pcre")
		return func(s Subject) bool { return test.matches(s.Grains) }, err
	case "pillar", "pillar_pcre":
		m.usesPillar = true
		test, err := parseDataTest(expr, delimiter, kind == "pillar_pcre")
		return func(s Subject) bool {
			if s.guess != nil {
				return *s.guess
			}
			return test.matches(s.Pillar)
		}, err
	}
	kinds := []string{"compound", "glob", "list", "pcre", "grain", "grain_pcre", "pillar", "pillar_pcre", "ipcidr"}
	return nil, fmt.Errorf("the kind %q is not supported%s", kind, schema.Hint(kind, kinds))
}
