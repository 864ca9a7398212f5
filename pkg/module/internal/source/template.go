package source

import (
	"context"
	"errors"
	"io/fs"

	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Template holds the arguments that make content a template.
type Template struct {
	Engine   engine      `arg:"template" doc:"jinja renders the content first."`
	Context  *value.Dict `arg:"context" doc:"Variables for the template."`
	Defaults *value.Dict `arg:"defaults" doc:"Variables that context may override."`
}

type engine bool

// UnmarshalValue takes the one engine there is.
func (e *engine) UnmarshalValue(v value.Value, _ value.Origin) error {
	if v != "jinja" && value.Truthy(v) {
		return errors.New("only jinja is supported")
	}
	*e = v == "jinja"
	return nil
}

// Render returns the content rendered, or as it is if no engine was named.
func (t *Template) Render(ctx context.Context, env *state.Env, content Content) ([]byte, error) {
	return t.RenderWith(ctx, env, content, value.NewDict())
}

// RenderWith is Render with further variables, which the user's may override. It takes over the dict.
func (t *Template) RenderWith(ctx context.Context, env *state.Env, content Content, variables *value.Dict) ([]byte, error) {
	if !t.Engine {
		return content.Data, nil
	}
	if _, given := variables.Get("name"); !given && env.State != nil {
		variables.Set("name", env.State.Name)
	}
	if content.URL != "" {
		variables.Set("source", content.URL)
	}
	for _, layer := range []*value.Dict{t.Defaults, t.Context} {
		if layer != nil {
			value.Merge(variables, layer)
		}
	}
	return render(env.Renderer(ctx), content, variables)
}

// render lets an error count as state.Missing only if a function that the template called says so: no earlier state
// can supply a file that the state tree lacks.
func render(renderer *sls.Renderer, content Content, variables *value.Dict) ([]byte, error) {
	var callErr error
	if call := renderer.Call; call != nil {
		renderer.Call = func(name string, args []value.Value, kwargs *value.Dict) (result value.Value, err error) {
			result, callErr = call(name, args, kwargs)
			return result, callErr
		}
	}
	text, err := renderer.Template(content.Name, content.Data, variables)
	switch {
	case err == nil:
		return []byte(text), nil
	case errors.Is(callErr, fs.ErrNotExist):
		return nil, state.Missing("%v", err)
	}
	return nil, errors.New(err.Error())
}
