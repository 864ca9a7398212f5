package sysctl

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type nameArgs struct {
	Name string `arg:"name,required" doc:"The parameter, as in net.ipv4.ip_forward."`
}

// Validate keeps the name within /proc/sys.
func (a *nameArgs) Validate() error { return checkName(a.Name) }

func (k kernel) get(_ context.Context, _ *state.Env, args *nameArgs) (value.Value, error) {
	text, err := os.ReadFile(filepath.Join(string(k), keyPath(args.Name)))
	return strings.TrimSpace(string(text)), err
}

type assignArgs struct {
	nameArgs
	Value string `arg:"value,required" doc:"Its value."`
}

func (k kernel) assign(_ context.Context, env *state.Env, args *assignArgs) (result value.Value, err error) {
	if !env.Test {
		err = change(filepath.Join(string(k), keyPath(args.Name)), squeeze(args.Value))
	}
	return value.DictOf(args.Name, squeeze(args.Value)), err
}

func (k kernel) persist(ctx context.Context, env *state.Env, args *presentArgs) (value.Value, error) {
	plan, err := k.present(ctx, env, args)
	switch {
	case err != nil:
		return nil, err
	case plan.Apply == nil:
		return "Already set", nil
	case !env.Test:
		err = plan.Apply(ctx)
	}
	return "Updated", err
}
