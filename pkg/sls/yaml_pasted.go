package sls

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const noBreakSpace = "this line has a no-break space where YAML needs a plain one"

// hasNoBreakSpace finds one that stands where YAML's syntax needs a space.
func hasNoBreakSpace(text string) bool {
	return strings.HasPrefix(strings.TrimPrefix(text, "-"), "\u00a0") || strings.Contains(text, ":\u00a0") || strings.Contains(text, "\u00a0#")
}

// pastingMistake tells what is wrong with an unquoted scalar that a web page or a word processor has made of YAML's
// own syntax. YAML would take it all for text. The result is empty if nothing is wrong.
func pastingMistake(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text)
	switch {
	case hasNoBreakSpace(text):
		return noBreakSpace
	case first == '\ufeff':
		return "this line starts with a byte order mark, as when two files are joined; remove it"
	case isInvisible(first) || isInvisible(last):
		return "a key or value here starts or ends with a no-break, wide or zero-width space; remove it, or quote the text"
	case strings.ContainsRune("“„‘", first) && strings.ContainsRune("”“’", last) && len(text) > size:
		return `this line has curly quotes, which YAML takes for text; use straight ones: " or '`
	case strings.ContainsRune("–—•", first) && strings.HasPrefix(text[size:], " "):
		return `this line has a long dash or a bullet where a list needs "-"; replace it, or quote the text`
	}
	return ""
}

func isInvisible(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.Is(unicode.Zs, r) || r == '\u200b' || r == '\u2060' || r == '\ufeff')
}
