package self

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/module/internal/systemd"
	"github.com/hakube/hakube/pkg/state"
)

const guardText = `[Unit]
Description=hakube minion: guard of an update
Before=%s
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart="%s" guard --data-dir "%s"
Restart=on-failure
RestartSec=2

[Install]
WantedBy=multi-user.target
`

func (t trial) guardUnit() string { return strings.TrimSuffix(t.Unit, ".service") + "-guard.service" }
func (t trial) guardFile() string { return filepath.Join("/etc/systemd/system", t.guardUnit()) }

// prepare opens a trial, and leaves the program as it is for the guard to replace.
func prepare(ctx context.Context, env *state.Env, args *updateArgs) (t trial, err error) {
	t = trial{Attempt: args.Attempt, Digest: args.Digest, Timeout: args.Timeout, Boot: env.Host.BootID()}
	if !systemd.Booted() {
		return t, errUnmanaged
	}
	manager, err := systemd.Connect(ctx)
	if err != nil {
		return t, err
	}
	defer manager.Close()
	if err := t.locate(ctx, manager, env.DataDir); err != nil {
		return t, err
	}
	lock, err := t.awaitLock(ctx)
	if err != nil {
		return t, err
	}
	defer func() { _ = lock.Close() }()
	if err := remove(t.path("trial.json"), t.path("verdict")); err != nil {
		return t, err
	}
	err = t.stage(func(w io.Writer) error { return env.Master.Fetch(ctx, t.Digest, w) })
	if err == nil {
		err = t.installGuard(ctx, manager)
	}
	if err == nil {
		err = write(t.path("trial.json"), 0o600, func(w io.Writer) error { return json.NewEncoder(w).Encode(t) })
	}
	if err != nil {
		_ = t.close(ctx, manager) // the first error says more
		return t, fmt.Errorf("preparing to replace %s: %w", t.Program, err)
	}
	return t, nil
}

var errUnmanaged = errors.New("this hkminion is not the main process of a systemd service, so nothing would start it again")

// locate finds this process's program, unit and folder.
func (t *trial) locate(ctx context.Context, manager *systemd.Manager, dataDir string) error {
	cgroups, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return err
	}
	if t.Unit = path.Base(systemd.Cgroup(string(cgroups))); !strings.HasSuffix(t.Unit, ".service") {
		return errUnmanaged
	}
	if unit, err := manager.Look(ctx, t.Unit); err != nil {
		return err
	} else if int(unit.MainPID) != os.Getpid() {
		return errUnmanaged
	}
	if t.Program, err = os.Executable(); err != nil {
		return err
	}
	if t.dataDir, err = filepath.Abs(dataDir); strings.ContainsAny(t.Program+t.dataDir, "\"\\%$\n") {
		return fmt.Errorf("a unit cannot name the paths %q and %q", t.Program, t.dataDir)
	}
	return err
}

func (t trial) awaitLock(ctx context.Context) (lock *os.File, err error) {
	err = wait.For(ctx, "the lock of the update", 30*time.Second, nil, func(context.Context) (err error) {
		lock, err = t.lock()
		return err
	})
	return lock, err
}

// stage puts the new program and a copy of the running one beside the program's path.
func (t trial) stage(fetch func(io.Writer) error) error {
	if err := write(t.next(), 0o755, fetch); err != nil {
		return err
	}
	own, err := os.Open(ownProgram)
	if err != nil {
		return err
	}
	defer func() { _ = own.Close() }()
	return write(t.previous(), 0o755, func(w io.Writer) error {
		_, err := io.Copy(w, own)
		return err
	})
}

func (t trial) installGuard(ctx context.Context, manager *systemd.Manager) error {
	err := write(t.guardFile(), 0o644, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, guardText, t.Unit, t.previous(), t.dataDir)
		return err
	})
	if err != nil {
		return err
	}
	if err := errors.Join(manager.Enable(ctx, t.guardUnit()), manager.ReloadManager(ctx)); err != nil {
		return err
	}
	return syncFolderOf(filepath.Join(filepath.Dir(t.guardFile()), "multi-user.target.wants", t.guardUnit()))
}

// ensureGuard starts the guard of an open trial, unless it runs. Every call does so, since the
// process that prepared the trial may have died before it could.
func (t trial) ensureGuard(ctx context.Context) error {
	lock, err := t.lock()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if !t.open() {
		return nil
	}
	manager, err := systemd.Connect(ctx)
	if err != nil {
		return err
	}
	defer manager.Close()
	if _, err := os.Stat(t.guardFile()); err != nil && t.verdict() != "" {
		return remove(t.next(), t.previous()) // a crash cut close short
	}
	return manager.Queue(ctx, systemd.Start, t.guardUnit())
}

// close removes the guard and the spare programs.
func (t trial) close(ctx context.Context, manager *systemd.Manager) error {
	if _, err := os.Stat(t.guardFile()); err == nil {
		if err := manager.Disable(ctx, t.guardUnit()); err != nil {
			return err
		}
	}
	return errors.Join(remove(t.guardFile(), t.next(), t.previous()), manager.ReloadManager(ctx))
}
