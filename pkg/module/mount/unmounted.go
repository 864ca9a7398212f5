package mount

import (
	"context"
	"fmt"

	"github.com/hakube/hakube/pkg/module/internal/conffile"
	"github.com/hakube/hakube/pkg/module/internal/mounts"
	"github.com/hakube/hakube/pkg/state"
)

type unmountedArgs struct {
	placeArgs
	Device  string `arg:"device" doc:"Leave a mount, and a line of the fstab, that is of another device."`
	Persist bool   `arg:"persist" doc:"Also take it out of the fstab."`
}

func (k kernel) unmounted(ctx context.Context, env *state.Env, args *unmountedArgs) (*state.Plan, error) {
	s := &steps{Plan: state.Plan{Comment: args.point() + " is already unmounted"}}
	switch mounted, err := k.holds(ctx, args); {
	case err != nil:
		return nil, err
	case mounted:
		s.add("unmount "+args.point(), "umount", true, func(ctx context.Context) error { return k.unmountAll(ctx, env, args) })
	}
	if !args.Persist {
		return &s.Plan, nil
	}
	edit, err := conffile.Plan(env, args.Config, func(lines []string) ([]string, bool) {
		return mounts.Replace(lines, func(e mounts.Entry) bool {
			return e.Point == args.point() && (args.Device == "" || e.Device == mounts.Unescape(args.Device))
		}, nil)
	})
	if edit.Needed() {
		s.add("take "+args.point()+" out of "+args.Config, "persist", "purged", func(ctx context.Context) error { return args.save(ctx, edit) })
	}
	return &s.Plan, err
}

func (k kernel) holds(ctx context.Context, args *unmountedArgs) (bool, error) {
	live, err := k.at(args.Name)
	if err != nil || live == nil || args.Device == "" {
		return live != nil, err
	}
	return isOf(ctx, live, mounts.Unescape(args.Device))
}

// unmountAll also takes off the mounts that the uppermost hid.
func (k kernel) unmountAll(ctx context.Context, env *state.Env, args *unmountedArgs) error {
	const mostLayers = 16
	for range mostLayers {
		if err := k.run(ctx, args.User, "umount", "--", args.point()); err != nil {
			return err
		}
		if mounted, err := k.holds(ctx, args); err != nil {
			return err
		} else if !mounted {
			return noteOf(env, args.point()).remove()
		}
	}
	return fmt.Errorf("%s is still a mount point after %d unmounts", args.point(), mostLayers)
}
