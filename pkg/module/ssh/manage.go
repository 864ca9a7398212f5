package ssh

import (
	"context"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type manageArgs struct {
	Keys []string `arg:"ssh_keys,required" doc:"The keys, each in base64 or as a whole line. Those of source count too."`
	keyArgs
}

// Validate checks the keys.
func (a *manageArgs) Validate() error { return a.check(a.Keys...) }

func (m machine) authManage(ctx context.Context, env *state.Env, args *manageArgs) (*state.Plan, error) {
	keys, err := args.keys(args.Keys)
	if err == nil && args.Source != "" {
		var more []key
		more, err = args.fromSource(ctx, env)
		keys = append(keys, more...)
	}
	if err != nil {
		return nil, err
	}
	return m.editKeys(ctx, &args.keyArgs, func(lines []string, changes *value.Dict) []string {
		return authorize(revoke(lines, keys, false, changes), keys, changes)
	})
}
