package disk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/mounts"
	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/state"
)

type dedicatedArgs struct {
	folderArgs
	Device     string `arg:"device,required" doc:"The disk or partition. Once taken, it is known by its file system's UUID."`
	Filesystem string `arg:"filesystem" default:"ext4" doc:"What an empty disk is formatted with: ext4 or xfs."`
}

// Validate refuses what could not go into the fstab.
func (a *dedicatedArgs) Validate() error {
	err := a.folderArgs.Validate()
	if !strings.HasPrefix(a.Device, "/dev/") || strings.ContainsAny(a.Device, ", \t\r\n\"") {
		err = errors.Join(err, errors.New("device must be a plain path under /dev"))
	}
	if !slices.Contains(filesystems, a.Filesystem) {
		err = errors.Join(err, errors.New("filesystem must be ext4 or xfs"))
	}
	return err
}

// line lets the machine boot, and its minion answer, without the disk.
func (a *dedicatedArgs) line(s signature) *mounts.Entry {
	return &mounts.Entry{Device: "UUID=" + s.UUID, Point: a.Name, Type: s.Type, Options: "defaults,nofail," + ownOption + a.Device, Pass: 2}
}

func dedicated(ctx context.Context, env *state.Env, args *dedicatedArgs) (*state.Plan, error) {
	if info, err := os.Lstat(args.Name); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a link or a file, not a folder: remove it, or set no disk", args.Name)
	}
	line, err := args.listed()
	if err != nil {
		return nil, err
	}
	live, err := mounts.At(args.Name)
	if err != nil {
		return nil, err
	}
	device := args.Device
	if line != nil && askedAs(*line) == "" {
		return nil, fmt.Errorf("%s has a line of its own for %s: remove that, or set no disk", fstab, args.Name)
	} else if line != nil {
		if device, err = args.taken(ctx, line); err != nil {
			return nil, err
		}
	}
	if live != nil {
		return args.keep(ctx, env, device, live, line)
	}
	return args.take(ctx, env, &move{folder: args.Name, device: device, known: line != nil})
}

// taken finds the disk of our line. Its former name may by now be another disk's.
func (a *dedicatedArgs) taken(ctx context.Context, line *mounts.Entry) (string, error) {
	const remedy = "unset the device and run again, before you name a new disk"
	if was := askedAs(*line); was != a.Device {
		if found, err := probe(ctx, a.Device); err != nil || "UUID="+found.UUID != line.Device {
			return "", errors.Join(fmt.Errorf("%s is on %s, and %s is not that disk: %s", a.Name, was, a.Device, remedy), err)
		}
		return a.Device, nil
	}
	path, err := tool.Run(ctx, "findfs", line.Device)
	if err != nil {
		return "", fmt.Errorf("the disk of %s is missing: attach it, or %s: %w", a.Name, remedy, err)
	}
	return strings.TrimSpace(path), nil
}

// keep sees to it that a disk which is mounted returns at boot.
func (a *dedicatedArgs) keep(ctx context.Context, env *state.Env, device string, live *mountinfo.Info, line *mounts.Entry) (*state.Plan, error) {
	if same, err := mounts.IsOf(ctx, live, device); err != nil {
		return nil, err
	} else if !same || live.Root != "/" {
		return nil, fmt.Errorf("%s is already a mount of %s, which %s would hide: unmount that, or set no disk", a.Name, live.Source, a.Device)
	}
	guard, err := hostfile.Plan(env, a.guard())
	if err != nil || guard.Apply == nil && line != nil && askedAs(*line) == a.Device {
		return state.Unchanged("%s is already on %s", a.Name, a.Device), err
	}
	found, err := probe(ctx, device)
	if err != nil {
		return nil, err
	}
	return &state.Plan{Comment: "mount " + a.Device + " at boot", Changes: state.Dict("fstab", a.line(found).String()), Apply: func(ctx context.Context) error {
		if err := a.persist(ctx, env, found); err != nil {
			return err
		}
		return mounts.TellSystemd(ctx)
	}}, nil
}

func (a *dedicatedArgs) persist(ctx context.Context, env *state.Env, s signature) error {
	if err := hostfile.Write(a.guard()); err != nil {
		return err
	}
	return a.list(ctx, env, a.line(s))
}

func (a *dedicatedArgs) take(ctx context.Context, env *state.Env, m *move) (*state.Plan, error) {
	device := m.device
	if err := errors.Join(requireFree(device), a.requireIdle(env.ID)); err != nil {
		return nil, err
	}
	found, err := probe(ctx, device)
	if err != nil {
		return nil, err
	}
	plan := &state.Plan{Comment: fmt.Sprintf("put %s on %s", a.Name, a.Device), Changes: state.Dict("mounted", device)}
	if found == (signature{}) && m.known {
		return nil, fmt.Errorf("%s had the file system of %s, and now has none: unset the device and run again, before you name it anew", device, a.Name)
	} else if found == (signature{}) {
		plan.Changes.Set("formatted", a.Filesystem)
	}
	if names, err := contents(a.Name); err != nil {
		return nil, err
	} else if len(names) > 0 {
		plan.Changes.Set("moved to the disk", a.Name)
	}
	plan.Apply = func(ctx context.Context) (err error) {
		if found == (signature{}) {
			if found, err = format(ctx, device, a.Filesystem); err != nil {
				return err
			}
		}
		return a.occupy(ctx, env, m, found)
	}
	return plan, nil
}

// occupy judges the disk read-only, and stops containerd only for one that serves.
func (a *dedicatedArgs) occupy(ctx context.Context, env *state.Env, m *move, s signature) error {
	device := m.device
	if err := aside(ctx, device, s.Type, "ro", m.judge); err != nil {
		return err
	}
	return a.whileStopped(ctx, env.ID, func() error {
		if err := aside(ctx, device, s.Type, "rw", func(disk string) error { return m.carry(ctx, disk) }); err != nil {
			return err
		}
		if err := a.persist(ctx, env, s); err != nil {
			return err
		}
		if _, err := tool.Run(ctx, "mount", "-t", s.Type, "--", device, a.Name); err != nil {
			return err
		}
		return m.finish()
	})
}

// aside mounts a disk in a private place for as long as use takes.
func aside(ctx context.Context, device, filesystem, access string, use func(folder string) error) error {
	folder, err := os.MkdirTemp("/run", "hk-disk-")
	if err != nil {
		return err
	}
	if _, err = tool.Run(ctx, "mount", "-t", filesystem, "-o", access, "--", device, folder); err == nil {
		err = use(folder)
		_, unmountErr := tool.Run(context.WithoutCancel(ctx), "umount", "--", folder)
		err = errors.Join(err, unmountErr)
	}
	return errors.Join(err, os.Remove(folder))
}
