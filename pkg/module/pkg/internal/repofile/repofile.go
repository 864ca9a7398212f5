// Package repofile reads and edits the .repo files of dnf and zypper.
package repofile

import (
	"slices"
	"strings"
)

// File is a list of repositories. What is not edited stays byte for byte.
type File struct{ sections []*Section }

// Section is one repository, or with no name the lines before the first.
type Section struct {
	name  string
	items []item
}

// item is an option with its continuation lines, or with no key any other line.
type item struct{ key, text string }

// Parse reads a file.
func Parse(text string) *File {
	f := &File{[]*Section{{}}}
	for line := range strings.Lines(text) {
		s, bare := f.sections[len(f.sections)-1], strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		key, _, isOption := strings.Cut(bare, "=")
		header, _, closed := strings.Cut(bare, "]")
		switch last := len(s.items) - 1; {
		case bare == "" || bare[0] == '#' || bare[0] == ';':
			s.items = append(s.items, item{text: line})
		case bare[0] == '[' && closed:
			f.sections = append(f.sections, &Section{strings.TrimSpace(header[1:]), []item{{text: line}}})
		case (line[0] == ' ' || line[0] == '\t') && last >= 0 && s.items[last].key != "":
			s.items[last].text += line
		case isOption:
			s.items = append(s.items, item{strings.TrimSpace(key), line})
		default:
			s.items = append(s.items, item{text: line})
		}
	}
	return f
}

// Find gives the repository of that name, or nil.
func (f *File) Find(name string) *Section {
	if i := slices.IndexFunc(f.sections, func(s *Section) bool { return s.name == name }); i >= 0 {
		return f.sections[i]
	}
	return nil
}

// Add appends an empty repository.
func (f *File) Add(name string) *Section {
	if text := f.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		last := f.sections[len(f.sections)-1]
		last.insert(len(last.items), item{text: "\n"})
	}
	s := &Section{name, []item{{text: "[" + name + "]\n"}}}
	f.sections = append(f.sections, s)
	return s
}

// Remove drops a repository, and tells whether any other is left.
func (f *File) Remove(name string) (others bool) {
	f.sections = slices.DeleteFunc(f.sections, func(s *Section) bool { return s.name == name })
	return len(f.sections) > 1
}

// KeepOnly drops every other repository, and tells whether there was one.
func (f *File) KeepOnly(name string) bool {
	before := len(f.sections)
	f.sections = slices.DeleteFunc(f.sections, func(s *Section) bool { return s.name != name && s.name != "" })
	return len(f.sections) < before
}

// String gives the file's text.
func (f *File) String() string {
	var b strings.Builder
	for _, s := range f.sections {
		for _, it := range s.items {
			b.WriteString(it.text)
		}
	}
	return b.String()
}

// Get gives an option's last value, with runs of white space as one space.
func (s *Section) Get(key string) (text string) {
	for _, it := range s.items {
		if it.key == key {
			_, text, _ = strings.Cut(it.text, "=")
		}
	}
	return strings.Join(strings.Fields(text), " ")
}

// Set gives an option a value, or with "" removes it. Further lines of the value are indented.
func (s *Section) Set(key, text string) {
	has := func(it item) bool { return it.key == key }
	at := slices.IndexFunc(s.items, has)
	if at < 0 {
		at = s.end()
	}
	s.items = slices.DeleteFunc(s.items, has)
	if text != "" {
		s.insert(at, item{key, key + "=" + strings.ReplaceAll(text, "\n", "\n ") + "\n"})
	}
}

// Comment adds a line of comment, and reports false if the repository already has it.
func (s *Section) Comment(line string) bool {
	bare := func(text string) string { return strings.TrimSpace(strings.TrimLeft(text, "# \t")) }
	if slices.ContainsFunc(s.items, func(it item) bool { return strings.HasPrefix(it.text, "#") && bare(it.text) == bare(line) }) {
		return false
	}
	s.insert(s.end(), item{text: "# " + bare(line) + "\n"})
	return true
}

// end is the place after the last option and the comments that touch it.
func (s *Section) end() int {
	at := len(s.items)
	for at > 1 && s.items[at-1].key == "" {
		at--
	}
	for at < len(s.items) && strings.TrimSpace(s.items[at].text) != "" {
		at++
	}
	return at
}

func (s *Section) insert(at int, it item) {
	if at > 0 && !strings.HasSuffix(s.items[at-1].text, "\n") {
		s.items[at-1].text += "\n"
	}
	s.items = slices.Insert(s.items, at, it)
}
