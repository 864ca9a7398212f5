package ini

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hakube/hakube/pkg/value"
)

// document is an INI file that is edited in place: lines that no edit touches stay as they are.
type document struct {
	separator string
	// sections starts with the one that has no header. A name may occur twice.
	sections []*section
}

type section struct {
	name string
	// header is the line with the name.
	header  string
	entries []entry
}

// entry is an option with the lines that continue it, or else one line that is no option.
type entry struct {
	text string
	// key is "" for a line that is no option.
	key, value string
	// lead is text up to the value.
	lead string
}

func parse(text, separator string) *document {
	current := new(section)
	d := &document{separator: separator, sections: []*section{current}}
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		if len(bare) > 2 && bare[0] == '[' && strings.HasSuffix(bare, "]") {
			current = &section{name: bare[1 : len(bare)-1], header: line}
			d.sections = append(d.sections, current)
		} else if last := len(current.entries) - 1; last >= 0 && current.entries[last].continuesWith(line) {
			current.entries[last].text += line
			current.entries[last].value += "\n" + strings.TrimRightFunc(line, unicode.IsSpace)
		} else {
			current.entries = append(current.entries, d.entry(line))
		}
	}
	return d
}

func (d *document) entry(line string) entry {
	indent := indentOf(line)
	key, rest, found := strings.Cut(strings.TrimRight(line[len(indent):], "\r\n"), d.separator)
	if strings.TrimSpace(d.separator) == "" {
		// Any white space parts a key from its value, as in sshd_config.
		if at := strings.IndexAny(line[len(indent):], " \t"); at > 0 {
			key, rest, found = line[len(indent):][:at], strings.TrimRight(line[len(indent)+at:], "\r\n"), true
		}
	}
	if key = strings.TrimSpace(key); !found || key == "" || isComment(line) {
		return entry{text: line}
	}
	lead := strings.TrimSuffix(strings.TrimRight(line, "\r\n"), strings.TrimLeft(rest, " \t"))
	return entry{text: line, key: key, value: strings.TrimSpace(rest), lead: lead}
}

func (e entry) continuesWith(line string) bool {
	return e.key != "" && len(indentOf(line)) > len(indentOf(e.text)) && strings.TrimSpace(line) != "" && !isComment(line)
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func isComment(line string) bool {
	bare := strings.TrimSpace(line)
	return strings.HasPrefix(bare, "#") || strings.HasPrefix(bare, ";")
}

func (d *document) String() string {
	var b strings.Builder
	put := func(text string) {
		if text != "" && b.Len() > 0 && !strings.HasSuffix(b.String(), "\n") {
			b.WriteByte('\n')
		}
		b.WriteString(text)
	}
	for _, s := range d.sections {
		put(s.header)
		for _, e := range s.entries {
			put(e.text)
		}
	}
	return b.String()
}

func (d *document) named(name string) []*section {
	return slices.DeleteFunc(slices.Clone(d.sections), func(s *section) bool { return s.name != name })
}

// options returns those of a section; of two with one key, the later counts.
func (d *document) options(name string) *value.Dict {
	options := value.NewDict()
	for _, s := range d.named(name) {
		for _, e := range s.entries {
			if e.key != "" {
				options.Set(e.key, e.value)
			}
		}
	}
	return options
}
