package sls

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

const maxFileSize = 4 << 20

// locator tells where a line of YAML was typed.
type locator func(line int) value.Origin

func linesOf(name string) locator {
	return func(line int) value.Origin { return value.Origin{File: name, Line: line} }
}

func problemAt(at value.Origin, format string, args ...any) schema.Problem {
	return schema.Problem{At: value.Origin{File: at.File, Line: at.Line}, Message: fmt.Sprintf(format, args...)}
}

// ParseYAML reads one YAML document with Salt's scalars: yes and no are
// booleans, 0644 is 644, and dates are strings. Every entry has an Origin. An
// empty document is nil. Duplicate keys, text over 4 MiB, nesting beyond
// value.MaxDepth and aliases that expand beyond reason are refused.
func ParseYAML(name string, text []byte) (value.Value, error) {
	return new(Renderer).parseYAML(name, text)
}

// cleanText returns a file without its byte order mark and carriage returns.
func cleanText(name string, text []byte) (string, error) {
	at := value.Origin{File: name}
	if len(text) > maxFileSize {
		return "", problemAt(at, "the file is larger than %d MiB", maxFileSize>>20)
	}
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return "", problemAt(at, "the file is UTF-16; save it as UTF-8")
	}
	clean := strings.TrimPrefix(string(text), "\ufeff")
	return strings.ReplaceAll(strings.ReplaceAll(clean, "\r\n", "\n"), "\r", "\n"), nil
}

// compose returns the root node of text, or nil if it has none.
func compose(text string, locate locator) (*yaml.Node, error) {
	if len(text) > maxFileSize {
		return nil, problemAt(value.Origin{File: locate(1).File}, "the file renders to more than %d MiB", maxFileSize>>20)
	}
	if err := checkCharacters(text, locate); err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, text, locate)
		case len(document.Content) == 0 || isBlank(document.Content[0]):
		case root != nil:
			return nil, problemAt(locate(document.Line), `a second YAML document starts here; remove the "---"`)
		default:
			root = document.Content[0]
		}
	}
}

func isBlank(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0 }

// checkCharacters gives a line, which the YAML reader's own check does not.
func checkCharacters(text string, locate locator) error {
	line := 1
	for i, r := range text {
		switch {
		case r == '\n':
			line++
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			return problemAt(locate(line), "this line is not UTF-8; save the file as UTF-8")
		case unicode.IsControl(r) && !unicode.IsSpace(r):
			return problemAt(locate(line), "this line holds a control character; is the file UTF-8 text?")
		}
	}
	return nil
}

// syntaxError restates a parser's error without any of the text it was reading.
func syntaxError(err error, text string, locate locator) error {
	var cause *yaml.LoadError
	if !errors.As(err, &cause) {
		return problemAt(value.Origin{File: locate(1).File}, "invalid YAML")
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	line, start := min(max(cause.Mark.Line, 1), len(lines)), cause.ContextMark.Line
	content := lines[line-1]
	indent := content[:len(content)-len(strings.TrimLeft(content, " \t-"))]
	message := cause.Message
	switch {
	case strings.Contains(indent, "\t"):
		return problemAt(locate(line), "this line is indented with a tab; YAML allows only spaces")
	case hasNoBreakSpace(content[len(indent):]):
		return problemAt(locate(line), noBreakSpace)
	case line > 1 && hasNoBreakSpace(lines[line-2]):
		return problemAt(locate(line-1), noBreakSpace)
	case strings.HasPrefix(content, "```"):
		message = "this line is a Markdown code fence; remove it"
	case strings.Contains(message, "cannot start any token"):
		message = "a value starts with a character that YAML reserves, such as @, % or `; quote it"
	case strings.Contains(message, "alphabetic or numeric"):
		message = `quote text that starts with "*" or "&", as in '*'`
	case strings.Contains(message, "anchor '") || strings.HasPrefix(message, "alias-data"):
		message = `an alias names no earlier anchor; quote text that starts with "*"`
	case strings.Contains(message, "YAML tag") || cause.Stage == yaml.ResolverStage:
		message = `a tag is malformed or does not fit its value; quote text that starts with "!"`
	case strings.HasPrefix(message, "mapping values are not allowed"):
		message += `; check the indentation, and quote text that holds ": "`
	case strings.Contains(message, "expected ':'") && start > 0:
		line = start
	case start > 0 && start != line:
		message += fmt.Sprintf(" (%s that starts at %s)", cause.ContextMsg, locate(start))
	}
	return problemAt(locate(line), "invalid YAML: %s", message)
}
