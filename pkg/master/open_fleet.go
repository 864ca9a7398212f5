package master

import (
	"context"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/broker"
	"github.com/hakube/hakube/pkg/internal/view"
)

func (m *Master) openFleet(config Config) (err error) {
	m.bus = broker.New()
	m.closers = append(m.closers, m.bus.Close)
	if m.parts.Fleet, err = fleet.Open(m.parts.Store, m.authority, m.bus); err != nil {
		return err
	}
	roots := view.Roots{Files: config.FileRoots, Pillar: config.PillarRoots, Builtin: config.Builtin, Grains: config.Grains}
	if roots.Identities, m.recipient, err = openIdentities(m.parts.Store, config.IdentityFiles); err != nil {
		return err
	}
	if m.parts.Library, err = view.Open(m.parts.Store, m.parts.Fleet, roots); err != nil {
		return err
	}
	m.parts.Library.Withhold("nats")
	if err := m.openBus(config.BusListen); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	m.closers = append(m.closers, stop)
	go m.parts.Fleet.ExpireApplications(ctx)
	return nil
}
