// Package manager drives apt, dnf and zypper through one interface.
package manager

import (
	"context"
	"io/fs"
	"sync"
	"time"
)

// Kind names a package manager.
type Kind string

// The package managers.
const (
	Apt    Kind = "apt"
	Dnf    Kind = "dnf"
	Zypper Kind = "zypper"
)

// Target is a package as the inventory names it, with an exact version unless any will do; or else a file.
// The caller has checked that Name cannot be taken for an option or a pattern.
type Target struct{ Name, Version, File string }

// Options adjust an operation. A manager reads those that it has.
type Options struct {
	FromRepo                            string
	SkipVerify, NoRecommends, Reinstall bool
	// DistUpgrade is nil for the manager's usual way to take every update.
	DistUpgrade *bool
	// These are dnf's, each with commas between names.
	EnableRepos, DisableRepos, DisableExcludes string
}

// Offer is what the repositories have of a package.
type Offer struct {
	Versions []string
	// Candidate is the version that the manager's own rules prefer, or "" if it does not tell.
	Candidate string
}

// Backend is one package manager. Its queries go by the lists at hand.
type Backend interface {
	// Refresh with strict fails if any source does, and otherwise follows the machine's settings.
	Refresh(ctx context.Context, strict bool, o Options) error
	// RefreshOne fetches one source, given as apt's line or else by name.
	RefreshOne(ctx context.Context, source string, importKeys bool) error
	// Offers leaves out the names that no real package has.
	Offers(ctx context.Context, names []string, o Options) (map[string]Offer, error)
	// Install also upgrades and downgrades.
	Install(ctx context.Context, targets []Target, o Options) error
	Remove(ctx context.Context, targets []Target, purge bool) error
	// Upgrades gives the version of each package that Upgrade would install.
	Upgrades(ctx context.Context, o Options) (map[string]string, error)
	Upgrade(ctx context.Context, o Options) error
	Hold(ctx context.Context, names []string, held bool) error
	// NameOf reads the name of the package in a file.
	NameOf(ctx context.Context, file string) (string, error)

	files(context.Context) (layout, error)
	inventory(context.Context) (*Inventory, error)
}

// layout holds patterns of a manager's files, relative to the root.
type layout struct {
	// database changes with what is installed or held, sources with the repositories, and lists with a refresh.
	database, sources, lists []string
}

// Machine is where a manager runs.
type Machine struct {
	Root fs.FS
	// Env is added to the programs' environment.
	Env []string
	// CA is trusted beside the system's authorities.
	CA string
	// Memory is shared by the managers of one run.
	Memory *Memory
}

// Memory spares the states of a run from asking again. The zero value is ready.
type Memory struct {
	mu          sync.Mutex
	rpm         *rpmSettings
	inventories map[string]*Inventory // by the stamp of the database
	refreshed   map[string]bool       // by the stamp of the sources
}

// Manager is a Backend with a memory.
type Manager struct {
	Backend
	Kind    Kind
	machine Machine
}

// New gives the manager of that kind.
func New(kind Kind, machine Machine) *Manager {
	backend := map[Kind]Backend{Apt: apt{machine}, Dnf: dnf{rpm{machine}}, Zypper: zypper{rpm{machine}}}[kind]
	return &Manager{backend, kind, machine}
}

// Inventory reads the database only if its files have changed since the run last did. The result must not be changed.
func (m *Manager) Inventory(ctx context.Context) (*Inventory, error) {
	files, err := m.files(ctx)
	if err != nil {
		return nil, err
	}
	stamp, memory := string(m.Kind)+m.machine.stamp(files.database), m.machine.Memory
	memory.mu.Lock()
	known := memory.inventories[stamp]
	memory.mu.Unlock()
	if known != nil {
		return known, nil
	}
	return m.Reread(ctx)
}

// Reread is Inventory for a caller that has just changed something.
func (m *Manager) Reread(ctx context.Context) (*Inventory, error) {
	files, err := m.files(ctx)
	if err != nil {
		return nil, err
	}
	stamp, memory := string(m.Kind)+m.machine.stamp(files.database), m.machine.Memory
	have, err := m.inventory(ctx)
	if err != nil {
		return nil, err
	}
	memory.mu.Lock()
	defer memory.mu.Unlock()
	memory.inventories = map[string]*Inventory{stamp: have}
	return have, nil
}

// Freshen refreshes the lists, unless they are younger than both maxAge and the sources. Without always, it also
// does nothing if this run has already refreshed the same sources.
func (m *Manager) Freshen(ctx context.Context, always bool, maxAge time.Duration, o Options) error {
	files, err := m.files(ctx)
	if err != nil {
		return err
	}
	if m.ListsAreYounger(ctx, maxAge) {
		return nil
	}
	stamp, memory := string(m.Kind)+m.machine.stamp(files.sources), m.machine.Memory
	memory.mu.Lock()
	done := memory.refreshed[stamp]
	memory.mu.Unlock()
	if done && !always {
		return nil
	}
	if err := m.Refresh(ctx, false, o); err != nil {
		return err
	}
	// dnf leaves out the repositories that these options turn off.
	if m.Kind != Dnf || o.FromRepo == "" && o.DisableRepos == "" {
		memory.mu.Lock()
		defer memory.mu.Unlock()
		memory.refreshed = map[string]bool{stamp: true}
	}
	return nil
}

// ListsAreYounger tells whether the last refresh was within maxAge, and after the last change to the sources.
func (m *Manager) ListsAreYounger(ctx context.Context, maxAge time.Duration) bool {
	files, err := m.files(ctx)
	if err != nil || maxAge == 0 {
		return false
	}
	fetched := m.machine.newest(files.lists)
	return time.Since(fetched) < maxAge && fetched.After(m.machine.newest(files.sources))
}
