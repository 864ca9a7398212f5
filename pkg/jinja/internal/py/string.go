package py

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hakube/hakube/pkg/value"
)

type stringMethod = func(*Call, string) Value

var stringMethods = map[string]stringMethod{
	"capitalize": mapped(Capitalize),
	"casefold":   mapped(strings.ToLower),
	"center":     justified('^'),
	"count": func(c *Call, s string) Value {
		part := c.Text("sub")
		s, _ = window(c, s)
		return int64(strings.Count(s, part))
	},
	"decode":       Recode,
	"encode":       Recode,
	"endswith":     hasAffix(strings.HasSuffix),
	"expandtabs":   expandTabs,
	"find":         finder(strings.Index, false),
	"index":        finder(strings.Index, true),
	"isalnum":      all(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
	"isalpha":      all(unicode.IsLetter),
	"isascii":      func(_ *Call, s string) Value { return isASCII(s) },
	"isdecimal":    all(unicode.IsDigit),
	"isdigit":      all(unicode.IsDigit),
	"isidentifier": isIdentifier,
	"islower":      func(_ *Call, s string) Value { return IsLower(s) },
	"isnumeric":    all(unicode.IsNumber),
	"isprintable":  func(_ *Call, s string) Value { return strings.TrimLeftFunc(s, unicode.IsPrint) == "" },
	"isspace":      all(unicode.IsSpace),
	"istitle":      func(_ *Call, s string) Value { return s == title(s) && s != strings.ToLower(s) },
	"isupper":      func(_ *Call, s string) Value { return IsUpper(s) },
	"join":         join,
	"ljust":        justified('<'),
	"lower":        mapped(strings.ToLower),
	"lstrip":       stripper(strings.TrimLeftFunc),
	"partition":    partition,
	"removeprefix": func(c *Call, s string) Value { return strings.TrimPrefix(s, c.Text("prefix")) },
	"removesuffix": func(c *Call, s string) Value { return strings.TrimSuffix(s, c.Text("suffix")) },
	"replace": func(c *Call, s string) Value {
		return c.Replace(s, c.Text("old"), c.Text("new"), c.IntOr("count", -1))
	},
	"rfind":      finder(strings.LastIndex, false),
	"rindex":     finder(strings.LastIndex, true),
	"rjust":      justified('>'),
	"rpartition": rpartition,
	"rsplit":     rsplit,
	"rstrip":     stripper(strings.TrimRightFunc),
	"split":      split,
	"splitlines": func(c *Call, s string) Value { return value.Strings(c.Lines(s, c.Flag("keepends", false))) },
	"startswith": hasAffix(strings.HasPrefix),
	"strip":      Strip,
	"swapcase":   mapped(func(s string) string { return strings.Map(swapCase, s) }),
	"title":      mapped(title),
	"upper":      mapped(strings.ToUpper),
	"zfill": func(c *Call, s string) Value {
		sign := ""
		if strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+") {
			sign, s = s[:1], s[1:]
		}
		return c.pad(sign, s, spec{width: c.Int("width"), fill: "0", align: '='})
	},
}

func mapped(change func(string) string) stringMethod {
	return func(_ *Call, s string) Value { return change(s) }
}

func all(is func(rune) bool) stringMethod {
	return func(_ *Call, s string) Value { return s != "" && strings.TrimLeftFunc(s, is) == "" }
}

// Recode serves encode and decode. There is no bytes type, so both leave UTF-8 as it is.
func Recode(c *Call, s string) Value {
	if name := strings.ToLower(c.TextOr("encoding", "utf-8")); name != "utf-8" && name != "utf8" && (name != "ascii" || !isASCII(s)) {
		c.Fail("only UTF-8 is supported")
	}
	return s
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}

func isIdentifier(_ *Call, s string) Value {
	first, _ := utf8.DecodeRuneInString(s)
	inName := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	return inName(first) && !unicode.IsDigit(first) && strings.TrimLeftFunc(s, inName) == ""
}

