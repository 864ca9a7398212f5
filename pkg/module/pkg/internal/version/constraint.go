package version

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/glob"
)

// Constraint is what a version must be. The zero value admits any.
type Constraint struct {
	text  string
	terms []term
}

type term struct{ operator, version string }

var termSyntax = regexp.MustCompile(`^(==?|!=|<=?|>=?|)\s*([\w*][\w+.:~^*?-]*)$`)

// Parse reads a version, a pattern such as 1.2*, or comparisons such as ">=1.2, <2". "" admits any version.
func Parse(text string) (Constraint, error) {
	c := Constraint{text: strings.TrimSpace(text)}
	if c.text == "" {
		return c, nil
	}
	for item := range strings.SplitSeq(c.text, ",") {
		found := termSyntax.FindStringSubmatch(strings.TrimSpace(item))
		if found == nil {
			return c, errors.New(`must be a version, a pattern such as 1.2*, or comparisons such as ">=1.2, <2"`)
		}
		t := term{found[1], found[2]}
		if strings.Trim(t.operator, "=") == "" {
			t.operator = "="
		}
		if t.isPattern() && t.isOrdering() {
			return c, errors.New("cannot have a wildcard after < or >")
		}
		c.terms = append(c.terms, t)
	}
	return c, nil
}

func (t term) isPattern() bool  { return strings.ContainsAny(t.version, "*?") }
func (t term) isOrdering() bool { return strings.ContainsAny(t.operator, "<>") }

// String gives the text that was parsed.
func (c Constraint) String() string { return c.text }

// Any tells whether nothing is asked.
func (c Constraint) Any() bool { return len(c.terms) == 0 }

// OrNewer makes a lone version or pattern admit all that is newer, too.
func (c Constraint) OrNewer() Constraint {
	if len(c.terms) == 1 && c.terms[0].operator == "=" {
		c.terms = []term{{"=+", c.terms[0].version}}
	}
	return c
}

// Rule says how versions are compared.
type Rule struct {
	Scheme Scheme
	// IgnoreEpoch, if nil, ignores the epoch only in tests for equality with a version that names none.
	IgnoreEpoch *bool
}

// Admits tells whether a version meets every term of c.
func (r Rule) Admits(c Constraint, version string) bool {
	return !slices.ContainsFunc(c.terms, func(t term) bool { return !r.meets(t, version) })
}

// Newest gives the newest of the versions that c admits, or "".
func (r Rule) Newest(c Constraint, versions []string) (newest string) {
	for _, v := range versions {
		if r.Admits(c, v) && (newest == "" || r.Scheme.Compare(v, newest) > 0) {
			newest = v
		}
	}
	return newest
}

func (r Rule) meets(t term, version string) bool {
	ignoreEpoch := !t.isOrdering() && WithoutEpoch(t.version) == t.version
	if r.IgnoreEpoch != nil {
		ignoreEpoch = *r.IgnoreEpoch
	}
	if ignoreEpoch {
		t.version, version = WithoutEpoch(t.version), WithoutEpoch(version)
	}
	order := r.Scheme.Compare(version, glob.Prefix(t.version))
	equal := order == 0
	if t.isPattern() {
		equal = glob.Match(strings.TrimPrefix(t.version, "0:"), version)
	}
	switch t.operator {
	case "=":
		return equal
	case "!=":
		return !equal
	case "=+", ">=":
		return equal || order > 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	}
	return order < 0
}
