package syntax

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"
)

var hexEscapeWidths = map[byte]int{'x': 2, 'u': 4, 'U': 8}

// unescape resolves Python's escapes. An unknown one keeps its backslash, as regular expressions expect.
func unescape(s string, line int) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		s = after[writeEscape(&out, after, line):]
	}
}

// writeEscape resolves the escape that s starts with and returns its length.
func writeEscape(out *strings.Builder, s string, line int) int {
	if i := strings.IndexByte(`abfnrtv\'"`, s[0]); i >= 0 {
		out.WriteByte("\a\b\f\n\r\t\v\\'\""[i])
		return 1
	}
	if width := hexEscapeWidths[s[0]]; width > 0 {
		code, err := strconv.ParseUint(s[1:min(1+width, len(s))], 16, 31)
		if err != nil || len(s) <= width || !utf8.ValidRune(rune(code)) {
			fail(line, `the string has a malformed \%c escape`, s[0])
		}
		out.WriteRune(rune(code))
		return 1 + width
	}
	if strings.HasPrefix(s, "N{") {
		fail(line, `\N{...} is not supported; write the character, or \uXXXX`)
	}
	n, code := 0, rune(0)
	for ; n < min(3, len(s)) && '0' <= s[n] && s[n] <= '7'; n++ {
		code = code*8 + rune(s[n]-'0')
	}
	switch {
	case n > 0:
		out.WriteRune(code)
	case s[0] == '\n':
		return 1
	default:
		out.WriteByte('\\')
	}
	return n
}

func numberValue(t token) any {
	text := strings.ToLower(strings.ReplaceAll(t.text, "_", ""))
	if !strings.HasPrefix(text, "0x") && strings.ContainsAny(text, ".e") {
		f, err := strconv.ParseFloat(text, 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			fail(t.line, "the number is malformed")
		}
		return f
	}
	if text[0] == '0' && strings.Trim(text, "0") != "" && !strings.ContainsAny(text, "xob") {
		fail(t.line, "a number cannot start with 0; quote it, or write octal with 0o")
	}
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil {
		fail(t.line, "the integer does not fit in 64 bits")
	}
	return n
}
