package cron

import (
	"regexp"
	"slices"
	"strings"
)

// Salt's markers, which let either program take over the other's crontabs.
const (
	managedMark    = "# Lines below here are managed by Salt, do not edit"
	identifierMark = "SALT_CRON_IDENTIFIER:"
	disabledMark   = "#DISABLED#"
)

// table is a crontab. The lines above the mark are the user's own.
type table struct {
	own     []string
	entries []entry
}

// entry is a job with the comments above it, a variable, or any other line.
type entry struct {
	text              string
	job               *job
	variable, setting string
}

type job struct {
	// schedule is five fields with single spaces between them, or a word such as @daily.
	schedule, command   string
	identifier, comment string
	disabled            bool
}

var (
	jobSyntax      = regexp.MustCompile(`^\s*(@\w+|[\d*~-]\S*(?:\s+\S+){4})\s+(\S.*)$`)
	variableSyntax = regexp.MustCompile(`^\s*([A-Za-z_]\w*)\s*=(.*)$`)
)

func parse(text string) *table {
	t := &table{}
	var managed bool
	var comments []string
	flush := func() {
		for _, line := range comments {
			t.entries = append(t.entries, entry{text: line})
		}
		comments = nil
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		active, disabled := strings.CutPrefix(line, disabledMark)
		switch found := jobSyntax.FindStringSubmatch(active); {
		case !managed && strings.TrimSpace(line) == managedMark:
			managed = true
		case !managed:
			t.own = append(t.own, line)
		case found != nil:
			j := &job{schedule: strings.Join(strings.Fields(found[1]), " "), command: strings.TrimSpace(found[2]), disabled: disabled}
			j.comment, j.identifier = readComments(comments)
			t.entries, comments = append(t.entries, entry{text: strings.Join(append(comments, line), "\n"), job: j}), nil
		case strings.HasPrefix(line, "#"):
			comments = append(comments, line)
		default:
			flush()
			e := entry{text: line}
			if found := variableSyntax.FindStringSubmatch(line); found != nil {
				e.variable, e.setting = found[1], strings.TrimSpace(found[2])
			}
			t.entries = append(t.entries, e)
		}
	}
	flush()
	return t
}

func readComments(lines []string) (comment, identifier string) {
	var texts []string
	for _, line := range lines {
		text, id, marked := strings.Cut(line, identifierMark)
		if marked {
			identifier = strings.TrimSpace(id)
		}
		texts = append(texts, strings.TrimSpace(strings.TrimLeft(text, "# ")))
	}
	return strings.Trim(strings.Join(texts, "\n"), "\n"), identifier
}

func (j job) entry() entry {
	head, line := "# ", j.schedule+" "+j.command
	if j.comment != "" {
		head += strings.ReplaceAll(j.comment, "\n", "\n# ") + " "
	}
	if j.disabled {
		line = disabledMark + line
	}
	return entry{text: head + identifierMark + j.identifier + "\n" + line, job: &j}
}

func (t *table) remove(match func(entry) bool) bool {
	before := len(t.entries)
	t.entries = slices.DeleteFunc(t.entries, match)
	return len(t.entries) < before
}

// String gives the text to install.
func (t *table) String() string {
	lines := append(slices.Clone(t.own), managedMark)
	for _, e := range t.entries {
		lines = append(lines, e.text)
	}
	return strings.Join(lines, "\n") + "\n"
}
