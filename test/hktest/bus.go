package hktest

import (
	"fmt"
	"net/netip"
	"os/exec"
	"path/filepath"
	"strings"
)

// BusServer is a real nats-server, with the files that "hkmaster nats issue" gives it.
type BusServer struct {
	// Process is the present one.
	*Process
	// Address is for clients, and RouteAddress for the other servers.
	Address, RouteAddress, Dir string

	master  *Master
	program string
}

// MoveBus starts n servers, each on a loopback address of its own, and restarts the master on them.
// It writes the pillar's top.sls and nats.sls. The program is built from the module that the master embeds.
func (m *Master) MoveBus(n int) []*BusServer {
	m.t.Helper()
	program := filepath.Join(m.t.TempDir(), "nats-server")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		m.t.Fatalf("building nats-server: %v\n%s", err, output)
	}
	servers, urls, routePort := make([]*BusServer, n), make([]string, n), uint16(0)
	for i := range servers {
		host := fmt.Sprint("127.0.1.", i+1)
		s := &BusServer{master: m, program: program, Dir: m.Path(host), RouteAddress: Reserve(m.t, fmt.Sprint(host, ":", routePort))}
		s.Address, routePort = Reserve(m.t, host+":0"), netip.MustParseAddrPort(s.RouteAddress).Port()
		servers[i], urls[i] = s, "tls://"+s.Address
	}
	m.Write("pillar/top.sls", "base: {'*': [nats]}")
	m.Write("pillar/nats.sls", fmt.Sprintf("nats: {urls: ['%s'], route_port: %d}", strings.Join(urls, "', '"), routePort))
	for _, s := range servers {
		host := filepath.Base(s.Dir)
		m.Must("nats", "issue", host, s.Dir, "--listen", host)
		s.Serve()
	}
	m.Stop()
	m.Serve()
	m.AwaitLog("joined the bus")
	for _, s := range servers {
		for _, other := range servers {
			if other != s {
				s.AwaitRoute(other)
			}
		}
	}
	return servers
}

// Serve starts the server, or starts it again.
func (s *BusServer) Serve() {
	s.master.t.Helper()
	cmd := exec.Command(s.program, "--config", "nats-server.conf")
	cmd.Dir = s.Dir
	s.Process = StartCommand(s.master.t, cmd)
	s.AwaitLog("Server is ready")
}

// AwaitRoute waits until one of two servers has reached the other.
func (s *BusServer) AwaitRoute(other *BusServer) {
	s.master.t.Helper()
	Await(s.master.t, "a route between "+s.Address+" and "+other.Address, func() error {
		if Contains(s.Log(), other.RouteAddress+" - rid:") == nil {
			return nil
		}
		return Contains(other.Log(), s.RouteAddress+" - rid:")
	})
}
