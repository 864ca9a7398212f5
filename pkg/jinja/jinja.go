// Package jinja renders Jinja templates as Salt does: with Python's values,
// strict undefined variables, and Salt's tags and filters. A render is bounded
// in time and memory, and changes nothing that it was given.
package jinja

import (
	"fmt"
	"io/fs"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

// Func is a value that a template can call. Its arguments are the template's
// own lists and dicts, which it may change; the template gets a copy of the
// result, unless that is one of the arguments.
type Func func(args []value.Value, kwargs *value.Dict) (value.Value, error)

// Object is a value that answers x.name and x['name']. The template gets a copy of the answer.
type Object interface {
	Attr(name string) (value.Value, bool)
}

// Explainer is an Object that can tell why it lacks an attribute. The error appears if the template uses that.
type Explainer interface {
	Explain(name string) error
}

// Env is what templates can reach. Every field is optional, and Render may be called concurrently.
type Env struct {
	// FS holds the files that templates import, include and extend.
	FS fs.FS
	// Globals are variables of every render.
	Globals *value.Dict
	// ParseYAML serves import_yaml and load_yaml. Errors that start with "name:line: ",
	// and the origins in the result, are mapped back to the template's source.
	ParseYAML func(name string, text []byte) (value.Value, error)
	Cache     *Cache
}

// Error tells where a template failed. Its message holds no value, except the
// name of a missing file, the text given to raise, and a Func's own error.
type Error struct {
	File    string
	Line    int
	Message string
	cause   error
}

// Error returns "file:line: message".
func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// Unwrap gives access to the error of a Func or of the file system.
func (e *Error) Unwrap() error { return e.cause }

// Render renders source, whose path in FS is name. vars lie over Globals, and
// both are seen by every file that the template imports. The template works on
// copies of them. Any error is an *Error.
func (e *Env) Render(name string, source []byte, vars *value.Dict) (output *Output, err error) {
	r := &renderer{env: e, vars: vars, at: origin{name, 1}, out: &buffer{}}
	r.ParseYAML = func(text string) value.Value { return r.loadYAML(&Output{Text: text, lines: []origin{r.at}}) }
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case py.Failure:
			err = &Error{File: r.at.file, Line: r.at.line, Message: failure.Err.Error(), cause: failure.Err}
		default:
			err = &Error{File: r.at.file, Line: r.at.line, Message: fmt.Sprint("internal error: ", failure)}
		}
	}()
	f := r.parse(name, source)
	r.renderFile(f, &scope{})
	if f.FinalNewline != 0 { // As in Salt, only the outermost file keeps it.
		r.write("\n", func(int) origin { return origin{name, f.FinalNewline.Line()} })
	}
	return r.out.output(origin{name, 1}), nil
}

// renderer is the state of one render.
type renderer struct {
	py.Runtime
	env     *Env
	vars    *value.Dict
	globals variables // copies of the vars and Globals used so far
	files   map[string]*file
	modules map[string]*module // the files imported without context

	at    origin // what is being evaluated
	depth int
	out   *buffer
	// captures holds the output of macros and blocks, by its text, so that it keeps its origins when printed.
	captures    map[string]*Output
	lastCapture *Output
}

const maxDepth = 200

// enter starts a macro, block or file. The caller passes the result to leave.
func (r *renderer) enter(file string) (from origin) {
	if r.depth++; r.depth > maxDepth {
		py.Fail("macros, imports and includes are nested more than %d deep; does one call or include itself?", maxDepth)
	}
	r.Step(8)
	from = r.at
	r.at.file = file
	return from
}

func (r *renderer) leave(to origin) {
	r.depth--
	r.at = to
}
