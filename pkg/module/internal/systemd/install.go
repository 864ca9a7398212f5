package systemd

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	bus "github.com/godbus/dbus/v5"
)

// FileState is what "systemctl is-enabled" prints, or "" for a unit with no
// file. It is read from disk, whatever the manager has loaded.
func (m *Manager) FileState(ctx context.Context, unit string) (string, error) {
	var s string
	err := m.raw.CallWithContext(ctx, busName+".Manager.GetUnitFileState", 0, unit).Store(&s)
	if isBusError(err, "org.freedesktop.DBus.Error.FileNotFound", "org.freedesktop.systemd1.NoSuchUnit") {
		return "", nil
	}
	return s, failed("find the file of", unit, err)
}

// Enable makes the unit start at boot.
func (m *Manager) Enable(ctx context.Context, unit string) error {
	installable, _, err := m.conn.EnableUnitFilesContext(ctx, []string{unit}, false, false)
	if err == nil && !installable {
		return fmt.Errorf("enable %s: its file has no [Install] section", unit)
	}
	return failed("enable", unit, err)
}

// Disable undoes Enable.
func (m *Manager) Disable(ctx context.Context, unit string) error {
	_, err := m.conn.DisableUnitFilesContext(ctx, []string{unit}, false)
	return failed("disable", unit, err)
}

// Mask forbids starting the unit; with runtime, only until the next boot.
func (m *Manager) Mask(ctx context.Context, unit string, runtime bool) error {
	_, err := m.conn.MaskUnitFilesContext(ctx, []string{unit}, runtime, false)
	return failed("mask", unit, err)
}

// Unmask undoes Mask.
func (m *Manager) Unmask(ctx context.Context, unit string, runtime bool) error {
	_, err := m.conn.UnmaskUnitFilesContext(ctx, []string{unit}, runtime)
	return failed("unmask", unit, err)
}

func isBusError(err error, names ...string) bool {
	e, ok := errors.AsType[bus.Error](err)
	return ok && slices.Contains(names, e.Name)
}

// Files gives the state of every unit file by its name, as FileState would.
func (m *Manager) Files(ctx context.Context) (map[string]string, error) {
	files, err := m.conn.ListUnitFilesContext(ctx)
	states := map[string]string{}
	for _, file := range files {
		states[path.Base(file.Path)] = file.Type
	}
	return states, failed("list the files of", "systemd", err)
}

// Running lists the units that have a running process.
func (m *Manager) Running(ctx context.Context) (names []string, err error) {
	units, err := m.conn.ListUnitsFilteredContext(ctx, []string{"running"})
	for _, unit := range units {
		names = append(names, unit.Name)
	}
	return names, failed("list the units of", "systemd", err)
}
