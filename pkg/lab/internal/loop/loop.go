// Package loop makes block devices of files. Each carries a label that the
// kernel keeps, so it is found again whatever became of its file or its maker.
package loop

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Major is the major number of every loop device.
const Major = 7

// Create makes an empty, sparse file at path and attaches it to a free device.
// The label has under 64 bytes.
func Create(path string, size int64, label string) error {
	backing, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = backing.Close() }()
	if err := backing.Truncate(size); err != nil {
		return err
	}
	control, err := os.OpenFile("/dev/loop-control", os.O_RDWR, 0)
	if err != nil {
		return fmt.Errorf("a disk needs loop devices (modprobe loop): %w", err)
	}
	defer func() { _ = control.Close() }()
	config := unix.LoopConfig{Fd: uint32(backing.Fd())}
	copy(config.Info.File_name[:], label)
	// Another process may take the free device first.
	const attempts = 1000
	for range attempts {
		if err = attach(control, &config); !errors.Is(err, unix.EBUSY) {
			break
		}
	}
	return err
}

func attach(control *os.File, config *unix.LoopConfig) error {
	number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
	if err != nil {
		return fmt.Errorf("finding a free loop device: %w", err)
	}
	device, err := os.OpenFile(fmt.Sprint("/dev/loop", number), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = device.Close() }()
	if err := unix.IoctlLoopConfigure(int(device.Fd()), config); err != nil {
		return fmt.Errorf("attaching %s, which takes Linux 5.8: %w", device.Name(), err)
	}
	return nil
}

// Minor returns the minor number of the device with that label.
func Minor(label string) (int64, error) {
	minor := int64(-1)
	err := each(func(found string) bool { return found == label }, func(device *os.File) error {
		var stat unix.Stat_t
		err := unix.Fstat(int(device.Fd()), &stat)
		minor = int64(unix.Minor(stat.Rdev))
		return err
	})
	if err == nil && minor < 0 {
		err = fmt.Errorf("the loop device of %s is gone: run hklab down", label)
	}
	return minor, err
}

// Detach frees the devices whose label matches. One that is in use is freed
// when its last user leaves.
func Detach(match func(label string) bool) error {
	return each(match, func(device *os.File) error {
		return unix.IoctlSetInt(int(device.Fd()), unix.LOOP_CLR_FD, 0)
	})
}

// each holds a device open from reading its label until do returns, so that it
// cannot become another's in between.
func each(match func(label string) bool, do func(device *os.File) error) error {
	attached, err := filepath.Glob("/sys/block/loop*/loop")
	if err != nil {
		return err
	}
	var errs []error
	for _, dir := range attached {
		// Others' devices come and go, and a container may see some that it cannot open.
		device, err := os.Open(filepath.Join("/dev", filepath.Base(filepath.Dir(dir))))
		if err != nil {
			continue
		}
		if info, err := unix.IoctlLoopGetStatus64(int(device.Fd())); err == nil && match(unix.ByteSliceToString(info.File_name[:])) {
			if err := do(device); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", device.Name(), err))
			}
		}
		errs = append(errs, device.Close())
	}
	return errors.Join(errs...)
}
