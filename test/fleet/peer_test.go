package fleet

import (
	"context"
	"crypto/ecdsa"
	"crypto/tls"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
	"github.com/hakube/hakube/test/hktest"
)

// peer speaks a minion's protocols to the test's master, and keeps none of their rules.
type peer struct {
	t      *testing.T
	ctx    context.Context
	master *hktest.Master
	id     string
	key    *ecdsa.PrivateKey
	// chain is the certificates that it shows, in DER.
	chain [][]byte
}

func newPeer(t *testing.T, m *hktest.Master, id string) *peer {
	ctx, cancel := context.WithTimeout(t.Context(), hktest.Deadline)
	t.Cleanup(cancel)
	return &peer{t: t, ctx: ctx, master: m, id: id, key: must(pki.NewKey())}
}

func enrolledPeer(t *testing.T, m *hktest.Master, id string) *peer {
	t.Helper()
	p := newPeer(t, m, id)
	_, err := p.enrol(m.Token())
	hktest.Check(t, err)
	return p
}

// copyOf takes the key and certificate from a minion's folder.
func copyOf(t *testing.T, m *hktest.Master, minion *hktest.Minion) *peer {
	var identity struct{ Certificate string }
	hktest.Check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(minion.DataDir, "identity.json"))), &identity))
	p := newPeer(t, m, minion.ID)
	p.key = must(pki.ParseKey(must(os.ReadFile(filepath.Join(minion.DataDir, "key.pem")))))
	p.chain = [][]byte{must(pki.ParseCertificates([]byte(identity.Certificate)))[0].Raw}
	return p
}

func (p *peer) enrol(token string) (*hakubev1.EnrolResponse, error) {
	request := &hakubev1.EnrolRequest{Id: p.id, Token: token, Csr: must(pki.NewRequest(p.key))}
	response, err := hakubev1.NewEnrolmentServiceClient(p.dial()).Enrol(p.ctx, request)
	if certificate := response.GetCertificatePem(); len(certificate) > 0 {
		p.chain = [][]byte{must(pki.ParseCertificates(certificate))[0].Raw}
	}
	return response, err
}

// tls shows the chain whichever authorities the server asks for.
func (p *peer) tls() *tls.Config {
	shown := &tls.Certificate{Certificate: p.chain, PrivateKey: p.key}
	return &tls.Config{
		InsecureSkipVerify:   true, //nolint:gosec // the master is what is being tested
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return shown, nil },
	}
}

func (p *peer) dial() *grpc.ClientConn {
	conn := must(grpc.NewClient(p.master.Address, grpc.WithTransportCredentials(credentials.NewTLS(p.tls())), grpc.WithNoProxy()))
	p.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (p *peer) client() hakubev1.MinionServiceClient {
	return hakubev1.NewMinionServiceClient(p.dial())
}

func (p *peer) context(client hakubev1.MinionServiceClient) (*hakubev1.JobContext, error) {
	response, err := client.Context(p.ctx, &hakubev1.ContextRequest{Function: "state.apply"})
	return response.GetContext(), err
}

func (p *peer) dialBus(options ...nats.Option) (*nats.Conn, error) {
	return p.dialServer(p.master.BusAddress, options...)
}

func (p *peer) dialServer(address string, options ...nats.Option) (*nats.Conn, error) {
	conn, err := nats.Connect("tls://"+address, append(options, nats.Secure(p.tls()), nats.NoReconnect(), nats.Timeout(hktest.Deadline))...)
	if err == nil {
		p.t.Cleanup(conn.Close)
	}
	return conn, err
}

// peerSession is that of a minion whose only function is test.ping.
type peerSession struct {
	hakubev1.MinionService_SessionClient
	t *testing.T
}

func (p *peer) openSession() (peerSession, error) {
	stream, err := p.client().Session(p.ctx)
	if err == nil {
		hello := &hakubev1.Hello{Instance: "peer", FunctionsJson: []byte(`[{"name": "test.ping"}]`)}
		_ = stream.Send(&hakubev1.SessionRequest{Message: &hakubev1.SessionRequest_Hello{Hello: hello}}) // Recv gives the error
		_, err = stream.Recv()
	}
	return peerSession{stream, p.t}, err
}

// next skips messages until there is one that wanted accepts.
func (s peerSession) next(wanted func(*hakubev1.SessionResponse) bool) *hakubev1.SessionResponse {
	s.t.Helper()
	for {
		message, err := s.Recv()
		if hktest.Check(s.t, err); wanted(message) {
			return message
		}
	}
}

func (s peerSession) nextJob() string {
	return s.next(func(m *hakubev1.SessionResponse) bool { return m.GetJob() != nil }).GetJob().GetId()
}

func (s peerSession) nextAcknowledgement() string {
	return s.next(func(m *hakubev1.SessionResponse) bool { return m.GetAcknowledge() != "" }).GetAcknowledge()
}

func (s peerSession) answer(jobID, returnJSON string) {
	result := &hakubev1.JobResult{JobId: jobID, Outcome: hakubev1.Outcome_OUTCOME_SUCCEEDED, ReturnJson: []byte(returnJSON)}
	_ = s.Send(&hakubev1.SessionRequest{Message: &hakubev1.SessionRequest_Result{Result: result}}) // Recv gives the error
}

// end reads to the end of the session, and gives the reason.
func (s peerSession) end() error {
	for {
		if _, err := s.Recv(); err != nil {
			return err
		}
	}
}

func refused(t *testing.T, err error, reason string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), "deadline exceeded") {
		t.Fatalf("want a refusal with %q, got: %v", reason, err)
	}
}
