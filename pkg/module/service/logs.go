package service

import (
	"context"
	"fmt"

	"github.com/hakube/hakube/pkg/internal/journal"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

const (
	maxLogUnits = 16
	maxLogLines = 100_000
)

type logsArgs struct {
	Names []string `arg:"names,required" doc:"The units."`
	Lines int      `arg:"lines" default:"100" doc:"How many lines of each. No more than 256 KiB of each are given."`
}

func logs(ctx context.Context, env *state.Env, args *logsArgs) (value.Value, error) {
	if len(args.Names) > maxLogUnits || args.Lines < 1 || args.Lines > maxLogLines {
		return nil, fmt.Errorf("ask for up to %d units, and for 1 to %d lines", maxLogUnits, maxLogLines)
	}
	all := value.NewDict()
	for _, unit := range args.Names {
		text, err := journal.Tail(ctx, unit, args.Lines)
		if err != nil {
			return nil, err
		}
		all.Set(unit, env.Redactor().Text(text))
	}
	return all, nil
}
