package fleet

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/test/hktest"
)

func TestAnExternalBusKeepsIdentitiesAndOutlivesAServer(t *testing.T) {
	m := start(t, "web")
	servers := m.MoveBus(3)
	m.Enrol("web.a.b")
	reportsArrive := func(mark string) {
		m.Must("run", "web or web.a.b", "grains.setval", "mark", mark)
		awaitOutput(t, m, "minion show web", mark)
		awaitOutput(t, m, "minion show web.a.b", mark)
	}
	reportsArrive("moved")
	m.Must("status", "--out", "json").Exits(0, servers[2].Address)
	m.Must("cert", "list").Exits(0, filepath.Base(servers[2].Dir))
	equal(t, "a minion's pillar for nats", returns(m, "web", "pillar.get", "nats", "none")["web"], "none")

	p := enrolledPeer(t, m, "web.a")
	for _, s := range servers {
		publishesOnlyAsItself(t, p, s.Address)
		cannotPassForAnother(t, p, s)
	}

	// The second is admitted by an earlier master, so that the present one must find it.
	deleted := []*peer{enrolledPeer(t, m, "gone"), p}
	var open []*nats.Conn
	for i, p := range deleted {
		for _, s := range servers {
			open = append(open, must(p.dialServer(s.Address)))
		}
		if i > 0 {
			m.Kill()
			m.Serve()
		}
		m.Must("minion", "delete", p.id)
	}
	for _, conn := range open {
		awaitClosed(t, conn)
	}
	m.Enrol("gone")
	for _, s := range servers {
		_, err := deleted[0].dialServer(s.Address)
		refused(t, err, "Authorization Violation")
	}

	// Whichever servers the master and the minions had, all end up on the last.
	servers[0].Kill()
	servers[1].Kill()
	reportsArrive("one-left")
	servers[2].Kill()
	m.Stop()
	m.Write("pillar/nats.sls", "{{ broken")
	m.Serve()
	m.AwaitLog("the bus stays where it was", "cannot reach a server of nats:urls")
	equal(t, "who answers with no bus", matched(m, "web or gone"), "gone,web")
	servers[0].Serve()
	m.AwaitLog("joined the bus")
}

// cannotPassForAnother tries the minion as the master and as a server, and the server as the master.
func cannotPassForAnother(t *testing.T, p *peer, s *hktest.BusServer) {
	read := func(name string) []byte { return must(os.ReadFile(filepath.Join(s.Dir, name))) }
	users := regexp.MustCompile(`nkey: "(\w+)"`).FindAllSubmatch(read("nats-server.conf"), -1)
	equal(t, "the master's users", len(users), 2)
	for _, user := range users {
		_, err := p.dialServer(s.Address, nats.Nkey(string(user[1]), func([]byte) ([]byte, error) { return make([]byte, 64), nil }))
		refused(t, err, "Authorization Violation")
	}

	server := newPeer(t, p.master, "server")
	own := must(pki.ParseCertificates(read("cert.pem")))[0]
	server.key, server.chain = must(pki.ParseKey(read("key.pem"))), [][]byte{own.Raw}
	hktest.Check(t, joinCluster(server, s.RouteAddress))
	refused(t, joinCluster(p, s.RouteAddress), "unknown certificate authority")
	_, err := server.dialServer(s.Address)
	refused(t, err, "")
	_, err = own.Verify(x509.VerifyOptions{Roots: pki.Pool(must(pki.ParseCertificates(read("fleet-ca.pem")))...)})
	refused(t, err, "unknown authority")
}

// joinCluster goes as far as the server's verdict on the certificate.
func joinCluster(p *peer, address string) error {
	raw := must(net.Dial("tcp", address))
	defer func() { _ = raw.Close() }()
	if err := raw.SetDeadline(time.Now().Add(hktest.Deadline)); err != nil {
		return err
	}
	conn := tls.Client(raw, p.tls())
	greeting, err := bufio.NewReader(conn).ReadString('\n')
	if err == nil && !strings.HasPrefix(greeting, "INFO") {
		return errors.New(greeting)
	}
	return err
}

func TestBadBusSettingsAreRefused(t *testing.T) {
	m := start(t)
	issue := func(args ...string) hktest.Result {
		return m.Run(append([]string{"nats", "issue", "n1.test", m.Path("server")}, args...)...)
	}
	issue().Exits(2, "the pillar has no nats:urls")
	for settings, want := range map[string]string{
		"urls: [n2.test]":                   "no such server; it has n2.test:4222",
		"url: [n1.test]":                    `did you mean "urls"`,
		"urls: ['tls://u:hunter2@n1.test']": "common.sls:1: nats:urls:0: must hold no user or password",
		"urls: [n1.test, 'n1.test:4223']":   "nats:urls:1: has the host of an earlier one",
	} {
		writePillar(m, fmt.Sprintf("nats: {%s}", settings))
		if strings.Contains(issue().Exits(2, want).Text(), "hunter2") {
			t.Error("the password is shown")
		}
	}
	writePillar(m, "nats: {urls: [n1.test]}")
	issue("--listen", "n1.test").Exits(2, "--listen must be an IP address")
	if _, err := os.Stat(m.Path("server")); err == nil {
		t.Error("a refused command made the folder")
	}
	issue().Exits(0, "expires")
	key, certificate := m.Read("server/key.pem"), m.Read("server/cert.pem")
	if issue().Exits(0); m.Read("server/key.pem") != key || m.Read("server/cert.pem") == certificate {
		t.Error("a renewal must keep the key, and replace the certificate")
	}
	writePillar(m, "nats: {urls: ['http://n1.test']}")
	m.Stop()
	m.Serve()
	m.AwaitLog("the bus stays where it was", "common.sls:1: nats:urls:0: must be as in", "bus="+m.BusAddress)
	if listed := m.Must("cert", "list").Stdout; strings.Contains(listed, "n1.test") {
		t.Errorf("a server that is not in use is listed:\n%s", listed)
	}
}
