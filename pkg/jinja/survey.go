package jinja

import (
	"regexp"
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/filter"
	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/jinja/internal/syntax"
	"github.com/hakube/hakube/pkg/value"
)

// maxSyntaxErrors is how often Survey reads past an error in one file.
const maxSyntaxErrors = 20

// Outline is what a template's syntax tells of it, in all of its branches and macros.
type Outline struct {
	// Errors are those of syntax.
	Errors []*Error
	// Partial tells that an error kept the rest from being read, so that there is nothing else.
	Partial bool
	Uses    []Use
	// Bound are the names that the template defines.
	Bound map[string]bool

	name string
	body []syntax.Stmt
}

// UseKind tells what a Use names.
type UseKind int

// The kinds of Use.
const (
	FilterUse UseKind = iota
	TestUse
	// MethodUse is x.NAME(), CallUse is NAME(), and SaltUse is salt['NAME'].
	MethodUse
	CallUse
	SaltUse
	// ProbeUse asks whether salt has NAME.
	ProbeUse
	// GrainUse reads the grain NAME.
	GrainUse
	// FileUse imports, includes or extends a file.
	FileUse
)

// Use is one mention of something outside the template.
type Use struct {
	Kind UseKind
	Line int
	// Name has a "*" for each part that is computed.
	Name string
	// Call is set for a SaltUse whose arguments are all to be seen. Their values are nil.
	Call *Arguments
	// Optional is set for a file that may be missing, and Format for one that is read as data.
	Optional bool
	Format   string
}

// Arguments are those of a call.
type Arguments struct {
	Args   []value.Value
	Kwargs *value.Dict
}

// Survey reads a template without rendering it.
func Survey(name string, source []byte) *Outline {
	o := &Outline{name: name, Bound: map[string]bool{}}
	text := string(source)
	for last := 0; ; {
		template, err := syntax.Parse(text)
		if err == nil {
			o.body = template.Body
			eachNode(o.body, o.visit)
			return o
		}
		// An error that is no further on, or is about a block's end, may be the doing of the last repair.
		echo := last > 0 && (err.Line <= last || strings.Contains(err.Message, "never closed") || strings.HasPrefix(err.Message, "unexpected tag"))
		if !echo {
			o.Errors = append(o.Errors, &Error{File: name, Line: err.Line, Message: err.Message})
		}
		if o.Partial = echo || len(o.Errors) == maxSyntaxErrors; o.Partial {
			return o
		}
		text, last = repair(text, err.Line), err.Line
	}
}

var (
	printPattern = regexp.MustCompile(`\{\{.*?(\}\}|$)`)
	tagPattern   = regexp.MustCompile(`\{%[-+]?\s*(\w*).*?(%\}|$)`)
	plainTags    = map[string]string{
		"if": "if _", "elif": "elif _", "else": "else", "for": "for _ in _", "macro": "macro _()", "call": "call _()", "with": "with", "filter": "filter trim",
	}
)

// repair replaces the tags on a line with ones that are sure to parse.
func repair(text string, line int) string {
	lines := strings.Split(text, "\n")
	if line < 1 || line > len(lines) {
		return text
	}
	var dropped []string
	lines[line-1] = tagPattern.ReplaceAllStringFunc(printPattern.ReplaceAllString(lines[line-1], "{{ _ }}"), func(tag string) string {
		word := tagPattern.FindStringSubmatch(tag)[1]
		if plain := plainTags[word]; plain != "" {
			return "{% " + plain + " %}"
		} else if plainTags[strings.TrimPrefix(word, "end")] != "" {
			return "{% " + word + " %}"
		}
		if word != "set" && word != "" {
			dropped = append(dropped, word)
		}
		return ""
	})
	text = strings.Join(lines, "\n")
	for _, word := range dropped {
		text = regexp.MustCompile(`\{%[-+]?[ \t]*end`+word+`[ \t]*[-+]?%\}`).ReplaceAllString(text, "")
	}
	return text
}

// Filters lists the filters that there are.
func Filters() []string { return filter.Names() }

// Tests lists the tests that there are.
func Tests() []string { return filter.TestNames() }

// HasMethod tells whether any kind of value has a method of that name.
func HasMethod(name string) bool {
	for _, v := range []value.Value{"", value.NewList(), value.NewDict()} {
		if _, ok := py.OwnAttr(v, name); ok {
			return true
		}
	}
	return name == "cycle" || name == "changed" || name == "next" || name == "reset" // of loop, and of a cycler
}
