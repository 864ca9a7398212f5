package file

import (
	"context"
	"os"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type touchArgs struct {
	pathArgs
	Accessed *int64 `arg:"atime" doc:"The time of last access, in seconds since 1970; by default now."`
	Modified *int64 `arg:"mtime" doc:"The time of last change."`
	MakeDirs bool   `arg:"makedirs" doc:"Create missing parents."`
}

func touch(_ context.Context, env *state.Env, a *touchArgs) (*state.Plan, error) {
	info, err := lstat(a.Name)
	if err != nil {
		return nil, err
	}
	setTimes := func(context.Context) error { return os.Chtimes(a.Name, timeOrNow(a.Accessed), timeOrNow(a.Modified)) }
	if info != nil {
		return &state.Plan{Comment: "Updated the times of " + a.Name, Changes: value.DictOf("touched", a.Name), Apply: setTimes}, nil
	}
	plan, err := hostfile.Plan(env, hostfile.File{Path: a.Name, MakeDirs: a.MakeDirs, KeepContent: true})
	if err != nil || plan.Apply == nil {
		return plan, err
	}
	plan.Apply = inOrder(plan.Apply, setTimes)
	return plan, nil
}

func timeOrNow(seconds *int64) time.Time {
	if seconds == nil {
		return time.Now()
	}
	return time.Unix(*seconds, 0)
}
