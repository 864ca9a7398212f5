package state

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

// renderArgs are taken by every function that renders SLS files.
type renderArgs struct {
	Test      bool        `arg:"test" doc:"Only report what would change."`
	Pillar    *value.Dict `arg:"pillar" doc:"Data to merge over the pillar."`
	Saltenv   string      `arg:"saltenv" default:"base" doc:"Only base exists."`
	Pillarenv string      `arg:"pillarenv" default:"base" doc:"Only base exists."`
}

const onlyBase = "only base exists; use several roots in place of environments"

// enter puts the arguments into effect in env, which is the call's own copy.
func (a *renderArgs) enter(env *Env) error {
	if env.nested {
		return errors.New("state functions cannot be called from a template or from within a state run")
	}
	env.nested = true
	if a.Saltenv != "base" {
		return refusal{errors.New("saltenv: " + onlyBase)}
	}
	if a.Pillarenv != "base" {
		return refusal{errors.New("pillarenv: " + onlyBase)}
	}
	env.Test = env.Test || a.Test
	if a.Pillar.Len() > 0 {
		merged := value.NewDict()
		for _, layer := range []*value.Dict{env.Pillar, a.Pillar} {
			if layer != nil {
				value.Merge(merged, layer.Clone())
			}
		}
		// A secret that is overridden may still lie in a file.
		env.guardSecrets(env.Pillar, merged)
		env.Pillar = merged
	}
	return nil
}

// compile compiles the named SLS files, or with none those that the top file gives this minion.
// Each name may be a list with commas.
func compile(ctx context.Context, env *Env, mods []string) ([]*sls.State, error) {
	renderer := env.Renderer(ctx)
	names := splitCommas(mods)
	if slices.Contains(names, "") {
		return nil, refusal{errors.New("an SLS name is empty")}
	}
	if mods != nil && len(names) == 0 {
		return nil, refusal{errors.New("the list of SLS names is empty")}
	}
	if mods == nil {
		var err error
		if names, err = renderer.Top(); err != nil {
			return nil, refusal{err}
		}
		if len(names) == 0 {
			return nil, refusal{fmt.Errorf("top.sls gives %s no states", env.ID)}
		}
	}
	states, err := renderer.Compile(names)
	if err != nil {
		return nil, refusal{err}
	}
	return states, nil
}
