package lint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

// yamlText is a file, or a sketch of one.
type yamlText struct {
	text   string
	source func(line int) (file string, sourceLine int)
	gaps   []jinja.Gap
}

func plainText(file, text string) yamlText {
	return yamlText{text: text, source: func(line int) (string, int) { return file, line }}
}

func sketched(s *jinja.Sketch) yamlText { return yamlText{s.Text, s.Source, s.Gaps} }

// fault is an error of YAML. It is sure unless something computed may be its cause.
type fault struct {
	remark
	sure bool
}

// parse gives the data. If that fails it parses each entry of the top level by
// itself, so that one error hides neither the others nor the sound entries.
func (y yamlText) parse() (documents []value.Value, faults []fault) {
	lines := strings.SplitAfter(y.text, "\n")
	data, whole := y.parseLines(lines, 0, len(lines))
	if whole == nil {
		return []value.Value{data}, nil
	}
	starts := entryStarts(lines)
	for i, start := range starts[:len(starts)-1] {
		data, found := y.parseLines(lines, start, starts[i+1])
		documents = append(documents, data)
		// Its anchor may lie in another entry.
		faults = append(faults, slices.DeleteFunc(found, func(f fault) bool { return strings.Contains(f.message, "no earlier anchor") })...)
	}
	if len(faults) == 0 {
		faults = whole
	}
	return documents, faults
}

// entryStarts gives the lines that start a key of the top level, and then the end.
func entryStarts(lines []string) []int {
	starts, outermost := []int{0}, -1
	for i, line := range lines {
		content := strings.TrimLeft(line, " ")
		if strings.TrimSpace(content) == "" || strings.ContainsAny(content[:1], "#-]}\t") {
			continue
		}
		if indent := len(line) - len(content); outermost < 0 {
			outermost = indent
		} else if indent <= outermost && strings.Contains(content, ":") {
			starts = append(starts, i)
		}
	}
	return append(starts, len(lines))
}

func (y yamlText) parseLines(lines []string, from, to int) (value.Value, []fault) {
	locate := func(line int) (at value.Origin) {
		at.File, at.Line = y.source(from + line)
		return at
	}
	data, err := sls.ParseLocated(strings.Join(lines[from:to], ""), locate)
	var faults []fault
	for _, r := range remarksOf(err, placeOf(locate(1))) {
		f, previous := fault{r, true}, 0
		for i := from; i < to; i++ {
			_, line := y.source(i + 1)
			if line == r.line {
				_, before := y.source(previous + 1)
				f.sure = f.sure && (isStray(r) || (!isComputed(lines[i]) || plainEntry.MatchString(lines[i])) && !endsComputed.MatchString(lines[previous])) &&
					!slices.ContainsFunc(y.gaps, func(gap jinja.Gap) bool { return before <= gap.Line && gap.Line <= line })
			}
			if strings.TrimSpace(lines[i]) != "" {
				previous = i
			}
		}
		faults = append(faults, f)
	}
	return data, faults
}

// isStray tells of a character that is wrong whatever is computed beside it.
func isStray(r remark) bool {
	return strings.Contains(r.message, "with a tab") || strings.Contains(r.message, "no-break space")
}

var (
	unknown = regexp.MustCompile(jinja.Unknown + `\d+x`)
	// plainEntry is a line whose shape does not depend on what is computed in it.
	plainEntry   = regexp.MustCompile(`^\s*(- )?[a-z_]+: [\w/][^:#]*(#.*)?\s*$`)
	endsComputed = regexp.MustCompile(unknown.String() + `\s*$`)
)

func isComputed(text string) bool { return strings.Contains(text, jinja.Unknown) }

// patternOf gives text with a "*" for each part that is computed.
func patternOf(text string) string { return unknown.ReplaceAllString(text, "*") }

// entry is an item of a list, or a key of a mapping with its value.
type entry struct {
	key   string
	value value.Value
	at    value.Origin
}

// entriesOf gives the entries of a mapping, the items of a list, or a scalar at as the one item.
func entriesOf(v value.Value, at value.Origin) (entries []entry) {
	add := func(key string, item value.Value, own value.Origin) {
		if own.File == "" {
			own = at
		}
		entries = append(entries, entry{key, item, own})
	}
	switch v := v.(type) {
	case nil:
	case *value.Dict:
		for key, item := range v.All() {
			add(v.KeyText(key), item, v.Origin(key))
		}
	case *value.List:
		for i := range v.Len() {
			add("", v.Items[i], v.Origin(i))
		}
	default:
		add("", v, at)
	}
	return entries
}

// eachEntry visits the entries of v at every depth.
func eachEntry(v value.Value, at value.Origin, visit func(entry)) {
	switch v.(type) {
	case *value.Dict, *value.List:
		for _, e := range entriesOf(v, at) {
			visit(e)
			eachEntry(e.value, e.at, visit)
		}
	}
}
