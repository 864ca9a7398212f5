package self

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"syscall"

	"github.com/hakube/hakube/pkg/grains"
	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/module/internal/systemd"
)

// Guard takes the open trial of a data folder to its end. Cut short anywhere, it can be run again.
// After a reboot it calls ready only once the old program is back, so that units which wait for it never run the new.
func Guard(ctx context.Context, dataDir string, log *slog.Logger, ready func()) error {
	ready = sync.OnceFunc(ready)
	lock, err := trial{dataDir: dataDir}.awaitLock(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	t, err := readTrial(dataDir)
	if err != nil {
		return err
	} else if !t.open() {
		ready()
		return nil
	}
	manager, err := systemd.Connect(ctx)
	if err != nil {
		return err
	}
	defer manager.Close()
	rebooted := grains.NewHost("", nil).BootID() != t.Boot
	if !rebooted {
		ready()
	}
	if err := t.judge(ctx, unit{manager, t.Unit}, rebooted); err != nil {
		return err
	}
	ready()
	log.Info("the update has ended", "program", t.Program, "verdict", t.verdict())
	return t.close(ctx, manager)
}

// service is the minion, as its guard handles it.
type service interface {
	// restart returns once the program has said that it is ready.
	restart(context.Context) error
	// replace ends the program whether or not it heeds signals, and has it started again.
	replace(context.Context) error
}

// judge leaves in place the program that the verdict names.
func (t trial) judge(ctx context.Context, minion service, rebooted bool) error {
	if t.verdict() == "" {
		failure := errors.New("the machine rebooted before the new one had answered")
		if !rebooted {
			failure = t.try(ctx, minion)
		}
		if ctx.Err() != nil { // the guard's next start goes on
			return context.Cause(ctx)
		}
		// A full disk must not keep the old program from coming back.
		if failure != nil && t.decide(failure.Error()) != nil {
			slog.Warn("cannot record the verdict", "verdict", failure)
		}
	}
	if t.verdict() == kept {
		return nil
	}
	// A link needs no space, and leaves the guard its own file.
	if err := errors.Join(remove(t.next()), os.Link(t.previous(), t.next())); err != nil {
		return err
	}
	if err := t.moveIn(); err != nil {
		return err
	}
	return minion.replace(ctx)
}

// try returns nil once there is a verdict.
func (t trial) try(ctx context.Context, minion service) error {
	if err := t.moveIn(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the new one could not be moved into place: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	if err := minion.restart(ctx); ctx.Err() != nil {
		return fmt.Errorf("the new one was not ready within %s", t.Timeout)
	} else if err != nil {
		return fmt.Errorf("the new one did not start: %w", err)
	}
	unanswered := fmt.Errorf("the new one did not answer the master within %s", t.Timeout)
	if wait.For(ctx, "a verdict", t.Timeout, nil, func(context.Context) error {
		if t.verdict() == "" {
			return unanswered
		}
		return nil
	}) != nil {
		return unanswered
	}
	return nil
}

func (t trial) moveIn() error {
	if err := os.Rename(t.next(), t.Program); err != nil {
		return err
	}
	return syncFolderOf(t.Program)
}

type unit struct {
	manager *systemd.Manager
	name    string
}

func (u unit) restart(ctx context.Context) error { return u.manager.Do(ctx, systemd.Restart, u.name) }

func (u unit) replace(ctx context.Context) error {
	seen, err := u.manager.Look(ctx, u.name)
	if err != nil {
		return err
	}
	if seen.MainPID > 0 {
		_ = syscall.Kill(int(seen.MainPID), syscall.SIGKILL) // it may have just ended
	}
	return errors.Join(u.manager.ResetFailed(ctx, u.name), u.manager.Queue(ctx, systemd.Restart, u.name))
}
