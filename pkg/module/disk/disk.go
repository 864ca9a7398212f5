// Package disk gives containerd's folder a disk of its own, and never destroys or hides data to do so.
package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/sys/mountinfo"

	"github.com/hakube/hakube/pkg/module/internal/conffile"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/mounts"
	"github.com/hakube/hakube/pkg/module/internal/systemd"
	"github.com/hakube/hakube/pkg/state"
)

const (
	fstab = "/etc/fstab"
	unit  = "containerd.service"
	// dropIn is written before the fstab's line and removed after it, so it tells that there is something to undo.
	dropIn = "/etc/systemd/system/" + unit + ".d/hakube-disk.conf"
	// ownOption marks our line, and keeps the name by which the disk was asked for.
	ownOption   = "x-hakube.device="
	unitTimeout = 5 * time.Minute
)

// Module gives the disk states.
func Module() state.Module {
	return state.Module{States: []state.Definition{
		state.Define("disk.dedicated", "Keep containerd's folder on a disk of its own. Only an empty disk is formatted.", dedicated),
		state.Define("disk.released", "Unmount the disk of disk.dedicated, and forget it. Its data stays on it.", released),
	}}
}

type folderArgs struct {
	Name string `arg:"name,required" doc:"containerd's folder."`
}

// Validate checks the path, which goes into a unit.
func (a *folderArgs) Validate() error {
	if !filepath.IsAbs(a.Name) || filepath.Clean(a.Name) != a.Name || a.Name == "/" || strings.ContainsAny(a.Name, " \t\r\n%\\\"'") {
		return errors.New("name must be a plain absolute path, such as /var/lib/containerd")
	}
	return nil
}

// askedAs gives the device for which a line was written, or "" if it is not ours.
func askedAs(e mounts.Entry) string {
	_, rest, _ := strings.Cut(e.Options, ownOption)
	device, _, _ := strings.Cut(rest, ",")
	return device
}

func (a *folderArgs) isOurs(e mounts.Entry) bool { return e.Point == a.Name && askedAs(e) != "" }

// listed gives the fstab's line for the folder, or nil.
func (a *folderArgs) listed() (*mounts.Entry, error) {
	text, err := os.ReadFile(fstab)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	switch found := mounts.Find(conffile.Lines(string(text)), func(e mounts.Entry) bool { return e.Point == a.Name }); len(found) {
	case 0:
		return nil, nil
	case 1:
		return &found[0], nil
	}
	return nil, fmt.Errorf("%s has several lines for %s: leave one at most", fstab, a.Name)
}

// list replaces our line, or with nil removes it.
func (a *folderArgs) list(ctx context.Context, env *state.Env, line *mounts.Entry) error {
	edit, err := conffile.Plan(env, fstab, func(lines []string) ([]string, bool) { return mounts.Replace(lines, a.isOurs, line) })
	if err != nil {
		return err
	}
	return edit.Apply(ctx)
}

// guard keeps containerd from starting, and filling the system's disk, without its own.
func (a *folderArgs) guard() hostfile.File {
	return hostfile.File{Path: dropIn, MakeDirs: true,
		Content: fmt.Appendf(nil, "# Managed by hakube.\n[Unit]\nRequiresMountsFor=%s\nAssertPathIsMountPoint=%[1]s\n", a.Name)}
}

// requireIdle fails while containers have their files in the folder.
func (a *folderArgs) requireIdle(id string) error {
	all, err := mountinfo.GetMounts(nil)
	if err == nil && slices.ContainsFunc(all, func(m *mountinfo.Info) bool { return uses(m, a.Name) }) {
		return fmt.Errorf("containers are running from %[1]s, so its disk cannot change now: run \"hkmaster node maintenance %[2]s on\", "+
			"\"hkmaster run %[2]s state.apply hakube.stop\", \"hkmaster orch run kubernetes\" and \"hkmaster node maintenance %[2]s off\"", a.Name, id)
	}
	return err
}

func uses(m *mountinfo.Info, folder string) bool {
	return strings.HasPrefix(m.Mountpoint, folder+"/") || strings.Contains(m.VFSOptions, "="+folder+"/")
}

// whileStopped runs change with containerd down, and then starts it if it was up.
func (a *folderArgs) whileStopped(ctx context.Context, id string, change func() error) error {
	manager, err := systemd.Connect(ctx)
	if err != nil {
		return err
	}
	defer manager.Close()
	do := func(verb systemd.Verb) error {
		ctx, cancel := context.WithTimeoutCause(ctx, unitTimeout, fmt.Errorf("not done within %s", unitTimeout))
		defer cancel()
		return manager.Do(ctx, verb, unit)
	}
	was, err := manager.Look(ctx, unit)
	if err != nil {
		return err
	}
	running := was.Active != "inactive" && was.Active != "failed"
	if running {
		err = do(systemd.Stop)
	}
	// A container may have started since the plan was made.
	if err == nil {
		err = a.requireIdle(id)
	}
	if err == nil {
		err = change()
	}
	if err = errors.Join(err, manager.ReloadManager(ctx)); running {
		return errors.Join(err, do(systemd.Start))
	}
	return err
}
