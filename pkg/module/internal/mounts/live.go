package mounts

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/hakube/hakube/pkg/module/internal/systemd"
	"github.com/hakube/hakube/pkg/module/internal/tool"
)

// At gives the uppermost mount on a folder, or nil.
func At(folder string) (*mountinfo.Info, error) {
	// A dead server's mount cannot be resolved, but may be named exactly.
	point, err := filepath.EvalSymlinks(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		point = filepath.Clean(folder)
	}
	found, err := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != point, false })
	for _, m := range slices.Backward(found) {
		if !slices.ContainsFunc(found, func(above *mountinfo.Info) bool { return above != m && above.Parent == m.ID }) {
			return m, err
		}
	}
	return nil, err
}

// IsTag tells a device that is named as in UUID=... or LABEL=...
func IsTag(device string) bool {
	tag, _, found := strings.Cut(device, "=")
	return found && slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag)
}

// IsOf tells whether a mount is of a block device, which is given by any of its paths or by a tag.
func IsOf(ctx context.Context, m *mountinfo.Info, device string) (bool, error) {
	if IsTag(device) {
		path, err := tool.Run(ctx, "findfs", device)
		if err != nil {
			return false, err
		}
		device = strings.TrimSpace(path)
	}
	number, isBlock := deviceNumber(device)
	// btrfs gives its mounts numbers of its own.
	source, sourceIsBlock := deviceNumber(m.Source)
	return isBlock && (int(unix.Major(number)) == m.Major && int(unix.Minor(number)) == m.Minor || sourceIsBlock && source == number), nil
}

func deviceNumber(path string) (number uint64, isBlock bool) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return stat.Rdev, err == nil && stat.Mode&unix.S_IFMT == unix.S_IFBLK
}

// TellSystemd makes it read a changed fstab. It would otherwise unmount what it takes for a former line's.
func TellSystemd(ctx context.Context) error {
	if !systemd.Booted() || os.Geteuid() != 0 {
		return nil
	}
	manager, err := systemd.Connect(ctx)
	if err != nil {
		return err
	}
	defer manager.Close()
	return manager.ReloadManager(ctx)
}
