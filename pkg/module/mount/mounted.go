package mount

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/hakube/hakube/pkg/module/internal/conffile"
	"github.com/hakube/hakube/pkg/module/internal/mounts"
	"github.com/hakube/hakube/pkg/state"
)

type mountedArgs struct {
	placeArgs
	Device   string   `arg:"device,required" doc:"A path, UUID=..., LABEL=..., or a server's share."`
	Type     string   `arg:"fstype,required" doc:"The kind of file system."`
	MakeDir  bool     `arg:"mkmnt" doc:"Make the mount point if it is missing."`
	Options  []string `arg:"opts" default:"defaults" doc:"A list, or text with commas."`
	Dump     uint8    `arg:"dump" doc:"The fstab's fifth field."`
	Pass     uint8    `arg:"pass_num" doc:"The fstab's sixth field."`
	Persist  bool     `arg:"persist" default:"true" doc:"Keep it in the fstab."`
	Mount    bool     `arg:"mount" default:"true" doc:"Mount it now."`
	MatchOn  []string `arg:"match_on" default:"auto" doc:"The fields that tell which line of the fstab to replace; auto is the mount point, or a disk's device."`
	Synonyms []string `arg:"device_name_regex" doc:"Patterns of other names under which the device may show as mounted."`
	comparisonArgs
}

// fields are an fstab's, under Salt's names.
var fields = map[string]func(mounts.Entry) any{
	"name": func(e mounts.Entry) any { return e.Point }, "device": func(e mounts.Entry) any { return e.Device },
	"fstype": func(e mounts.Entry) any { return e.Type }, "opts": func(e mounts.Entry) any { return e.Options },
	"dump": func(e mounts.Entry) any { return e.Dump }, "pass_num": func(e mounts.Entry) any { return e.Pass },
}

var (
	// sourceless file systems take any word for a device.
	sourceless = []string{"tmpfs", "ramfs", "proc", "sysfs", "devtmpfs", "devpts", "debugfs", "tracefs", "securityfs", "fusectl", "cgroup", "cgroup2", "bpf", "hugetlbfs", "mqueue"}
	// shareable ones often have several lines with one device.
	shareable = append([]string{"none", "overlay", "nfs", "nfs4", "glusterfs", "btrfs"}, sourceless...)
)

// Validate refuses what would not make a line of an fstab.
func (a *mountedArgs) Validate() error {
	err := a.placeArgs.Validate()
	if a.Device == "" || a.Type == "" {
		err = errors.Join(err, errors.New("device and fstype must not be empty"))
	}
	if !a.auto() && (len(a.MatchOn) == 0 || slices.ContainsFunc(a.MatchOn, func(name string) bool { return fields[name] == nil })) {
		err = errors.Join(err, errors.New("match_on must be auto, or some of name, device, fstype, opts, dump and pass_num"))
	}
	for _, pattern := range a.Synonyms {
		if _, bad := regexp.Compile(pattern); bad != nil {
			err = errors.Join(err, fmt.Errorf("device_name_regex: %w", bad))
		}
	}
	return err
}

func (a *mountedArgs) auto() bool { return slices.Equal(a.MatchOn, []string{"auto"}) }

func (a *mountedArgs) entry() mounts.Entry {
	options := split(a.Options...)
	if len(options) == 0 {
		options = []string{"defaults"}
	}
	return mounts.Entry{Device: mounts.Unescape(a.Device), Point: a.point(), Type: a.Type, Options: strings.Join(options, ","), Dump: int(a.Dump), Pass: int(a.Pass)}
}

// replaces tells the lines of the fstab that are this mount's.
func (a *mountedArgs) replaces(line mounts.Entry) bool {
	want := a.entry()
	if a.auto() {
		return line.Point == want.Point || line.Device == want.Device && !slices.Contains(shareable, want.Type) && !isBind(split(want.Options))
	}
	return !slices.ContainsFunc(a.MatchOn, func(name string) bool { return fields[name](line) != fields[name](want) })
}

