package filter

import (
	"html"
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
)

var htmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&#34;", "'", "&#39;")

func stripTags(s string) string {
	return html.UnescapeString(strings.Join(strings.Fields(without(without(s, "<!--", "-->"), "<", ">")), " "))
}

// without removes each stretch from opening to closing.
func without(s, opening, closing string) string {
	var out strings.Builder
	for {
		before, inside, _ := strings.Cut(s, opening)
		_, after, closed := strings.Cut(inside, closing)
		if !closed {
			return out.String() + s
		}
		out.WriteString(before)
		s = after
	}
}

func xmlAttributes(c *py.Call, v Value) Value {
	b, space := c.Builder(), ""
	if c.Flag("autospace", true) {
		space = " "
	}
	for key, item := range dict(c, v).All() {
		if c.Step(2); item != nil && !py.IsUndefined(item) {
			b.Add(space, htmlEscaper.Replace(c.Str(key)), `="`, htmlEscaper.Replace(c.Str(item)), `"`)
			space = " "
		}
	}
	return b.String()
}
