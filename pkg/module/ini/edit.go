package ini

import (
	"slices"
	"strings"
)

func (d *document) addSection(name string) {
	if len(d.named(name)) > 0 {
		return
	}
	header := "[" + name + "]\n"
	if text := d.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		header = "\n" + header
	}
	d.sections = append(d.sections, &section{name: name, header: header})
}

func (d *document) removeSection(name string) {
	d.sections = slices.DeleteFunc(d.sections, func(s *section) bool { return s.name == name })
}

func (d *document) remove(name, key string) {
	for _, s := range d.named(name) {
		s.entries = slices.DeleteFunc(s.entries, func(e entry) bool { return e.key == key })
	}
}

// set changes an option where it stands. A new one takes the place of its commented-out form, or else comes last.
func (d *document) set(name, key, text string) {
	d.addSection(name)
	sections, found := d.named(name), false
	for _, s := range sections {
		kept := s.entries[:0]
		for _, e := range s.entries {
			switch {
			case e.key != key:
			case e.value == text:
				found = true
			case found:
				continue
			case e.value == "":
				e, found = d.option(indentOf(e.text), key, text), true
			default:
				e.text, e.value, found = e.lead+text+"\n", text, true
			}
			kept = append(kept, e)
		}
		s.entries = kept
	}
	if !found {
		d.insert(sections[0], key, text)
	}
}

func (d *document) insert(s *section, key, text string) {
	indent, end := "", 0
	for i, e := range s.entries {
		if e.key != "" && !slices.ContainsFunc(s.entries[:i], func(e entry) bool { return e.key != "" }) {
			indent = indentOf(e.text)
		}
		if strings.TrimSpace(e.text) != "" {
			end = i + 1
		}
	}
	at := slices.IndexFunc(s.entries, func(e entry) bool {
		return strings.HasPrefix(e.text, "#") && d.entry(strings.TrimLeft(e.text, "#")).key == key
	})
	if at >= 0 {
		s.entries[at] = d.option(indent, key, text)
	} else {
		s.entries = slices.Insert(s.entries, end, d.option(indent, key, text))
	}
}

func (d *document) option(indent, key, text string) entry {
	lead := indent + key + d.separator
	if strings.TrimSpace(d.separator) != "" {
		lead = indent + key + " " + d.separator + " "
	}
	return entry{text: lead + text + "\n", key: key, value: text, lead: lead}
}
