package service

import (
	"context"
	"errors"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/systemd"
	"github.com/hakube/hakube/pkg/uplink"
)

// fake is a service manager with one unit, and a master. It records what changes anything.
type fake struct {
	uplink.Master
	unit     systemd.Unit
	file     string
	crashing bool // each look finds a new main process
	refusal  error
	looks    int
	calls    []string
}

func longRunning() *fake {
	return &fake{file: "enabled", unit: systemd.Unit{Load: "loaded", Active: "active", Sub: "running", MainPID: 7, Uptime: time.Hour, CanReload: true}}
}

func inState(active, sub string) *fake {
	return &fake{file: "enabled", unit: systemd.Unit{Load: "loaded", Active: active, Sub: sub}}
}

func (f *fake) connect(context.Context) (manager, error) { return f, nil }

func (f *fake) record(call string) error {
	f.calls = append(f.calls, call)
	return nil
}

func (f *fake) Look(context.Context, string) (systemd.Unit, error) {
	f.looks++
	if f.crashing {
		f.unit.MainPID++
	}
	return f.unit, nil
}

func (f *fake) Do(_ context.Context, verb systemd.Verb, _ string) error {
	f.unit.Active, f.unit.Sub, f.unit.MainPID = "active", "running", f.unit.MainPID+1
	if verb == systemd.Stop {
		f.unit.Active, f.unit.Sub, f.unit.MainPID = "inactive", "dead", 0
	}
	return f.record(string(verb))
}

func (f *fake) Queue(_ context.Context, verb systemd.Verb, _ string) error {
	return f.record("queue " + string(verb))
}

func (f *fake) ReloadManager(context.Context) error {
	f.unit.Outdated = false
	if f.file != "" && f.file != "masked" {
		f.unit.Load = "loaded"
	}
	return f.record("daemon-reload")
}

func (f *fake) setFile(state, call string) error {
	f.file = state
	return f.record(call)
}

func (f *fake) Permit(_ context.Context, service string) (func(), error) {
	return func() { f.calls = append(f.calls, "release") }, errors.Join(f.record("permit "+service), f.refusal)
}

func (f *fake) FileState(context.Context, string) (string, error) { return f.file, nil }
func (f *fake) Log(context.Context, string) string                { return "cannot bind" }
func (f *fake) ResetFailed(context.Context, string) error         { return f.record("reset") }
func (f *fake) Enable(context.Context, string) error              { return f.setFile("enabled", "enable") }
func (f *fake) Disable(context.Context, string) error             { return f.setFile("disabled", "disable") }
func (f *fake) Mask(context.Context, string, bool) error          { return f.setFile("masked", "mask") }
func (f *fake) Files(context.Context) (map[string]string, error) {
	return map[string]string{"app.service": f.file, "a.timer": "static"}, nil
}
func (f *fake) Running(context.Context) ([]string, error)  { return nil, nil }
func (f *fake) Unmask(context.Context, string, bool) error { return f.setFile("disabled", "unmask") }
func (f *fake) Close()                                     {}
