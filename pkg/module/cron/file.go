package cron

import (
	"context"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/conffile"
	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type fileArgs struct {
	Name string          `arg:"name,required" doc:"The source: a salt:// or http(s):// URL, or an absolute path."`
	Hash source.Checksum `arg:"source_hash" doc:"What the source must hash to. A download needs one."`
	userArgs
	source.Template
	Replace bool `arg:"replace" default:"true" doc:"false leaves a crontab that is not empty."`
}

func (m machine) file(ctx context.Context, env *state.Env, args *fileArgs) (*state.Plan, error) {
	have, err := m.read(ctx, args.User)
	if err != nil {
		return nil, err
	}
	if !args.Replace && have != "" {
		return state.Unchanged("%s already has a crontab", args.User), nil
	}
	content, err := (&source.Args{Source: []string{args.Name}, Hash: args.Hash}).Read(ctx, env)
	if err != nil {
		return nil, err
	}
	rendered, err := args.Render(ctx, env, content)
	if err != nil {
		return nil, err
	}
	// cron would take a carriage return for part of the command, and skip a last line that has no end.
	wanted := strings.Join(append(conffile.Lines(string(rendered)), ""), "\n")
	if wanted == have {
		return state.Unchanged("%s's crontab is already right", args.User), nil
	}
	return &state.Plan{
		Comment: "replace " + args.User + "'s crontab",
		Changes: value.DictOf("diff", "Content replaced; the diff is withheld, as a crontab is private"),
		Apply:   func(ctx context.Context) error { return m.write(ctx, args.User, wanted) },
	}, nil
}
