package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/systemd"
	"github.com/hakube/hakube/pkg/state"
)

type unitArgs struct {
	Name string `arg:"name,required" doc:"The unit; .service is implied."`
}

// unit is a unit as last seen, with an open connection.
type unit struct {
	systemd.Unit
	name    string
	file    string // see systemd.Manager.FileState
	manager manager
}

// with looks at a unit and calls use while the connection is open.
func (c connector) with(ctx context.Context, name string, use func(*unit) error) error {
	name, err := systemd.UnitName(name)
	if err != nil {
		return err
	}
	return c.use(ctx, func(m manager) error {
		u := &unit{name: name, manager: m}
		if err := u.look(ctx); err != nil {
			return err
		}
		return use(u)
	})
}

func (u *unit) look(ctx context.Context) (err error) {
	if u.Unit, err = u.manager.Look(ctx, u.name); err != nil {
		return err
	}
	u.file, err = u.manager.FileState(ctx, u.name)
	return err
}

func (u *unit) isMasked() bool { return strings.HasPrefix(u.file, "masked") }

// stale tells whether the manager has yet to read the unit's present files.
func (u *unit) stale() bool {
	return u.Outdated || (u.Load == "not-found" && u.file != "") || (u.Load == "masked") != u.isMasked()
}

func (u *unit) reloadManager(ctx context.Context) error {
	if err := u.manager.ReloadManager(ctx); err != nil {
		return err
	}
	return u.look(ctx)
}

// load makes sure that the manager has the unit's present files and can use them.
func (u *unit) load(ctx context.Context) error {
	if u.stale() || u.Load != "loaded" {
		if err := u.reloadManager(ctx); err != nil {
			return err
		}
	}
	switch u.Load {
	case "loaded":
		return nil
	case "not-found":
		return fmt.Errorf("there is no unit %s", u.name)
	case "masked":
		return fmt.Errorf("%s is masked", u.name)
	}
	return u.explain(ctx, fmt.Errorf("systemd cannot load %s: %s", u.name, u.LoadError))
}

// do runs a job and waits for it.
func (u *unit) do(ctx context.Context, verb systemd.Verb, timeout time.Duration) error {
	wait, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("not done within %s", timeout))
	defer cancel()
	if err := u.manager.Do(wait, verb, u.name); err != nil {
		return u.explain(ctx, err)
	}
	return u.look(ctx)
}

// explain adds the unit's state and last log lines to err.
func (u *unit) explain(ctx context.Context, err error) error {
	if u.look(ctx) != nil {
		return err
	}
	err = fmt.Errorf("%w; it is %s", err, u.Unit)
	if log := u.manager.Log(ctx, u.name); log != "" {
		err = fmt.Errorf("%w; its last log lines:\n%s", err, log)
	}
	return err
}

// afterJob puts off a job that would end this process before its result is stored.
func (c connector) afterJob(env *state.Env, verb systemd.Verb, name string) error {
	if env.AfterJob == nil || env.Unrecorded {
		return errors.New("cannot " + string(verb) + " " + name + ": this process runs in it and would end with no result")
	}
	env.AfterJob(func(ctx context.Context) error {
		return c.with(ctx, name, func(u *unit) error { return u.manager.Queue(ctx, verb, u.name) })
	})
	return nil
}
