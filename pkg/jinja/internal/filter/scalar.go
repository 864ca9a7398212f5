package filter

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

var (
	yamlWords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
	// digitsAsText matches what starts with a digit yet is a string to any YAML reader: 10.0.0.1/8, 512Mi.
	digitsAsText = regexp.MustCompile(`^\d+((\.\d+){2,}(/\d+)?|[GKMTghkms][A-Za-z]*)$`)
	// numberOrDate matches whatever some YAML reader might take for one.
	numberOrDate = regexp.MustCompile(`(?i)^([-+.\d][-+.:_\d]*(e[-+_\d]+)?|[-+_]*0_*[box][-+\da-f_]*|\d{4}-\d+-\d+[t ].*|[-+]?\.(inf|nan))$`)
)

// needsEscape reports whether YAML would refuse r, drop it or take it for a line break.
func needsEscape(r rune) bool {
	return r < ' ' || 0x7f <= r && r <= 0x9f || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff
}

// doubleQuoted writes s on one line, in a form that is both JSON and YAML.
func doubleQuoted(s string) string { return escaped(s, needsEscape) }

func escaped(s string, escape func(rune) bool) string {
	if !utf8.ValidString(s) {
		py.Fail("a string that is not UTF-8 cannot be written as JSON or YAML")
	}
	out := append(make([]byte, 0, len(s)+2), '"')
	for _, r := range s {
		switch i := strings.IndexRune("\"\\\b\f\n\r\t", r); {
		case i >= 0:
			out = append(out, '\\', `"\bfnrt`[i])
		case escape(r) && utf16.RuneLen(r) == 1: // YAML refuses surrogate pairs.
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return string(append(out, '"'))
}

// quoted uses single quotes, unless they cannot hold s on one line.
func quoted(s string) string {
	if strings.ContainsFunc(s, needsEscape) || !utf8.ValidString(s) {
		return doubleQuoted(s)
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}

// isPlain reports whether s, unquoted, reads back as the same string in any place of a YAML document.
func isPlain(s string) bool {
	if s == "" || !only(s, " _./-=@+") || strings.HasSuffix(s, " ") {
		return false
	}
	if '0' <= s[0] && s[0] <= '9' {
		return digitsAsText.MatchString(s)
	}
	return only(s[:1], "/") && !slices.Contains(yamlWords, strings.ToLower(s))
}

// isPlainInBlock is isPlain for a key or value outside any brackets, where most punctuation is harmless.
func isPlainInBlock(s string) bool {
	switch {
	case isPlain(s):
		return true
	case s == "" || !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return r != ' ' && !unicode.IsPrint(r) }):
		return false
	case strings.ContainsAny(s[:1], " #,[]{}&*!|>'\"%@`?:") || strings.ContainsAny(s[len(s)-1:], " :"):
		return false
	case strings.Contains(s, ": ") || strings.Contains(s, " #") || strings.HasPrefix(s, "- "):
		return false
	case strings.IndexAny(s, "“„‘–—•") == 0: // Our own reader takes these for mistakes.
		return false
	case strings.HasPrefix(s, "---") || strings.HasPrefix(s, "...") || s == "~" || s == "=" || s == "<<":
		return false
	}
	return !slices.Contains(yamlWords, strings.ToLower(s)) && !numberOrDate.MatchString(s)
}

// literal writes null, a boolean or a finite number as both JSON and YAML read it.
func literal(c *py.Call, v Value) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case bool, int64:
		return strings.ToLower(value.Repr(v))
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			c.Fail("cannot write infinity or NaN")
		}
		text := value.Repr(v)
		if !strings.Contains(text, ".") { // YAML 1.1 reads 1e+20 as a string.
			text = strings.Replace(text, "e", ".0e", 1)
		}
		return text
	}
	c.Fail("cannot write %s", py.Kind(v))
	return ""
}

func yamlLiteral(c *py.Call, v Value) string {
	if f, ok := v.(float64); ok && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return strings.NewReplacer("inf", ".inf", "nan", ".nan").Replace(value.Repr(f))
	}
	return literal(c, v)
}

func yamlEncode(c *py.Call, v Value) Value {
	if is[string](v) {
		return onText(doubleQuoted)(c, v)
	}
	return yamlLiteral(c, v)
}
