package machine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hakube/hakube/pkg/lab/internal/files"
)

// Supervise boots the machine, and again whenever it reboots, until it powers
// off or ctx ends. The process must come from Start, which gives it a mount
// namespace of its own: the disk is then unmounted however the process ends.
func (m Machine) Supervise(ctx context.Context) error {
	if err := m.announceSupervisor(); err != nil {
		return err
	}
	// The first process becomes our child when runc leaves, so we learn how it ends.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	if err := m.clear(ctx); err != nil {
		return err
	}
	if err := m.writeBundle(); err != nil {
		return err
	}
	for ctx.Err() == nil {
		reboot, err := m.runOnce(ctx)
		if err = errors.Join(err, m.clear(context.WithoutCancel(ctx))); err != nil || !reboot {
			return err
		}
	}
	return nil
}

func (m Machine) writeBundle() error {
	layers := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", strings.Join(m.Layers, ":"), m.path("disk"), m.path("work"))
	if err := unix.Mount("overlay", m.path("root"), "overlay", 0, layers); err != nil {
		return fmt.Errorf("mounting an overlay in %s, which must not itself be on an overlay or NFS: %w", m.Dir, err)
	}
	spec := m.spec()
	if err := m.plugSecondDisk(spec.Linux); err != nil {
		return err
	}
	config, err := json.MarshalIndent(spec, "", "  ")
	if err != nil {
		return err
	}
	return files.Write(m.path("config.json"), config)
}

// runOnce lasts for one boot, and reports whether that ended in a reboot.
func (m Machine) runOnce(ctx context.Context) (reboot bool, err error) {
	first, err := m.boot(context.WithoutCancel(ctx))
	if err != nil {
		return false, err
	}
	defer context.AfterFunc(ctx, func() {
		_ = first.Kill()
		// The first process cannot end while another is frozen.
		for _, dir := range findCgroups(cgroupRoot, m.ownsCgroup) {
			killMembers(dir)
		}
	})()
	state, err := first.Wait()
	if err != nil {
		return false, err
	}
	// reboot(2) in a PID namespace ends it as if by SIGHUP, and a power-off by SIGINT.
	status, ok := state.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && status.Signal() == syscall.SIGHUP, nil
}

// boot wires the network between making the container and starting it, so
// systemd never sees a host without one.
func (m Machine) boot(ctx context.Context) (*os.Process, error) {
	create := m.runc(ctx, "create", "--bundle", m.Dir, "--pid-file", m.path("init.pid"), m.Name)
	create.Stdout, create.Stderr = os.Stdout, os.Stderr
	if err := create.Run(); err != nil {
		return nil, fmt.Errorf("runc create: %w", err)
	}
	text, err := os.ReadFile(m.path("init.pid"))
	if err != nil {
		return nil, err
	}
	pid, err := strconv.Atoi(string(text))
	if err != nil {
		return nil, err
	}
	if err := m.Port.Plug(pid); err != nil {
		return nil, err
	}
	if err := m.connect(); err != nil {
		return nil, err
	}
	if out, err := m.runc(ctx, "start", m.Name).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("runc start: %w: %s", err, out)
	}
	return os.FindProcess(pid)
}
