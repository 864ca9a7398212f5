package pyregexp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxGrowth is how many bytes Replace may add to a text.
const maxGrowth = 16 << 20

var errUnknownGroup = errors.New("the replacement refers to a group that the pattern does not have")

// Replacement is a pattern with what is to stand in place of its matches.
type Replacement struct {
	re    *Regexp
	parts []part
}

// part is a text, or if that is empty, a group.
type part struct {
	text  string
	group int
}

// Replacement reads template as re.sub does: \1, \g<1> and \g<name> stand for groups, and \n for a newline.
func (re *Regexp) Replacement(template string) (*Replacement, error) {
	r := &Replacement{re: re}
	for template != "" {
		text, rest, escaped := strings.Cut(template, `\`)
		if text != "" {
			r.parts = append(r.parts, part{text: text})
		}
		if !escaped {
			break
		}
		next, size, err := re.escapedPart(rest)
		if err != nil {
			return nil, err
		}
		r.parts, template = append(r.parts, next), rest[size:]
	}
	return r, nil
}

// escapedPart reads what follows a backslash, and tells how many bytes it took.
func (re *Regexp) escapedPart(text string) (part, int, error) {
	if text == "" {
		return part{}, 0, errors.New(`the replacement ends in a backslash; write \\ for one`)
	}
	if i := strings.IndexByte(`abfnrtv\`, text[0]); i >= 0 {
		return part{text: "\a\b\f\n\r\t\v\\"[i : i+1]}, 1, nil
	}
	if after, ok := strings.CutPrefix(text, "g<"); ok && strings.Contains(after, ">") {
		name, _, _ := strings.Cut(after, ">")
		return re.groupPart(name, len("g<>")+len(name))
	}
	if octal := leading(text, "01234567", 3); len(octal) == 3 || strings.HasPrefix(octal, "0") {
		code, _ := strconv.ParseUint(octal, 8, 9)
		return part{text: string(rune(code))}, len(octal), nil
	}
	if digits := leading(text, "0123456789", 2); digits != "" {
		return re.groupPart(digits, len(digits))
	}
	if isLetter(rune(text[0])) {
		return part{}, 0, errors.New(`the replacement has an unknown escape; write \\ for a backslash`)
	}
	return part{text: `\`}, 0, nil
}

func leading(text, set string, most int) string {
	text = text[:min(most, len(text))]
	return text[:len(text)-len(strings.TrimLeft(text, set))]
}

func (re *Regexp) groupPart(name string, size int) (part, int, error) {
	group, err := strconv.Atoi(name)
	if err != nil {
		group = re.engine.GroupNumberFromName(name)
	}
	if group < 0 || group > re.groups {
		return part{}, 0, errUnknownGroup
	}
	return part{group: group}, size, nil
}

// Replace returns text with its first limit matches replaced, or all if limit is 0, and how many there were.
func (r *Replacement) Replace(text string, limit int) (result string, count int, err error) {
	var out strings.Builder
	done, tooLarge := 0, false
	err = r.re.Each(text, func(m Match) bool {
		out.WriteString(text[done:m[0]])
		done = m[1]
		count++
		for _, p := range r.parts {
			if p.text == "" {
				p.text, _ = m.Group(text, p.group)
			}
			if tooLarge = out.Len()+len(p.text) > len(text)+maxGrowth; tooLarge {
				return false
			}
			out.WriteString(p.text)
		}
		return count != limit
	})
	if tooLarge {
		err = fmt.Errorf("the replacements add more than %d MiB", maxGrowth>>20)
	}
	if err != nil {
		return "", 0, err
	}
	return out.String() + text[done:], count, nil
}
