// Package sls reads Salt's state language: it renders files through Jinja and
// YAML, picks a minion's files from the top file, and compiles them into
// ordered states with resolved requisites. It runs nothing.
package sls

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/value"
)

// ErrNoFunction is wrapped by the error for a function that does not exist.
var ErrNoFunction = errors.New("no such function")

// Caller runs an execution function for a template. For a name that it does
// not know it returns ErrNoFunction, wrapped.
type Caller func(name string, args []value.Value, kwargs *value.Dict) (value.Value, error)

// Renderer renders a tree's files for one minion. Templates work on copies of
// Grains and Pillar, so it is safe for concurrent use if Call is.
type Renderer struct {
	Tree           fs.FS
	ID             string
	Grains, Pillar *value.Dict
	Test           bool
	// Call serves the salt['x.y'] functions that are not built in. It may be nil.
	Call Caller
	// Has tells a template which of those exist. If it is nil, any name may.
	Has func(name string) bool
	// Cache keeps parsed templates between renders. It may be nil.
	Cache *jinja.Cache

	nested *nesting // set on the copy that one render uses
}

// Template renders source with Jinja alone. It sees salt, grains, pillar, opts,
// the path variables of name, and a copy of context.
func (r *Renderer) Template(name string, source []byte, context *value.Dict) (string, error) {
	out, err := r.jinja(File{Path: name}, source, context)
	if err != nil {
		return "", err
	}
	return out.Text, nil
}

// Data renders the file at path with Jinja, then YAML, or as its "#!" line
// says. Errors and Origins point at source lines.
func (r *Renderer) Data(path string, context *value.Dict) (value.Value, error) {
	return r.Load(File{SLS: slsName(path), Path: path}, context)
}

// Load is Data for a file that Find returned.
func (r *Renderer) Load(file File, context *value.Dict) (value.Value, error) {
	return r.load(file, context, 0)
}

func (r *Renderer) load(file File, context *value.Dict, textKeys int) (value.Value, error) {
	text, err := r.read(file.Path)
	if err != nil {
		return nil, err
	}
	steps, err := pipelineOf(file.Path, text)
	if err != nil {
		return nil, err
	}
	return r.run(steps, file, text, context, textKeys)
}

func (r *Renderer) run(steps pipeline, file File, text string, context *value.Dict, textKeys int) (value.Value, error) {
	locate := linesOf(file.Path)
	if steps.jinja && hasJinja(text) {
		out, err := r.jinja(file, []byte(text), context)
		if err != nil {
			return nil, err
		}
		text = out.Text
		locate = func(line int) (at value.Origin) {
			at.File, at.Line = out.Source(line)
			return at
		}
	}
	if steps.json {
		return parseJSON(text, locate)
	}
	return r.readYAML(text, locate, textKeys)
}

func (r *Renderer) parseYAML(name string, text []byte) (value.Value, error) {
	clean, err := cleanText(name, text)
	if err != nil {
		return nil, err
	}
	return r.readYAML(clean, linesOf(name), 0)
}

func (r *Renderer) readYAML(text string, locate locator, textKeys int) (value.Value, error) {
	parse := compose
	if r.Cache != nil {
		parse = recentYAML.compose
	}
	root, err := parse(text, locate)
	if err != nil {
		return nil, err
	}
	return construct(root, locate, textKeys)
}

func hasJinja(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}

func (r *Renderer) jinja(file File, source []byte, context *value.Dict) (*jinja.Output, error) {
	r = r.counting()
	vars := file.variables()
	vars.Set("ifelse", r.function("match.ifelse"))
	vars.Set("salt", functions{renderer: r})
	vars.Set("grains", r.Grains)
	vars.Set("pillar", r.Pillar)
	vars.Set("opts", r.options())
	overlay(vars, context)
	env := jinja.Env{FS: r.Tree, ParseYAML: r.parseYAML, Cache: r.Cache}
	return env.Render(file.Path, source, vars)
}

// options holds the minion settings that formulas ask Salt for.
func (r *Renderer) options() *value.Dict {
	return value.DictOf("id", r.ID, "test", r.Test, "saltenv", "base", "pillarenv", nil,
		"renderer", "jinja|yaml", "hash_type", "sha256", "__cli", "salt-minion")
}
