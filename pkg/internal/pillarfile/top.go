package pillarfile

import (
	"regexp"
	"strings"
)

const newTop = `# Which pillar files each minion gets. Of two that set a key, the later wins.
base:
  '*':
    - ` + name + "\n"

const (
	lineEnd = `[ \t]*(?:#[^\r\n]*)?\r?\n`
	gap     = `(?:` + lineEnd + `)*`
	base    = `(?m)^\x{feff}?base[ \t]*:`
	star    = `(?:'\*'|"\*")[ \t]*:`
)

// insertions are the places where the name can go, each at its pattern's last group, with what is put there. $1 is the indent.
var insertions = []struct {
	pattern *regexp.Regexp
	text    string
}{
	{regexp.MustCompile(`(?m)^ +` + star + lineEnd + gap + `( +)(-)`), "- " + name + "\n$1"},
	{regexp.MustCompile(`(?m)^( +)` + star + lineEnd + `()`), "$1$1- " + name + "\n"},
	{regexp.MustCompile(`(?m)^[^#\n]*?` + star + `[ \t]*\[()`), name + ", "},
	{regexp.MustCompile(base + lineEnd + gap + `( +)(['"\w])`), "'*':\n$1$1- " + name + "\n$1"},
	{regexp.MustCompile(base + `()`), "\n  '*':\n    - " + name},
}

// withName gives the ways to have top give our file to all, first of its files, by adding text and changing none.
// They are guesses, for the caller to try.
func withName(top string) (candidates []string) {
	newline := "\n"
	if strings.Contains(top, "\r\n") {
		newline = "\r\n"
	}
	for _, insertion := range insertions {
		found := insertion.pattern.FindStringSubmatchIndex(top)
		if found == nil {
			continue
		}
		at, added := found[len(found)-2], string(insertion.pattern.ExpandString(nil, insertion.text, top, found))
		if !insideJinja(top[:at]) {
			candidates = append(candidates, top[:at]+strings.ReplaceAll(added, "\n", newline)+top[at:])
		}
	}
	if onlyComments.MatchString(top) {
		candidates = append(candidates, top+strings.ReplaceAll(newTop, "\n", newline))
	}
	return candidates
}

var (
	onlyComments = regexp.MustCompile(`^` + gap + `$`)
	jinjaBlock   = regexp.MustCompile(`\{%[-+]?\s*(end)?(?:if|for)\b`)
)

// insideJinja tells whether a condition or a loop is open at the end of text.
func insideJinja(text string) bool {
	open := 0
	for _, tag := range jinjaBlock.FindAllStringSubmatch(text, -1) {
		if tag[1] == "" {
			open++
		} else {
			open--
		}
	}
	return open != 0
}
