// Package minion is the agent on each machine. It dials out to the master,
// listens on nothing, and runs each job it is given at most once.
package minion

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"

	"github.com/hakube/hakube/pkg/state"
)

type minion struct {
	config   Config
	address  string
	folder   folder
	registry *state.Registry
	log      *slog.Logger
	// instance names this process. The master binds each job to one.
	instance string
	link     *link
	jobs     *jobs
	// renewal is signalled when the master asks for one.
	renewal chan struct{}

	mu         sync.Mutex
	session    *session
	complaints map[string]string
}

// Serve enrols the minion if need be, then serves the master until ctx ends.
// It returns earlier only if the minion is refused or cannot use its folder.
// ready is called once the folder is claimed, since the master may be long away.
func Serve(ctx context.Context, config Config, registry *state.Registry, log *slog.Logger, ready func()) error {
	m := &minion{config: config, folder: folder(config.DataDir), registry: registry, log: log, instance: rand.Text(), renewal: make(chan struct{}, 1)}
	var err error
	if m.address, err = masterAddress(config.Master); err != nil {
		return err
	}
	lock, err := m.folder.claim()
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	ready()
	if _, claimed := config.Grains.Get("roles"); claimed {
		log.Warn(`the static grain "roles" has no effect: roles come from a token, or from "hkmaster role add"`)
	}

	if err := m.leaveIfCloned(thisMachine()); err != nil {
		return err
	}
	who, err := m.establish(ctx)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	if m.link, err = newLink(config, who); err != nil {
		return err
	}
	defer m.link.close()
	if m.jobs, err = openJobs(ctx, m); err != nil {
		return err
	}
	defer m.jobs.interrupt()
	m.submitToWatchdog(ctx)
	renewing, stopRenewing := context.WithCancel(ctx)
	var working sync.WaitGroup
	defer working.Wait() // the folder stays claimed until the last write
	defer stopRenewing()
	working.Go(func() { m.keepRenewed(renewing, who) })
	return unlessStopped(ctx, m.keepSession(ctx))
}

func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		return nil
	}
	return err
}

// complain logs a trouble once, however long it lasts.
func (m *minion) complain(what string, cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.complaints[what] != cause.Error() {
		if m.complaints == nil {
			m.complaints = map[string]string{}
		}
		m.complaints[what] = cause.Error()
		m.log.Warn(what, "master", m.address, "detail", cause)
	}
}
