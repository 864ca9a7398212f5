package filter

import (
	"strings"
	"unicode"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
)

func wordCount(c *py.Call, v Value) Value {
	count := int64(0)
	for range strings.FieldsFuncSeq(c.Str(v), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		count++
	}
	return count
}

func truncate(c *py.Call, v Value) Value {
	runes := c.Runes(c.Str(v))
	limit, cutWords, ending, leeway := c.IntOr("length", 255), c.Flag("killwords", false), c.TextOr("end", "..."), c.IntOr("leeway", 5)
	if limit < c.Len(ending) || leeway < 0 {
		c.Fail("length is too short for the ending, or leeway is negative")
	}
	if len(runes) <= limit+leeway {
		return string(runes)
	}
	kept := string(runes[:limit-c.Len(ending)])
	if space := strings.LastIndex(kept, " "); space >= 0 && !cutWords {
		kept = kept[:space]
	}
	return kept + ending
}
