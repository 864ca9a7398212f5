package target

import (
	"regexp"
	"strings"

	"github.com/hakube/hakube/pkg/internal/glob"
	"github.com/hakube/hakube/pkg/internal/pyregexp"
)

func idGlob(pattern string) predicate {
	return func(s Subject) bool { return glob.Match(pattern, s.ID) }
}

func (m *Matcher) idList(list string) predicate {
	ids := map[string]bool{}
	for id := range strings.SplitSeq(list, ",") {
		id = strings.TrimSpace(id)
		if ids[id] = true; id != "" && !m.negated {
			m.listed = append(m.listed, id)
		}
	}
	return func(s Subject) bool { return ids[s.ID] }
}

func idRegexp(expr string) (predicate, error) {
	matches, err := compileRegexp(expr)
	return func(s Subject) bool { return matches(s.ID) }, err
}

// undecided is the panic of a match that was given up. Decide recovers it.
type undecided struct{ error }

// compileRegexp anchors expr at the start only, as Python's re.match does. Grains are the minions' own text, so RE2,
// whose time is linear, takes every pattern that it can.
func compileRegexp(expr string) (func(string) bool, error) {
	if linear, err := regexp.Compile(expr); err == nil {
		return func(text string) bool {
			found := linear.FindStringIndex(text)
			return found != nil && found[0] == 0
		}, nil
	}
	backtracking, err := pyregexp.Compile(expr, 0)
	return func(text string) bool {
		found, err := backtracking.Search(text)
		if err != nil {
			panic(undecided{err})
		}
		return found != nil && found[0] == 0
	}, err
}
