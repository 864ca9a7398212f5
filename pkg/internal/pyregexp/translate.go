package pyregexp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// translator rewrites Python's syntax as the engine's, which is .NET's, where the two read the same text differently.
type translator struct {
	rest    string
	out     strings.Builder
	flags   Flags
	inClass bool
}

func translate(pattern string, flags Flags) (string, Flags, error) {
	if !utf8.ValidString(pattern) {
		return "", 0, errors.New("it is not UTF-8")
	}
	t := translator{rest: pattern, flags: flags}
	for t.rest != "" {
		var err error
		switch {
		case t.rest[0] == '\\':
			err = t.escape()
		case t.inClass:
			err = t.classMember()
		default:
			t.element()
		}
		if err != nil {
			return "", 0, err
		}
	}
	return t.out.String(), t.flags, nil
}

// put writes text in place of the next n bytes.
func (t *translator) put(n int, text string) {
	t.rest = t.rest[n:]
	t.out.WriteString(text)
}

// swap writes text in place of prefix, if that comes next.
func (t *translator) swap(prefix, text string) bool {
	if !strings.HasPrefix(t.rest, prefix) {
		return false
	}
	t.put(len(prefix), text)
	return true
}

func (t *translator) element() {
	switch {
	case t.swap("[^]", `[^\]`), t.swap("[]", `[\]`), t.swap("[", "["):
		t.inClass = true
	case t.swap("(?P<", "(?<"), t.globalFlags(), t.namedReference(), t.openRepeat():
	case strings.HasPrefix(t.rest, "(?#") && strings.Contains(t.rest, ")"):
		_, t.rest, _ = strings.Cut(t.rest, ")")
	case t.rest[0] == '#' && t.flags&Verbose != 0:
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	default:
		t.put(1, t.rest[:1])
	}
}

// globalFlags reads "(?im)", which holds for the whole pattern.
func (t *translator) globalFlags() bool {
	letters, ok := strings.CutPrefix(t.rest, "(?")
	after := strings.TrimLeft(letters, "aimsux")
	if !ok || after == letters || !strings.HasPrefix(after, ")") {
		return false
	}
	for _, letter := range letters[:len(letters)-len(after)] {
		t.flags |= flagNames[strings.ToUpper(string(letter))]
	}
	t.rest = after[1:]
	return true
}

func (t *translator) namedReference() bool {
	after, ok := strings.CutPrefix(t.rest, "(?P=")
	if !ok {
		return false
	}
	name, _, closed := strings.Cut(after, ")")
	return closed && t.swap("(?P="+name+")", `\k<`+name+">")
}

// openRepeat reads "{,3}".
func (t *translator) openRepeat() bool {
	after, ok := strings.CutPrefix(t.rest, "{,")
	return ok && strings.HasPrefix(strings.TrimLeft(after, "0123456789"), "}") && t.swap("{,", "{0,")
}

func (t *translator) classMember() error {
	switch {
	case isPOSIXClass(t.rest):
		return errors.New(`Python has no classes such as [:space:]; write \s, \d, \w or a range`) //nolint:staticcheck // a name
	case t.swap("[", `\[`):
	case t.swap("]", "]"):
		t.inClass = false
	default:
		t.put(1, t.rest[:1])
	}
	return nil
}

// isPOSIXClass finds what Python would take, with a warning, for a set of letters.
func isPOSIXClass(text string) bool {
	name, ok := strings.CutPrefix(text, "[:")
	after := strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz")
	return ok && len(name)-len(after) >= len("word") && strings.HasPrefix(after, ":]")
}

func (t *translator) escape() error {
	next, size := utf8.DecodeRuneInString(t.rest[1:])
	switch {
	case size == 0:
		return errors.New("it ends in a backslash")
	case next == 'Z' && !t.inClass:
		t.put(2, `\z`)
	case next == 'U':
		digits := t.rest[2:min(10, len(t.rest))]
		code, err := strconv.ParseUint(digits, 16, 21)
		if err != nil || len(digits) < 8 {
			return errors.New(`\U takes the 8 hexadecimal digits of a character`)
		}
		t.put(10, fmt.Sprintf(`\x{%x}`, code))
	case strings.ContainsRune("0123456789AbBdDsSwWafnrtvxu", next):
		t.put(2, t.rest[:2])
	case isLetter(next):
		return fmt.Errorf(`\%c is not an escape; write \\ for a backslash`, next)
	default:
		t.put(1+size, fmt.Sprintf(`\x{%x}`, next))
	}
	return nil
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
