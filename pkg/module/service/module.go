// Package service manages systemd units.
package service

import (
	"context"

	"github.com/hakube/hakube/pkg/module/internal/systemd"
	"github.com/hakube/hakube/pkg/state"
)

// manager is the part of systemd.Manager that this package uses.
type manager interface {
	Look(ctx context.Context, unit string) (systemd.Unit, error)
	FileState(ctx context.Context, unit string) (string, error)
	Log(ctx context.Context, unit string) string
	Do(ctx context.Context, verb systemd.Verb, unit string) error
	Queue(ctx context.Context, verb systemd.Verb, unit string) error
	ResetFailed(ctx context.Context, unit string) error
	ReloadManager(ctx context.Context) error
	Enable(ctx context.Context, unit string) error
	Disable(ctx context.Context, unit string) error
	Mask(ctx context.Context, unit string, runtime bool) error
	Unmask(ctx context.Context, unit string, runtime bool) error
	Files(ctx context.Context) (map[string]string, error)
	Running(ctx context.Context) ([]string, error)
	Close()
}

// connector opens a connection. A plan and its Apply each have their own,
// since a plan may never be applied.
type connector func(context.Context) (manager, error)

// Module gives the service states and functions.
func Module() state.Module {
	c := connector(func(ctx context.Context) (manager, error) { return systemd.Connect(ctx) })
	return state.Module{
		States: []state.Definition{
			state.DefineWatcher("service.running", "Keep a unit running, and restart it when something watched changes.", c.running).Durable(),
			state.DefineWatcher("service.dead", "Keep a unit stopped.", c.dead),
			state.Define("service.enabled", "Start a unit at boot.", c.atBoot(true)),
			state.Define("service.disabled", "Do not start a unit at boot.", c.atBoot(false)),
			state.Define("service.masked", "Forbid starting a unit.", c.masked),
			state.Define("service.unmasked", "Remove a unit's mask.", c.unmasked),
			state.Define("service.mod_watch", "React in every run as if something watched had changed.", c.modWatch),
		},
		Functions: []state.Function{
			state.Query("service.status", "Tell whether a unit is active.", c.tells((*unit).Up, true)),
			state.Query("service.available", "Tell whether a unit exists.", c.tells((*unit).exists, true)),
			state.Query("service.missing", "Tell whether there is no such unit.", c.tells((*unit).exists, false)),
			state.Query("service.enabled", "Tell whether a unit starts at boot, or has no such setting.", c.tells((*unit).isEnabled, true)),
			state.Query("service.disabled", "Give the opposite of service.enabled.", c.tells((*unit).isEnabled, false)),
			state.Query("service.masked", "Tell whether a unit is masked.", c.isMasked),
			state.Query("service.get_all", "List the units that have a file.", c.withFiles()),
			state.Query("service.get_enabled", "List the units that start at boot.", c.withFiles("enabled")),
			state.Query("service.get_disabled", "List the units that could start at boot, but do not.", c.withFiles("disabled")),
			state.Query("service.get_static", "List the units that cannot be enabled.", c.withFiles("static")),
			state.Query("service.get_running", "List the units that are running.", c.getRunning),
			state.Query("service.inspect", "Give a unit's state, its count of automatic restarts, and its last log lines.", c.inspect),
			state.Query("service.logs", "Give the last lines of some units in the journal, by unit.", logs),
			state.Action("service.start", "Start a unit.", c.job(systemd.Start)).HeldInTests(),
			state.Action("service.stop", "Stop a unit.", c.job(systemd.Stop)).HeldInTests(),
			state.Action("service.restart", "Restart a unit. An active one whose file has X-Hakube-Permit waits for the master's permit.", c.job(systemd.Restart)).HeldInTests(),
			state.Action("service.reload", "Make a unit read its configuration again.", c.job(systemd.Reload)).HeldInTests(),
			state.Action("service.force_reload", "Reload a unit if it can be, and otherwise restart it.", c.forceReload).HeldInTests(),
			state.Action("service.enable", "Start a unit at boot.", applying(c.atBoot(true))).HeldInTests(),
			state.Action("service.disable", "Do not start a unit at boot.", applying(c.atBoot(false))).HeldInTests(),
			state.Action("service.mask", "Forbid starting a unit.", applying(c.masked)).HeldInTests(),
			state.Action("service.unmask", "Remove a unit's mask.", applying(c.unmasked)).HeldInTests(),
			state.Action("service.systemctl_reload", "Make systemd read its unit files again.", c.systemctlReload).HeldInTests(),
		},
	}
}
