package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/hakube/hakube/pkg/lab/internal/files"
	"github.com/hakube/hakube/pkg/lab/internal/machine"
)

// Add boots one more host and, unless the lab is bare, enrols it with roles.
func (l *Lab) Add(ctx context.Context, name string, roles []string) error {
	r, unlock, err := l.loadLocked(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	host, err := r.add(name, roles...)
	if err != nil {
		return err
	}
	// The token comes first, so that a master that is down or refuses the roles leaves no host behind.
	var token string
	if !r.Bare {
		if token, err = l.createToken(ctx, r, host); err != nil {
			return err
		}
	}
	if err := l.save(r); err != nil {
		return err
	}
	if err := l.createHost(ctx, r, host); err != nil || r.Bare {
		return err
	}
	return l.enrol(ctx, r, host, token)
}

// Start boots a host that is down, and waits until it is up.
func (l *Lab) Start(ctx context.Context, name string) error {
	return l.change(ctx, name, func(m machine.Machine) error { return l.boot(ctx, m) })
}

// Crash ends all of a host's processes at once, and leaves it down.
func (l *Lab) Crash(ctx context.Context, name string) error {
	return l.change(ctx, name, func(m machine.Machine) error { return m.Kill(ctx) })
}

// Partition drops all packets between a host and those of from, or all others, until
// Heal. It replaces the host's earlier partition.
func (l *Lab) Partition(ctx context.Context, name string, from []string) error {
	var numbers []uint8
	for _, other := range from {
		m, err := l.machineNamed(other)
		if err != nil {
			return err
		}
		numbers = append(numbers, m.Port.Number)
	}
	return l.change(ctx, name, func(m machine.Machine) error { return m.Partition(numbers) })
}

// Heal undoes Partition.
func (l *Lab) Heal(ctx context.Context, name string) error {
	return l.change(ctx, name, machine.Machine.Heal)
}

// Supervise is the body of `hklab supervise HOST`, the process that the lab
// starts behind each host. It returns when the host is off.
func (l *Lab) Supervise(ctx context.Context, name string) error {
	m, err := l.machineNamed(name)
	if err != nil {
		return err
	}
	return m.Supervise(ctx)
}

func (l *Lab) change(ctx context.Context, name string, do func(machine.Machine) error) error {
	r, unlock, err := l.loadLocked(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	host, err := r.find(name)
	if err != nil {
		return err
	}
	return do(l.machine(r, host))
}

// loadLocked waits for other commands that change the lab.
func (l *Lab) loadLocked(ctx context.Context) (r *record, unlock func(), err error) {
	if _, err := l.load(); err != nil {
		return nil, nil, err
	}
	if unlock, err = files.Lock(ctx, l.config.Dir); err != nil {
		return nil, nil, err
	}
	if r, err = l.readRecord(); err == nil && !l.networkSwitch().Exists() {
		err = fmt.Errorf("the lab in %s has lost its network, as when the real machine reboots: run hklab down", l.config.Dir)
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return r, unlock, nil
}

func (l *Lab) createHost(ctx context.Context, r *record, host hostRecord) error {
	m := l.machine(r, host)
	if err := m.Create(); err != nil {
		return err
	}
	return l.boot(ctx, m)
}

func (l *Lab) boot(ctx context.Context, m machine.Machine) error {
	supervisor := exec.CommandContext(context.WithoutCancel(ctx), l.config.Executable, "supervise", m.Name)
	supervisor.Env = []string{"PATH=" + os.Getenv("PATH"), "HKLAB_DIR=" + l.config.Dir}
	return m.Start(ctx, supervisor)
}