func (k kernel) mounted(ctx context.Context, env *state.Env, args *mountedArgs, triggered bool) (*state.Plan, error) {
	want := args.entry()
	var listed []mounts.Entry
	edit, err := conffile.Plan(env, args.Config, func(lines []string) ([]string, bool) {
		listed = mounts.Find(lines, args.replaces)
		edited, changed := mounts.Replace(lines, args.replaces, &want)
		return edited, changed && args.Persist
	})
	if err != nil {
		return nil, err
	}
	s := &steps{Plan: state.Plan{Comment: want.Point + " is already as it should be"}}
	if _, err := os.Lstat(want.Point); errors.Is(err, fs.ErrNotExist) && args.MakeDir {
		s.add("make "+want.Point, "mkmnt", true, func(context.Context) error { return makePoint(want) })
	} else if errors.Is(err, fs.ErrNotExist) && args.Mount {
		return nil, state.Missing("the mount point %s does not exist: make it, or set mkmnt", want.Point)
	}
	if args.Mount {
		if err := k.planMount(ctx, s, args, noteOf(env, want.Point), listed, triggered); err != nil {
			return nil, err
		}
	}
	// The line comes last: one that cannot be mounted would stop the next boot.
	if change := "new"; edit.Needed() {
		if len(listed) > 0 {
			change = "update"
		}
		s.add("put "+want.Point+" in "+args.Config, "persist", change, func(ctx context.Context) error { return args.save(ctx, edit) })
	}
	return &s.Plan, nil
}

// makePoint makes a file if one is to be bound there.
func makePoint(e mounts.Entry) error {
	if info, err := os.Stat(e.Device); err == nil && !info.IsDir() && isBind(split(e.Options)) {
		return errors.Join(os.MkdirAll(filepath.Dir(e.Point), 0o755), os.WriteFile(e.Point, nil, 0o600))
	}
	return os.MkdirAll(e.Point, 0o755)
}

func (k kernel) planMount(ctx context.Context, s *steps, args *mountedArgs, note note, listed []mounts.Entry, triggered bool) error {
	want := args.entry()
	mount := func(options string) func(context.Context) error {
		return func(ctx context.Context) error {
			if err := k.run(ctx, args.User, "mount", "-t", want.Type, "-o", options, "--", want.Device, want.Point); err != nil {
				return err
			}
			// With nofail, mount succeeds although the device is missing.
			if live, err := k.at(want.Point); err != nil || live == nil {
				return errors.Join(fmt.Errorf("mount succeeded, but nothing is mounted on %s: is the device there?", want.Point), err)
			}
			return note.write(args.settings(want))
		}
	}
	live, err := k.at(want.Point)
	if err != nil {
		return err
	}
	if live != nil {
		same, err := args.isMine(ctx, live)
		if err != nil {
			return err
		}
		reason := "the device changed"
		if same {
			if reason = args.difference(want, live, note, listed); reason == "" && !triggered {
				return nil
			} else if reason == "" {
				reason = "something watched changed"
			}
		}
		// These take few of their options from a remount.
		if same && !strings.HasPrefix(want.Type, "nfs") && !strings.HasPrefix(want.Type, "fuse") {
			s.add("remount "+want.Point, "umount", "remounted, since "+reason, mount(remountOptions(want, live)))
			return nil
		}
		s.add("unmount "+want.Point, "umount", "unmounted, since "+reason, func(ctx context.Context) error {
			return k.run(ctx, args.User, "umount", "--", want.Point)
		})
	}
	s.add("mount "+want.Point, "mount", true, mount(want.Options))
	return nil
}

func (a *mountedArgs) isMine(ctx context.Context, live *mountinfo.Info) (bool, error) {
	want := a.entry()
	named := slices.ContainsFunc(a.Synonyms, func(pattern string) bool {
		at := regexp.MustCompile(pattern).FindStringIndex(live.Source)
		return at != nil && at[0] == 0
	})
	if named || live.FSType == want.Type && slices.Contains(sourceless, want.Type) && !isBind(split(want.Options)) {
		return true, nil
	} else if slices.Contains(sourceless, want.Type) && !isBind(split(want.Options)) {
		return false, nil
	}
	// What is mounted is not taken off for a device that is not there.
	if _, err := os.Stat(want.Device); err != nil && filepath.IsAbs(want.Device) && !strings.HasPrefix(want.Device, "//") && want.Device != live.Source {
		return false, err
	}
	return isOf(ctx, live, want.Device)
}
