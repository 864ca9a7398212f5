package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type pathArgs struct {
	Name string `arg:"name,required" doc:"The absolute path."`
}

func (a *pathArgs) path() *string { return &a.Name }

// absentArgs lets an SLS file choose between managed and absent, and keep one list of arguments.
type absentArgs struct {
	pathArgs
	Source   value.Value `arg:"source" doc:"As for file.managed; what is absent has none."`
	Contents value.Value `arg:"contents" doc:"Likewise."`
	Template value.Value `arg:"template" doc:"Likewise."`
	Context  value.Value `arg:"context" doc:"Likewise."`
	User     value.Value `arg:"user" doc:"Likewise."`
	Group    value.Value `arg:"group" doc:"Likewise."`
	Mode     value.Value `arg:"mode" doc:"Likewise."`
	MakeDirs value.Value `arg:"makedirs" doc:"Likewise."`
}

func absent(_ context.Context, _ *state.Env, a *absentArgs) (*state.Plan, error) {
	// With a trailing slash, a link would stand for what it points to.
	path := filepath.Clean(a.Name)
	info, err := lstat(path)
	switch {
	case err != nil:
		return nil, err
	case info == nil:
		return state.Unchanged("File %s is not present", a.Name), nil
	case info.IsDir() && isFileSystemRoot(path):
		return nil, errors.New("refusing to remove /")
	}
	return &state.Plan{
		Comment: "Removed " + a.Name,
		Changes: value.DictOf("removed", a.Name),
		Apply:   func(context.Context) error { return os.RemoveAll(path) },
	}, nil
}

func exists(_ context.Context, _ *state.Env, a *pathArgs) (*state.Plan, error) {
	info, err := lstat(a.Name)
	if err == nil && info == nil {
		err = state.Missing("%s does not exist", a.Name)
	}
	return state.Unchanged("Path %s exists", a.Name), err
}

func missing(_ context.Context, _ *state.Env, a *pathArgs) (*state.Plan, error) {
	info, err := lstat(a.Name)
	if info != nil {
		err = fmt.Errorf("%s exists", a.Name)
	}
	return state.Unchanged("Path %s is missing", a.Name), err
}
