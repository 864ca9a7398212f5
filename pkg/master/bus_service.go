package master

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/internal/broker"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// busKey names the BusRecord among the memos.
const busKey = "bus"

func (m *Master) openBus(listen string) error {
	servers, err := m.busServers()
	if err != nil {
		return err
	}
	if len(servers) == 0 {
		return m.bus.Embed(listen, m.authority, m.parts.Epoch.Record().GetNumber(), m.parts.Fleet)
	}
	keys, err := broker.OpenKeys(m.parts.Store, m.authority)
	if err != nil {
		return err
	}
	return m.bus.Join(servers, keys, m.parts.Fleet)
}

// busServers reads nats:urls. While the pillar does not render, the bus stays where it was.
func (m *Master) busServers() ([]string, error) {
	var last hakubev1.BusRecord
	if err := m.parts.Store.Get(store.Memos, busKey, &last); err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	pillar, err := m.ownPillar()
	if err != nil {
		slog.Warn("the pillar does not render, so the bus stays where it was", "reason", err)
		return last.GetServers(), nil
	}
	settings, err := broker.SettingsOf(pillar)
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	servers := settings.Addresses()
	if !slices.Equal(servers, last.GetServers()) {
		err = m.parts.Store.Write(store.Put(store.Memos, busKey, &hakubev1.BusRecord{Servers: servers}))
	}
	return servers, err
}

// ownPillar is the pillar of orchestrations, as it is on disk.
func (m *Master) ownPillar() (*value.Dict, error) {
	files, err := m.parts.Library.Read("")
	if err != nil {
		return nil, err
	}
	renderer, err := files.Renderer()
	if err != nil {
		return nil, err
	}
	return renderer.Pillar, nil
}

// busWelcome tells a minion where the bus is.
func (m *Master) busWelcome() *hakubev1.Welcome {
	welcome := &hakubev1.Welcome{BusTrustPem: m.bus.TrustPEM()}
	for _, address := range m.bus.Addresses() {
		if host, port, _ := net.SplitHostPort(address); net.ParseIP(host).IsUnspecified() {
			address = net.JoinHostPort("", port)
		}
		welcome.BusAddresses = append(welcome.BusAddresses, address)
	}
	return welcome
}

type busService struct {
	hakubev1.UnimplementedBusServiceServer
	*Master
}

func (m *Master) registerBus(server grpc.ServiceRegistrar) {
	hakubev1.RegisterBusServiceServer(server, busService{Master: m})
}

// IssueBusServer goes by the pillar on disk, so that the servers can be set up before the master moves to them.
func (s busService) IssueBusServer(_ context.Context, request *hakubev1.IssueBusServerRequest) (*hakubev1.IssueBusServerResponse, error) {
	pillar, err := s.ownPillar()
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	settings, err := broker.SettingsOf(pillar)
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	keys, err := broker.OpenKeys(s.parts.Store, s.authority)
	if err != nil {
		return nil, err
	}
	return keys.Issue(settings, request)
}