// IsLower reports whether s has letters, all in lower case.
func IsLower(s string) bool { return s == strings.ToLower(s) && s != strings.ToUpper(s) }

// IsUpper reports whether s has letters, all in upper case.
func IsUpper(s string) bool { return s == strings.ToUpper(s) && s != strings.ToLower(s) }

// Capitalize puts the first character in upper case and the rest in lower.
func Capitalize(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:size]) + strings.ToLower(s[size:])
}

func title(s string) string {
	return TitleWords(s, func(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) })
}

// TitleWords capitalises each run of characters for which inWord holds.
func TitleWords(s string, inWord func(rune) bool) string {
	inside := false
	return strings.Map(func(r rune) rune {
		continues := inside
		if inside = inWord(r); continues {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, s)
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

// Strip is the string method strip.
var Strip = stripper(strings.TrimFunc)

func stripper(trim func(string, func(rune) bool) string) stringMethod {
	return func(c *Call, s string) Value {
		v := c.ArgOr("chars", nil)
		if v == nil {
			return trim(s, unicode.IsSpace)
		}
		chars := c.AsText("chars", v)
		return trim(s, func(r rune) bool {
			c.Scan(chars)
			return strings.ContainsRune(chars, r)
		})
	}
}

func justified(align rune) stringMethod {
	return func(c *Call, s string) Value {
		width, fill := c.Int("width"), c.TextOr("fillchar", " ")
		if utf8.RuneCountInString(fill) != 1 {
			c.Fail("fillchar must be one character")
		}
		if align == '^' {
			return c.Center(s, width, fill)
		}
		return c.pad("", s, spec{width: width, fill: fill, align: align})
	}
}

// Center is Python's str.center, which puts an odd character left if width is odd.
func (rt *Runtime) Center(s string, width int, fill string) string {
	margin := max(width-utf8.RuneCountInString(s), 0)
	left := margin/2 + margin&width&1
	return rt.Repeat(fill, left) + s + rt.Repeat(fill, margin-left)
}

// Replace is Python's str.replace.
func (rt *Runtime) Replace(s, old, replacement string, count int) string {
	found := strings.Count(s, old)
	if count >= 0 {
		found = min(found, count)
	}
	rt.Step(found / 4)
	rt.Reserve(len(s) + found*(len(replacement)-len(old)))
	return strings.Replace(s, old, replacement, found)
}

func join(c *Call, separator string) Value {
	b := c.Builder()
	for i, item := range c.Items(c.Arg("items")) {
		if i > 0 {
			b.Add(separator)
		}
		b.Add(c.AsText("every item", item))
	}
	return b.String()
}

// window takes the optional start and end of a search. It returns that part of s and where it begins.
func window(c *Call, s string) (string, int) {
	start, end := c.ArgOr("start", nil), c.ArgOr("end", nil)
	if start == nil && end == nil {
		return s, 0
	}
	runes := c.Runes(s)
	return string(slice(runes, start, end, nil)), len(runes) - len(slice(runes, start, nil, nil))
}

func finder(search func(s, part string) int, required bool) stringMethod {
	return func(c *Call, s string) Value {
		part := c.Text("sub")
		s, offset := window(c, s)
		if i := search(s, part); i >= 0 {
			return int64(offset + utf8.RuneCountInString(s[:i]))
		}
		if required {
			c.Fail("the string has no such part")
		}
		return int64(-1)
	}
}

func hasAffix(has func(s, affix string) bool) stringMethod {
	return func(c *Call, s string) Value {
		affixes := []Value{c.Arg("affix")}
		if tuple, ok := affixes[0].(*Tuple); ok {
			affixes = c.Items(tuple)
		}
		s, _ = window(c, s)
		for _, affix := range affixes {
			if has(s, c.AsText("the argument", affix)) {
				return true
			}
		}
		return false
	}
}
