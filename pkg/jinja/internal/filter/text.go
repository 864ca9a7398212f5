package filter

import (
	"fmt"
	"os/exec"
	"path"
	"strings"
	"unicode"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

func format(c *py.Call, v Value) Value {
	if len(c.Keywords) > 0 && len(c.Args) == 0 {
		return c.Percent(c.Str(v), c.Update(value.NewDict()))
	}
	return c.Percent(c.Str(v), py.NewTuple(c.Rest()...))
}

func replace(c *py.Call, v Value) Value {
	return c.Replace(c.Str(v), c.Str(c.Arg("old")), c.Str(c.Arg("new")), c.IntOr("count", -1))
}

func indent(c *py.Call, v Value) Value {
	width := c.ArgOr("width", int64(4))
	margin, ok := width.(string)
	if !ok {
		margin = c.Repeat(" ", c.AsInt("width", width))
	}
	first, blank := c.Flag("first", false), c.Flag("blank", false)
	first = c.Flag("indentfirst", first)
	b := c.Builder()
	for i, line := range c.Lines(c.Str(v)+"\n", false) {
		if i > 0 {
			b.Add("\n")
		}
		if i == 0 && first || i > 0 && (blank || line != "") {
			b.Add(margin)
		}
		b.Add(line)
	}
	return b.String()
}

func title(s string) string {
	return py.TitleWords(s, func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune("-({[<", r) })
}

func containsWhitespace(c *py.Call, v Value) Value {
	return strings.ContainsFunc(c.Str(v), unicode.IsSpace)
}

func snakeCase(s string) string {
	var out strings.Builder
	runes := []rune(s)
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && (unicode.IsLower(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}

func camelCase(c *py.Call, v Value) Value {
	b, upper := c.Builder(), c.Flag("uppercamel", false)
	for word := range strings.SplitSeq(c.Str(v), "_") {
		if upper {
			word = py.Capitalize(word)
		}
		b.Add(word)
		upper = true
	}
	return b.String()
}

func pathJoin(c *py.Call, v Value) Value {
	b := c.Builder()
	b.Add(c.Str(v))
	for _, part := range c.Rest() {
		if b.String() != "" {
			b.Add("/")
		}
		b.Add(c.Str(part))
	}
	return path.Clean(b.String())
}

// which gives the path of a program on the machine that renders, or None.
func which(c *py.Call, v Value) Value {
	c.Step(500)
	if found, err := exec.LookPath(c.Str(v)); err == nil {
		return found
	}
	return nil
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// only reports whether s has nothing but ASCII letters, digits and the given marks.
func only(s, marks string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(marks, r) })
}

func shellQuote(s string) string {
	if s != "" && only(s, "_@%+=:,./-") {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'"'"'`) + "'"
}

func urlEncode(c *py.Call, v Value) Value {
	b := c.Builder()
	if !isContainer(v) {
		b.Add(percentEncode(c.Str(v), "_.-~/"))
		return b.String()
	}
	if d, ok := v.(*value.Dict); ok {
		v = value.NewList(c.Pairs(d)...)
	}
	query := func(v Value) string { return strings.ReplaceAll(percentEncode(c.Str(v), "_.-~ "), " ", "+") }
	separator := ""
	for _, item := range c.Items(v) {
		pair := c.Items(item)
		if len(pair) != 2 {
			c.Fail("needs a string, a dict or a list of pairs")
		}
		b.Add(separator, query(pair[0]), "=", query(pair[1]))
		separator = "&"
	}
	return b.String()
}

func percentEncode(s, keep string) string {
	var out []byte
	for _, octet := range []byte(s) {
		if isAlphanumeric(rune(octet)) || strings.IndexByte(keep, octet) >= 0 {
			out = append(out, octet)
		} else {
			out = fmt.Appendf(out, "%%%02X", octet)
		}
	}
	return string(out)
}
