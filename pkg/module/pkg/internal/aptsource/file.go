package aptsource

import (
	"slices"
	"strings"
)

// File is a list of sources. What is not edited stays byte for byte.
type File struct {
	deb822 bool
	blocks []*block
}

// block is a line or a stanza. An edited stanza is written as one stanza for each of its entries.
type block struct {
	text    string
	entries []*Entry
	edited  bool
}

// Parse reads a file in the style that its name tells.
func Parse(name, text string) *File {
	f := &File{deb822: strings.HasSuffix(name, ".sources")}
	var stanza strings.Builder
	flush := func() {
		if stanza.Len() > 0 {
			f.blocks = append(f.blocks, &block{text: stanza.String(), entries: parseStanza(stanza.String())})
			stanza.Reset()
		}
	}
	for line := range strings.Lines(text) {
		if f.deb822 && strings.TrimRight(line, "\r\n") != "" {
			stanza.WriteString(line)
			continue
		}
		flush()
		b := &block{text: line}
		if e, err := ParseLine(line); err == nil {
			b.entries = []*Entry{&e}
		}
		f.blocks = append(f.blocks, b)
	}
	flush()
	return f
}

// Entries lists the entries in order. They are changed only through Replace.
func (f *File) Entries() (all []*Entry) {
	for _, b := range f.blocks {
		all = append(all, b.entries...)
	}
	return all
}

// Replace puts another entry, or with nil none, in the place of one of the file's.
func (f *File) Replace(old, with *Entry) {
	for _, b := range f.blocks {
		if i := slices.Index(b.entries, old); i >= 0 && with == nil {
			b.entries, b.edited = slices.Delete(b.entries, i, i+1), true
		} else if i >= 0 {
			b.entries[i], b.edited = with, true
		}
	}
}

// Append adds an entry at the end.
func (f *File) Append(e *Entry) {
	text := f.String()
	if text != "" && !strings.HasSuffix(text, "\n") {
		f.blocks = append(f.blocks, &block{text: "\n"})
	}
	if f.deb822 && text != "" && !strings.HasSuffix(text, "\n\n") {
		f.blocks = append(f.blocks, &block{text: "\n"})
	}
	f.blocks = append(f.blocks, &block{entries: []*Entry{e}, edited: true})
}

// String gives the file's text.
func (f *File) String() string {
	var text strings.Builder
	for _, b := range f.blocks {
		if !b.edited {
			text.WriteString(b.text)
			continue
		}
		for i, e := range b.entries {
			switch {
			case !f.deb822:
				text.WriteString(e.Line() + "\n")
			case i > 0:
				text.WriteString("\n" + e.stanza())
			default:
				text.WriteString(e.stanza())
			}
		}
	}
	return text.String()
}
