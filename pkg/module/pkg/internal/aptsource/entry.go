// Package aptsource reads and edits apt's sources, in one-line and in deb822 style.
package aptsource

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Entry is one suite of one archive.
type Entry struct {
	Type, URI, Suite string
	Components       []string
	// Options are spelt as in a line: "arch" may be "amd64,arm64".
	Options  map[string]string
	Disabled bool
	Comment  string
	// Title is written, but never read or compared.
	Title string

	// unread holds the fields of a stanza that mean nothing to apt.
	unread string
}

var (
	lineSyntax   = regexp.MustCompile(`^(#[#\s]*)?(deb|deb-src)\s+(?:\[([^\]#]*)\]\s*)?([a-z][\w+.-]*:[^\s#]+)\s+([^\s#]+)([^#]*)(?:#(.*))?$`)
	optionSyntax = regexp.MustCompile(`^([a-zA-Z][\w-]*[+-]?)=(\S+)$`)

	errSyntax = errors.New("want one line such as: deb [signed-by=/etc/apt/keyrings/x.gpg] https://host/path SUITE COMPONENT")
)

// ParseLine reads an entry in one-line style. One that is commented out is disabled.
func ParseLine(line string) (Entry, error) {
	line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	found := lineSyntax.FindStringSubmatch(line)
	if found == nil || strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && !unicode.IsPrint(r) }) {
		return Entry{}, errSyntax
	}
	e := Entry{
		Type: found[2], URI: found[4], Suite: found[5], Components: strings.Fields(found[6]),
		Options: map[string]string{}, Disabled: found[1] != "", Comment: strings.TrimSpace(found[7]),
	}
	for word := range strings.FieldsSeq(found[3]) {
		option := optionSyntax.FindStringSubmatch(word)
		if option == nil {
			return Entry{}, errSyntax
		}
		e.Options[strings.ToLower(option[1])] = option[2]
	}
	return e, nil
}

// Check refuses an entry over which apt would refuse all its sources.
func (e Entry) Check() error {
	if read, err := ParseLine(e.Line()); err != nil || !read.Equal(e) {
		return errSyntax
	}
	if read := parseStanza(e.stanza()); len(read) != 1 || !read[0].Equal(e) {
		return errors.New("an option in the brackets is none of apt's")
	}
	if flat := strings.HasSuffix(e.Suite, "/"); flat == (len(e.Components) > 0) {
		return errors.New("the suite needs a component, such as main; one that ends in / takes none")
	}
	return nil
}

// Line writes the entry in one-line style.
func (e Entry) Line() string {
	var words, options []string
	if e.Disabled {
		words = append(words, "#")
	}
	words = append(words, e.Type)
	for _, key := range slices.Sorted(maps.Keys(e.Options)) {
		if strings.Contains(e.Options[key], "\n") {
			options = append(options, key+"=...")
		} else {
			options = append(options, key+"="+e.Options[key])
		}
	}
	if len(options) > 0 {
		words = append(words, "["+strings.Join(options, " ")+"]")
	}
	words = append(append(words, e.URI, e.Suite), e.Components...)
	if comment := cmp.Or(e.Comment, e.Title); comment != "" {
		words = append(words, "#", strings.ReplaceAll(comment, "\n", " "))
	}
	return strings.Join(words, " ")
}

var credentials = regexp.MustCompile(`//[^/]*@`)

// Archive is the URI without a password or a final slash.
func (e Entry) Archive() string {
	return strings.TrimRight(credentials.ReplaceAllString(e.URI, "//"), "/")
}

// Overlaps tells whether both entries supply some of the same packages.
func (e Entry) Overlaps(other Entry) bool {
	shared := slices.ContainsFunc(e.Components, func(c string) bool { return slices.Contains(other.Components, c) })
	return e.Type == other.Type && e.Archive() == other.Archive() && e.Suite == other.Suite && (shared || len(e.Components) == 0)
}

// Equal tells whether both entries mean the same to apt.
func (e Entry) Equal(other Entry) bool {
	return e.Overlaps(other) && e.Disabled == other.Disabled && strings.TrimRight(e.URI, "/") == strings.TrimRight(other.URI, "/") &&
		sameSet(e.Components, other.Components) &&
		maps.EqualFunc(e.Options, other.Options, func(a, b string) bool { return sameSet(items(a), items(b)) })
}

func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Compact(slices.Sorted(slices.Values(b))))
}
