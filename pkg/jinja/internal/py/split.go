package py

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hakube/hakube/pkg/value"
)

func separator(c *Call, v Value) string {
	text := c.AsText("sep", v)
	if text == "" {
		c.Fail("the separator is empty")
	}
	return text
}

func split(c *Call, s string) Value {
	sep, limit := c.ArgOr("sep", nil), c.IntOr("maxsplit", -1)
	return value.Strings(splitText(c, s, sep, limit))
}

// rsplit splits the mirror image.
func rsplit(c *Call, s string) Value {
	sep, limit := c.ArgOr("sep", nil), c.IntOr("maxsplit", -1)
	if sep != nil {
		sep = c.Reverse(separator(c, sep))
	}
	parts := splitText(c, c.Reverse(s), sep, limit)
	slices.Reverse(parts)
	for i, part := range parts {
		parts[i] = c.Reverse(part)
	}
	return value.Strings(parts)
}

// Reverse returns the characters of s in reverse.
func (rt *Runtime) Reverse(s string) string {
	runes := rt.Runes(s)
	slices.Reverse(runes)
	return string(runes)
}

func splitText(c *Call, s string, sep Value, limit int) []string {
	if limit < 0 {
		limit = len(s)
	}
	if sep != nil {
		text := separator(c, sep)
		limit = min(limit, strings.Count(s, text))
		c.Step(2 * limit)
		return strings.SplitN(s, text, limit+1)
	}
	var parts []string
	for {
		if s = strings.TrimLeftFunc(s, unicode.IsSpace); s == "" {
			return parts
		}
		end := strings.IndexFunc(s, unicode.IsSpace)
		if end < 0 || len(parts) == limit {
			return append(parts, s)
		}
		c.Step(2)
		parts, s = append(parts, s[:end]), s[end:]
	}
}

func partition(c *Call, s string) Value {
	sep := separator(c, c.Arg("sep"))
	if before, after, found := strings.Cut(s, sep); found {
		return NewTuple(before, sep, after)
	}
	return NewTuple(s, "", "")
}

func rpartition(c *Call, s string) Value {
	sep := separator(c, c.Arg("sep"))
	if i := strings.LastIndex(s, sep); i >= 0 {
		return NewTuple(s[:i], sep, s[i+len(sep):])
	}
	return NewTuple("", "", s)
}

// Lines is Python's str.splitlines. It knows every line break that YAML does.
func (rt *Runtime) Lines(s string, keepEnds bool) []string {
	var lines []string
	for s != "" {
		rt.Step(2)
		end := strings.IndexAny(s, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if end < 0 {
			return append(lines, s)
		}
		_, size := utf8.DecodeRuneInString(s[end:])
		if strings.HasPrefix(s[end:], "\r\n") {
			size = 2
		}
		next := end + size
		if keepEnds {
			end = next
		}
		lines, s = append(lines, s[:end]), s[next:]
	}
	return lines
}

func expandTabs(c *Call, s string) Value {
	size, b, column := c.IntOr("tabsize", 8), c.Builder(), 0
	for _, r := range c.Runes(s) {
		switch {
		case r == '\n' || r == '\r':
			b.Add(string(r))
			column = 0
		case r != '\t':
			b.Add(string(r))
			column++
		case size > 0:
			b.Add(c.Repeat(" ", size-column%size))
			column = 0
		}
	}
	return b.String()
}
