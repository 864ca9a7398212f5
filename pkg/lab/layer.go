package lab

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/hakube/hakube/deploy"
	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/lab/internal/files"
)

// maskedUnits would act on the real machine's kernel, devices or consoles.
var maskedUnits = []string{
	"console-getty.service", "getty.target", "getty-static.service", "getty@.service",
	"dev-hugepages.mount", "kmod-static-nodes.service", "modprobe@.service",
	"proc-sys-fs-binfmt_misc.automount", "proc-sys-fs-binfmt_misc.mount", "systemd-binfmt.service",
	"sys-fs-fuse-connections.mount", "sys-kernel-config.mount", "sys-kernel-debug.mount", "sys-kernel-tracing.mount",
	"systemd-journald-audit.socket", "systemd-modules-load.service", "systemd-pstore.service",
	"systemd-remount-fs.service", "systemd-udevd.service", "systemd-udev-trigger.service",
}

// findBinaries returns hakube's binaries beside hklab. A bare lab makes do with
// those that exist.
func (l *Lab) findBinaries(bare bool) ([]string, error) {
	var found []string
	for _, name := range []string{"hkmaster", "hkminion"} {
		path := filepath.Join(filepath.Dir(l.config.Executable), name)
		if _, err := os.Stat(path); err == nil {
			found = append(found, path)
		} else if !bare {
			return nil, exit.Usage(fmt.Errorf("%s must lie beside hklab (make build puts it there): %w", name, err))
		}
	}
	return found, nil
}

// writeLayer writes what all hosts have on top of the root filesystem. The
// binaries are copies, so rebuilding them does not disturb a lab that is up.
func writeLayer(dir, rootfs string, binaries []string) error {
	units := filepath.Join(dir, "etc/systemd/system")
	for from, to := range map[string]string{"lab/host": dir, "systemd": units} {
		folder, err := fs.Sub(deploy.Files, from)
		if err != nil {
			return err
		}
		if err := os.CopyFS(to, folder); err != nil {
			return err
		}
	}
	for _, unit := range maskedUnits {
		if err := os.Symlink("/dev/null", filepath.Join(units, unit)); err != nil {
			return err
		}
	}
	for _, binary := range binaries {
		if err := files.CopyProgram(filepath.Join(dir, "usr/local/bin", filepath.Base(binary)), binary); err != nil {
			return err
		}
	}
	return hideMirrors(dir, rootfs)
}

// hideMirrors leaves the layer's sources.list as apt's only source.
func hideMirrors(dir, rootfs string) error {
	const folder = "etc/apt/sources.list.d"
	mirrors, err := os.ReadDir(filepath.Join(rootfs, folder))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
		return err
	}
	for _, mirror := range mirrors {
		// An overlay takes the character device 0:0 for a file that was removed.
		path := filepath.Join(dir, folder, mirror.Name())
		if err := unix.Mknod(path, unix.S_IFCHR, 0); err != nil {
			return fmt.Errorf("making %s, which must not be on an overlay or NFS: %w", path, err)
		}
	}
	return nil
}
