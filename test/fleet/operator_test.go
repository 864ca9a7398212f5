package fleet

import (
	"os"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
	"github.com/hakube/hakube/test/hktest"
)

// remote is an operator on a machine with no master.
type remote struct {
	t    *testing.T
	file string
}

func addOperator(t *testing.T, m *hktest.Master, name string, flags ...string) remote {
	t.Helper()
	m.Write(name+".pem", m.Must(append([]string{"operator", "add", name}, flags...)...).Stdout)
	return remote{t, m.Path(name + ".pem")}
}

func (r remote) start(args ...string) *hktest.Process {
	return hktest.Start(r.t, []string{"HK_CREDENTIAL=" + r.file, "HK_DATA_DIR=/nonexistent"}, "hkmaster", args...)
}

func (r remote) run(args ...string) hktest.Result { return r.start(args...).Wait() }

func (r remote) credential() *pki.Credential {
	return must(pki.ParseCredential(must(os.ReadFile(r.file))))
}

func (r remote) dial() *grpc.ClientConn {
	c := r.credential()
	conn := must(grpc.NewClient(c.Master, grpc.WithTransportCredentials(credentials.NewTLS(c.TLS())), grpc.WithNoProxy()))
	r.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestAnOperatorWorksFromElsewhereUntilRevoked(t *testing.T) {
	m := start(t, "a")
	alice := addOperator(t, m, "alice")
	alice.run("run", "a", "cmd.run", "echo hello").Exits(0, "hello")
	m.Run("operator", "add", "alice").Exits(2, "already")
	m.Run("operator", "add", "automatic").Exits(2, "meaning of its own")
	m.Run("operator", "add", "bob", "--ttl", "400d").Exits(2, "365 days")
	m.Run("operator", "revoke", "bob").Exits(3, "no operator")
	alice.run("serve").Exits(2, "own disk")
	alice.run("inventory", "import", m.Path("hosts")).Exits(2, "own disk")
	alice.run("status", "--data-dir", m.DataDir, "--credential", alice.file).Exits(2, "only one")
	alice.run("status", "--credential", m.Path("pillar")).Exits(2, "cannot use the credential")

	m.Stop()
	alice.run("status").Exits(1, "does not answer", m.Address)
	m.Serve()
	alice.run("operator", "list").Exits(0, "alice", "full", "local:")

	// One stream waits for the master, and in the other the master waits for the operator.
	conn := alice.dial()
	events := must(hakubev1.NewFleetServiceClient(conn).Events(t.Context(), &hakubev1.EventsRequest{Tag: "none"}))
	must(events.Header())
	upload := must(hakubev1.NewClusterServiceClient(conn).AddArtifact(t.Context()))
	awaitOutput(t, m, "audit --operator alice", "artifact add")
	m.Must("operator", "revoke", "alice")
	_, err := events.Recv()
	refused(t, err, "revoked")
	refused(t, upload.RecvMsg(new(hakubev1.AddArtifactResponse)), "revoked")
	awaitOutput(t, m, "audit --operator alice", "interrupted")

	m.Must("operator", "add", "alice")
	alice.run("minion", "list").Exits(1, "revoked")
}

func TestAnOperatorsKeyCanStayOnItsMachineAndExpires(t *testing.T) {
	m := start(t)
	bob := remote{t, m.Path("bob.pem")}
	m.Write("bob.csr", bob.run("operator", "request", bob.file).Exits(0).Stdout)
	equal(t, "the key's mode", must(os.Stat(bob.file)).Mode(), 0o600)
	bob.run("operator", "request", bob.file).Exits(2, "exists")
	bob.run("status").Exits(2, "only a key")
	m.Run("operator", "add", "bob", "--request", bob.file).Exits(2, "is not what")
	signed := m.Must("operator", "add", "bob", "--request", m.Path("bob.csr")).Stdout
	equal(t, "a key has left the master", strings.Contains(signed, "PRIVATE"), false)
	m.Write("bob.pem", m.Read("bob.pem")+signed)
	bob.run("minion", "list").Exits(0)

	// However slow the machine, the stream ends with the credential or never opens.
	brief := addOperator(t, m, "brief", "--ttl", "2s")
	brief.run("events").Exits(1, "expired")
	m.Must("operator", "add", "brief")
}

func TestMinionsAndOperatorsAreNotEachOther(t *testing.T) {
	m := start(t)
	minion, operator := enrolledPeer(t, m, "twin"), addOperator(t, m, "twin")
	_, err := hakubev1.NewFleetServiceClient(minion.dial()).Status(minion.ctx, &hakubev1.StatusRequest{})
	refused(t, err, "needs an operator's credential")
	_, err = minion.context(hakubev1.NewMinionServiceClient(operator.dial()))
	refused(t, err, "not a minion's")

	// Not even with the very key that is on the minion's record.
	both := enrolledPeer(t, m, "both")
	request := &hakubev1.AddOperatorRequest{Name: both.id, Ttl: durationpb.New(time.Hour), Csr: must(pki.NewRequest(both.key))}
	signed := must(hakubev1.NewAccessServiceClient(operator.dial()).AddOperator(both.ctx, request))
	must(both.dialBus())
	both.chain = [][]byte{must(pki.ParseCertificates(signed.GetCertificatePem()))[0].Raw}
	_, err = both.context(both.client())
	refused(t, err, "not a minion's")
	_, err = both.dialBus()
	refused(t, err, "uthorization")

	nobody := newPeer(t, m, "nobody").dial()
	_, err = hakubev1.NewFleetServiceClient(nobody).Status(minion.ctx, &hakubev1.StatusRequest{})
	refused(t, err, "needs an operator's credential")
	health := must(grpc_health_v1.NewHealthClient(nobody).Check(minion.ctx, &grpc_health_v1.HealthCheckRequest{}))
	equal(t, "health", health.GetStatus(), grpc_health_v1.HealthCheckResponse_SERVING)
	m.Must("audit").Exits(0, "minion:twin", "unknown", "refused")
}
