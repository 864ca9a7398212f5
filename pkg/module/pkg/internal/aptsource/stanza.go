package aptsource

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// longNames are the fields whose option in a line has a shorter name.
var longNames = map[string]string{"arch": "architectures", "lang": "languages", "target": "targets"}

func optionOf(field string) string {
	suffix := ""
	if base, ok := strings.CutSuffix(field, "-add"); ok {
		field, suffix = base, "+"
	} else if base, ok := strings.CutSuffix(field, "-remove"); ok {
		field, suffix = base, "-"
	}
	for short, long := range longNames {
		if field == long {
			return short + suffix
		}
	}
	return field + suffix
}

func fieldOf(option string) string {
	name := strings.TrimRight(option, "+-")
	suffix := map[string]string{"+": "-add", "-": "-remove"}[option[len(name):]]
	if long, ok := longNames[name]; ok {
		name = long
	}
	var field strings.Builder
	for word := range strings.SplitAfterSeq(name+suffix, "-") {
		first := min(1, len(word))
		field.WriteString(strings.ToUpper(word[:first]) + word[first:])
	}
	return field.String()
}

// maxEntries bounds what one stanza may multiply out to.
const maxEntries = 10_000

// parseStanza gives an entry for each type, URI and suite.
func parseStanza(text string) (entries []*Entry) {
	var fields, comments []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		switch line = strings.TrimRight(line, " \t\r\n"); {
		case line == "":
		case line[0] == '#':
			comments = append(comments, strings.TrimSpace(line[1:]))
		case (line[0] == ' ' || line[0] == '\t') && len(fields) > 0:
			fields[len(fields)-1] += "\n" + line
		default:
			fields = append(fields, line)
		}
	}
	shared := Entry{Options: map[string]string{}, Comment: strings.Join(comments, "\n")}
	lists := map[string][]string{}
	for _, field := range fields {
		name, content, _ := strings.Cut(field, ":")
		switch name = strings.ToLower(strings.TrimSpace(name)); {
		case slices.Contains([]string{"types", "uris", "suites", "components"}, name):
			lists[name] = strings.Fields(content)
		case name == "enabled":
			shared.Disabled = slices.Contains([]string{"no", "false", "off", "0", "without", "disable"}, strings.ToLower(strings.TrimSpace(content)))
		case strings.HasPrefix(name, "x-") || name == "description":
			shared.unread += field + "\n"
		case strings.Contains(content, "-----BEGIN") && strings.Contains(content, "\n"):
			shared.Options[name] = content
		default:
			shared.Options[optionOf(name)] = strings.Join(strings.Fields(strings.ReplaceAll(content, ",", " ")), ",")
		}
	}
	if len(lists["types"])*len(lists["uris"])*len(lists["suites"]) > maxEntries {
		return nil
	}
	for _, kind := range lists["types"] {
		for _, uri := range lists["uris"] {
			for _, suite := range lists["suites"] {
				e := shared
				e.Type, e.URI, e.Suite, e.Components = kind, uri, suite, lists["components"]
				entries = append(entries, &e)
			}
		}
	}
	return entries
}

func (e Entry) stanza() string {
	var b strings.Builder
	for line := range strings.Lines(e.Comment) {
		b.WriteString(strings.TrimSpace("# "+line) + "\n")
	}
	if e.Title != "" {
		fmt.Fprintf(&b, "X-Repolib-Name: %s\n", e.Title)
	}
	fmt.Fprintf(&b, "Types: %s\nURIs: %s\nSuites: %s\n", e.Type, e.URI, e.Suite)
	if len(e.Components) > 0 {
		fmt.Fprintf(&b, "Components: %s\n", strings.Join(e.Components, " "))
	}
	for _, option := range slices.Sorted(maps.Keys(e.Options)) {
		content := e.Options[option]
		if !strings.Contains(content, "\n") {
			content = " " + strings.ReplaceAll(content, ",", " ")
		}
		fmt.Fprintf(&b, "%s:%s\n", fieldOf(option), content)
	}
	if e.Disabled {
		b.WriteString("Enabled: no\n")
	}
	return b.String() + e.unread
}
