package ansible

import (
	"errors"
	"regexp"
	"strings"

	"github.com/hakube/hakube/pkg/internal/words"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

var (
	sectionLine  = regexp.MustCompile(`^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$`)
	childLine    = regexp.MustCompile(`^([^:\]\s#]+)\s*(?:#.*)?$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)
)

type iniReader struct {
	*Inventory
	current *group
	// kind is that of the current section: "hosts", "children" or "vars".
	kind string
}

func (inv *Inventory) readINI(file, text string) error {
	r, number := &iniReader{inv, inv.groups[All], "hosts"}, 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		if err := r.line(line, value.Origin{File: file, Line: number}); err != nil {
			return err
		}
	}
	return nil
}

func (r *iniReader) line(line string, at value.Origin) error {
	if m := sectionLine.FindStringSubmatch(line); m != nil {
		return r.section(m[1], m[2], at)
	} else if line[0] == '[' && (r.kind != "hosts" || strings.HasSuffix(line, "]") && !strings.Contains(line, "=")) {
		return problem(at, "a section is [GROUP], [GROUP:children] or [GROUP:vars], with no spaces")
	}
	switch r.kind {
	case "children":
		m := childLine.FindStringSubmatch(line)
		if m == nil {
			return problem(at, "a line under [%s:children] must be one group's name", r.current.name)
		}
		child, err := r.group(m[1], at)
		if err == nil {
			r.current.adopt(child)
		}
		return err
	case "vars":
		return assign(r.current.inline, line, at)
	}
	parts, err := words.Line(line)
	if errors.Is(err, words.ErrBackslash) {
		return problem(at, "a line cannot be continued with a backslash")
	} else if err != nil {
		return problem(at, "%v", err)
	}
	vars := value.NewDict()
	for _, word := range parts[1:] {
		if err := assign(vars, word, at); err != nil {
			return err
		}
	}
	return r.addHosts(r.current, parts[0], vars, at)
}

func (r *iniReader) section(name, kind string, at value.Origin) (err error) {
	switch r.kind = kind; kind {
	case "":
		r.kind = "hosts"
	case "hosts", "children", "vars":
	default:
		return problem(at, "a section's kind is children or vars, not %.32q", kind)
	}
	if r.current, err = r.group(name, at); err == nil && r.kind != "vars" {
		r.current.define(at)
	}
	return err
}

func assign(vars *value.Dict, text string, at value.Origin) error {
	name, given, found := strings.Cut(text, "=")
	if name = strings.TrimSpace(name); !found || !variableName.MatchString(name) {
		return problem(at, "expected NAME=VALUE; on a host's line, with no spaces around the = and with quotes around a value that has some")
	}
	vars.SetAt(name, literal(strings.TrimSpace(given)), at)
	return nil
}

// literal reads Python's strings, lists and dicts, which YAML writes alike. All else is text.
func literal(text string) value.Value {
	if strings.IndexAny(text, `"'[{`) == 0 && !strings.HasPrefix(text, "{{") {
		if parsed, err := sls.ParseYAML("", []byte(text)); err == nil {
			return parsed
		}
	}
	return text
}
