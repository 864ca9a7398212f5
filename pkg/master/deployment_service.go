package master

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/master/internal/download"
	"github.com/hakube/hakube/pkg/master/internal/rollout"
	"github.com/hakube/hakube/pkg/master/internal/shelf"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// shortestOffer covers a deployment, and the lag of a token that is made after the offer.
const shortestOffer = time.Hour

type deploymentService struct {
	hakubev1.UnimplementedDeploymentServiceServer
	*Master
}

func (m *Master) registerDeployment(server grpc.ServiceRegistrar) {
	hakubev1.RegisterDeploymentServiceServer(server, deploymentService{Master: m})
}

func (m *Master) shelf() shelf.Shelf {
	s := shelf.Shelf{Dir: filepath.Join(m.parts.DataDir, "hkminion"), Artifacts: m.parts.Artifacts}
	if own, err := os.Executable(); err == nil {
		s.Installed = shelf.InstalledWith(own)
	}
	return s
}

// StepTypes gives the steps that a master adds to its extension's, to be described and checked. They cannot run.
func StepTypes() []orchestrate.StepType { return new(Master).stepTypes() }

func (m *Master) stepTypes() []orchestrate.StepType {
	return []orchestrate.StepType{rollout.Step(m.shelf())}
}

// withDownloads gives the connections of the minions' port that are for gRPC.
func (m *Master) withDownloads(public net.Listener) net.Listener {
	s := m.shelf()
	// A backup holds tokens but not the shelf, so a restored master stocks it when first asked.
	restock := sync.OnceFunc(func() { _, _ = s.Offer("", time.Now().Add(shortestOffer)) })
	return download.Serve(public, func(digest string) (*os.File, error) {
		if file, err := s.Open(digest); err == nil {
			return file, nil
		}
		restock()
		return s.Open(digest)
	})
}

func (s deploymentService) OfferMinion(_ context.Context, request *hakubev1.OfferMinionRequest) (*hakubev1.OfferMinionResponse, error) {
	listen, err := netip.ParseAddrPort(s.address)
	if err != nil {
		return nil, err
	}
	programs, err := s.shelf().Offer(request.GetVersion(), time.Now().Add(max(0, request.GetKeep().AsDuration())).Add(shortestOffer))
	if err != nil {
		return nil, err
	}
	response := &hakubev1.OfferMinionResponse{Programs: programs, Port: uint32(listen.Port())}
	for _, network := range networksOf(listen.Addr()) {
		response.Networks = append(response.Networks, network.String())
	}
	return response, nil
}

// networksOf gives the addresses at which a listener can be reached: IPv4 first, and then by interface.
func networksOf(listen netip.Addr) (networks []netip.Prefix) {
	if !listen.IsUnspecified() {
		return []netip.Prefix{netip.PrefixFrom(listen, listen.BitLen())}
	}
	own, _ := net.InterfaceAddrs() // with none, the operator is asked for one
	for _, address := range own {
		if network, err := netip.ParsePrefix(address.String()); err == nil && network.Addr().IsGlobalUnicast() {
			networks = append(networks, network)
		}
	}
	slices.SortStableFunc(networks, func(a, b netip.Prefix) int { return cmp.Compare(a.Addr().BitLen(), b.Addr().BitLen()) })
	return networks
}

func (s deploymentService) ReadMinion(_ context.Context, request *hakubev1.ReadMinionRequest) (*hakubev1.ReadMinionResponse, error) {
	file, err := s.shelf().Open(request.GetDigest())
	if err != nil {
		return nil, refusal.NotNow("the master offers no hkminion with the digest %.64q", request.GetDigest())
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(file)
	return &hakubev1.ReadMinionResponse{Content: content}, err
}
