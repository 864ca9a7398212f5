package filter

import (
	"slices"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/internal/glob"
	"github.com/hakube/hakube/pkg/internal/pyregexp"
	"github.com/hakube/hakube/pkg/jinja/internal/py"
)

// maxMatchTime bounds all the matching of one render, which steps cannot measure.
const maxMatchTime = 2 * pyregexp.TimeLimit

// flagged takes the flags of a call, and compiles pattern with them.
func flagged(c *py.Call, pattern string) *pyregexp.Regexp {
	if c.Flag("ignorecase", false) {
		pattern = "(?i)" + pattern
	}
	if c.Flag("multiline", false) {
		pattern = "(?m)" + pattern
	}
	re, err := compile(c, pattern)
	if err != nil {
		c.Fail("%w", err)
	}
	return re
}

func compile(c *py.Call, pattern string) (re *pyregexp.Regexp, err error) {
	if re = c.Patterns[pattern]; re != nil {
		return re, nil
	}
	c.Step(500 + 50*len(pattern))
	if re, err = pyregexp.Compile(pattern, 0); err != nil {
		return nil, err
	}
	if c.Patterns == nil {
		c.Patterns = map[string]*pyregexp.Regexp{}
	}
	c.Patterns[pattern] = re
	return re, nil
}

// timed charges the render for one pass of a pattern over text.
func timed(c *py.Call, text string, match func() error) {
	c.Step(10 + len(text)/8)
	start := time.Now()
	if err := match(); err != nil {
		c.Fail("%w", err)
	}
	if c.MatchTime += time.Since(start); c.MatchTime > maxMatchTime {
		c.Fail("the template's regular expressions take more than %s in all", maxMatchTime)
	}
}

func search(c *py.Call, re *pyregexp.Regexp, text string) (match pyregexp.Match) {
	timed(c, text, func() (err error) {
		match, err = re.Search(text)
		return err
	})
	return match
}

// regexGroups gives the groups of the first match, or the whole match if there are none.
func regexGroups(atStart bool) filter {
	return func(c *py.Call, v Value) Value {
		text, re := c.Str(v), flagged(c, c.Text("rgx"))
		match := search(c, re, text)
		if match == nil || atStart && match[0] != 0 {
			return nil
		}
		groups := py.NewTuple()
		for i := min(1, re.Groups()); i <= re.Groups(); i++ {
			if group, tookPart := match.Group(text, i); tookPart {
				groups.Items = append(groups.Items, group)
			} else {
				groups.Items = append(groups.Items, nil)
			}
		}
		return groups
	}
}

func regexReplace(c *py.Call, v Value) Value {
	text, pattern, template := c.Str(v), c.Text("rgx"), c.Text("val")
	replacement, err := flagged(c, pattern).Replacement(template)
	if err != nil {
		c.Fail("%w", err)
	}
	var count int
	timed(c, text, func() (err error) {
		text, count, err = replacement.Replace(text, 0)
		return err
	})
	c.Step(10*count + len(template)/8)
	c.Reserve(len(text))
	return text
}

func regexEscape(s string) string {
	var out strings.Builder
	for _, r := range s {
		if strings.ContainsRune("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// allowedByLists takes each entry of the lists both as a glob and as a regular expression.
func allowedByLists(c *py.Call, v Value) Value {
	text, allowed, denied := c.Str(v), c.ArgOr("whitelist", nil), c.ArgOr("blacklist", nil)
	listed := func(patterns Value) bool {
		return py.Truthy(patterns) && slices.ContainsFunc(c.Items(sequence(c, patterns)), func(item Value) bool {
			pattern := c.Str(item)
			c.Step(len(pattern) * len(text) / 32)
			re, err := compile(c, `\A(?:`+pattern+`)\Z`)
			return glob.Match(pattern, text) || err == nil && search(c, re, text) != nil
		})
	}
	return !listed(denied) && (!py.Truthy(allowed) || listed(allowed))
}
