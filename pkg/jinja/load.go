package jinja

import (
	"errors"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

// load reads rendered text as "yaml", "json" or "text".
func (r *renderer) load(format string, rendered *Output) value.Value {
	switch format {
	case "yaml":
		return r.loadYAML(rendered)
	case "json":
		r.Step(len(rendered.Text) / 2)
		v, err := value.FromJSON([]byte(rendered.Text))
		if bad, ok := errors.AsType[*value.JSONError](err); ok {
			r.at = rendered.origin(bad.Line - 1)
			py.Fail("invalid JSON: %s", bad.Reason)
		} else if err != nil {
			r.at = rendered.origin(0)
			py.Fail("%w", err)
		}
		return v
	default:
		return rendered.Text
	}
}

func (r *renderer) loadYAML(rendered *Output) value.Value {
	if r.env.ParseYAML == nil {
		py.Fail("YAML cannot be loaded here")
	}
	r.Step(50 + len(rendered.Text)/2)
	name := rendered.origin(0).file
	v, err := r.env.ParseYAML(name, []byte(rendered.Text))
	if err == nil {
		return r.relocate(v, rendered, 0)
	}
	number, message, _ := strings.Cut(strings.TrimPrefix(err.Error(), name+":"), ": ")
	line, notNumber := strconv.Atoi(number)
	if notNumber != nil {
		py.Fail("%w", err)
	}
	r.at = rendered.origin(line - 1)
	message, _, _ = strings.Cut(message, "\n") // Further problems carry lines of the rendered text.
	py.Fail("%s", message)
	return nil
}

// relocate copies parsed data, with origins that point at the source rather than the rendered text.
func (r *renderer) relocate(v value.Value, rendered *Output, depth int) value.Value {
	r.Descend(depth)
	source := func(at value.Origin) value.Origin {
		at.File, at.Line = rendered.Source(at.Line)
		return at
	}
	switch v := v.(type) {
	case *value.List:
		moved := value.NewList()
		for i, item := range v.Items {
			moved.AppendAt(r.relocate(item, rendered, depth+1), source(v.Origin(i)))
		}
		return moved
	case *value.Dict:
		moved := value.NewDict()
		for key, item := range v.All() {
			moved.SetAt(key, r.relocate(item, rendered, depth+1), source(v.Origin(key)))
		}
		return moved
	}
	return v
}
