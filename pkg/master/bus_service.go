package master

import (
	"context"
	"log/slog"
	"net"
	"slices"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/internal/broker"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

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

// busServers reads nats:urls. A half-edited pillar must not keep the master from starting, so the bus then stays where it was.
func (m *Master) busServers() ([]string, error) {
	last, err := broker.StoredServers(m.parts.Store)
	if err != nil {
		return nil, err
	}
	settings, err := m.busSettings()
	if err != nil {
		slog.Error("cannot read nats:urls, so the bus stays where it was; mend the pillar, and restart to move it", "reason", err)
		return last, nil
	}
	servers := settings.Addresses()
	if !slices.Equal(servers, last) {
		err = broker.StoreServers(m.parts.Store, servers)
	}
	return servers, err
}

// busSettings come from the pillar of orchestrations, as it is on disk.
func (m *Master) busSettings() (broker.Settings, error) {
	files, err := m.parts.Library.Read("")
	if err != nil {
		return broker.Settings{}, err
	}
	renderer, err := files.Renderer()
	if err != nil {
		return broker.Settings{}, err
	}
	return broker.SettingsOf(renderer.Pillar)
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
	settings, err := s.busSettings()
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	keys, err := broker.OpenKeys(s.parts.Store, s.authority)
	if err != nil {
		return nil, err
	}
	return keys.Issue(settings, request)
}
