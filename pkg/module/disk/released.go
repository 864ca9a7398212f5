package disk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hakube/hakube/pkg/module/internal/mounts"
	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/state"
)

func released(ctx context.Context, env *state.Env, args *folderArgs) (*state.Plan, error) {
	line, err := args.listed()
	if err != nil {
		return nil, err
	}
	ours := line != nil && args.isOurs(*line)
	if _, err := os.Stat(dropIn); !ours && errors.Is(err, fs.ErrNotExist) {
		return state.Unchanged("%s has no disk of hakube's", args.Name), nil
	}
	live, err := mounts.At(args.Name)
	if err != nil {
		return nil, err
	}
	mounted := false
	if ours && live != nil {
		if mounted, err = mounts.IsOf(ctx, live, line.Device); err != nil {
			return nil, err
		}
	}
	forget := func(ctx context.Context) error {
		if err := errors.Join(args.list(ctx, env, nil), os.RemoveAll(dropIn)); err != nil {
			return err
		}
		_ = os.Remove(filepath.Dir(dropIn)) // it stays if it holds more
		return mounts.TellSystemd(ctx)
	}
	if !mounted {
		return &state.Plan{Comment: "forget the disk of " + args.Name, Changes: state.Dict("removed", dropIn), Apply: forget}, nil
	} else if err := args.requireIdle(env.ID); err != nil {
		return nil, err
	}
	comment := "unmount " + args.Name + "; its images and containers stay on " + askedAs(*line) + ", and containerd starts without them"
	return &state.Plan{Comment: comment, Changes: state.Dict("unmounted", askedAs(*line)), Apply: func(ctx context.Context) error {
		return args.whileStopped(ctx, env.ID, func() error {
			if _, err := tool.Run(ctx, "umount", "--", args.Name); err != nil {
				return err
			}
			return forget(ctx)
		})
	}}, nil
}
