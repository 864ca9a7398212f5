package sls

import (
	"errors"
	"strings"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/value"
)

// functions is the salt variable, or with a module set, salt.MODULE.
type functions struct {
	renderer *Renderer
	module   string
}

func (f functions) fullName(name string) string {
	if f.module == "" {
		return name
	}
	return f.module + "." + name
}

func (f functions) Attr(name string) (value.Value, bool) {
	switch name = f.fullName(name); {
	case name == "get":
		return jinja.Func(f.get), true
	case !strings.Contains(name, "."):
		return functions{f.renderer, name}, name != ""
	}
	return f.renderer.function(name), f.renderer.has(name)
}

// Explain gives the error of calling a function that Attr did not find.
func (f functions) Explain(name string) error {
	_, err := f.renderer.function(f.fullName(name))(nil, nil)
	return err
}

// get is salt.get(NAME, DEFAULT).
func (f functions) get(args []value.Value, kwargs *value.Dict) (value.Value, error) {
	if len(args) == 0 || len(args)+kwargs.Len() > 2 {
		return nil, errors.New("takes the name of a function, and a default")
	}
	if name := value.Str(args[0]); strings.Contains(name, ".") && f.renderer.has(name) {
		return f.renderer.function(name), nil
	}
	if len(args) == 2 {
		return args[1], nil
	}
	otherwise, _ := kwargs.Get("default")
	return otherwise, nil
}

func (r *Renderer) has(name string) bool {
	_, builtIn := builtinNamed(name)
	return builtIn || r.Call != nil && (r.Has == nil || r.Has(name))
}

func (r *Renderer) function(name string) jinja.Func {
	return func(args []value.Value, kwargs *value.Dict) (value.Value, error) {
		if _, ok := builtinNamed(name); ok || r.Call == nil {
			return r.Builtin(name, args, kwargs)
		}
		return r.Call(name, args, kwargs)
	}
}
