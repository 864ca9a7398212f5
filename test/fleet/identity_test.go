package fleet

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/bus"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/tree"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
	"github.com/hakube/hakube/test/hktest"
)

// shutOut checks that neither gRPC nor the bus serves a peer. The reason is
// gRPC's: a failed handshake gives none that the client is sure to read.
func shutOut(t *testing.T, p *peer, reason string) {
	t.Helper()
	_, err := p.context(p.client())
	refused(t, err, reason)
	_, err = p.openSession()
	refused(t, err, reason)
	_, err = p.dialBus()
	refused(t, err, "")
}

func TestWithoutACertificateThereIsOnlyEnrolment(t *testing.T) {
	m := start(t, "a")
	p := newPeer(t, m, "a")
	shutOut(t, p, "needs a minion's certificate")
	conn := p.dial()
	service := hakubev1.MinionService_ServiceDesc
	for _, method := range service.Methods {
		refused(t, conn.Invoke(p.ctx, "/"+service.ServiceName+"/"+method.MethodName, &hakubev1.Pong{}, &hakubev1.Pong{}), "needs a minion's certificate")
	}
	for _, method := range service.Streams {
		refused(t, conn.Invoke(p.ctx, "/"+service.ServiceName+"/"+method.StreamName, &hakubev1.Pong{}, &hakubev1.Pong{}), "needs a minion's certificate")
	}
}

func TestAnotherAuthoritysCertificateIsRefused(t *testing.T) {
	m := start(t)
	p := enrolledPeer(t, m, "a")
	foreign := must(pki.LoadAuthority(must(pki.NewAuthority("hakube fleet"))))
	p.chain = [][]byte{must(foreign.Sign(p.key.Public(), pki.MinionSpec("a"), time.Hour)).Raw}
	shutOut(t, p, "Unavailable")
}

func TestAMinionIsNoOperator(t *testing.T) {
	m := start(t)
	p := enrolledPeer(t, m, "a")
	_, err := hakubev1.NewFleetServiceClient(p.dial()).ListTokens(p.ctx, &hakubev1.ListTokensRequest{})
	refused(t, err, "needs an operator's credential")
	_, err = hakubev1.NewRunServiceClient(p.dial()).ListRuns(p.ctx, &hakubev1.ListRunsRequest{})
	refused(t, err, "needs an operator's credential")
}

func TestDeletionCutsOpenConnections(t *testing.T) {
	m := start(t)
	p := enrolledPeer(t, m, "a")
	session, client, reports := must(p.openSession()), p.client(), must(p.dialBus())
	must(p.context(client))
	m.Must("minion", "delete", "a")
	refused(t, session.end(), "was deleted")
	_, err := p.context(client)
	refused(t, err, "was deleted")
	awaitClosed(t, reports)
	shutOut(t, p, "was deleted")
	m.Enrol("a")
	shutOut(t, p, "was deleted")
}

func awaitClosed(t *testing.T, conn *nats.Conn) {
	t.Helper()
	hktest.Await(t, "the bus to hang up", func() error { return hktest.Contains(conn.Status().String(), "CLOSED") })
}

func TestAnOldCertificateStaysDeadWhenTheSameMachineEnrolsAgain(t *testing.T) {
	m := start(t)
	a := m.NewMinion("a", "token: "+m.Token()).Serve().Connected()
	old := copyOf(t, m, a)
	m.Must("minion", "delete", "a")
	a.AwaitLog("was deleted")
	a.Stop()
	a.Serve().AwaitLog("was deleted")
	equal(t, "the minions, with the old token still valid", len(listMinions(m)), 0)
	a.Stop()
	a.Serve("--token", m.Token()).Connected()
	shutOut(t, old, "was deleted")
	a.Call("test.ping").Exits(0)
}

func TestANewTokenLeavesALiveIdentityAlone(t *testing.T) {
	m := start(t)
	a := m.Enrol("a")[0]
	a.Stop()
	a.Serve("--token", m.Token("--roles", "kube-master")).Connected().AwaitLog("the present identity stays")
	equal(t, "its roles", showMinion(m, "a").Roles, []string{})
	a.Stop()
	a.Serve("--id", "b").Wait().Exits(1, "holds the identity of a")
}

func grainsReport(grainsJSON string) []byte {
	return must(proto.Marshal(&hakubev1.GrainsReport{GrainsJson: []byte(grainsJSON)}))
}

func TestOnTheBusAMinionPublishesOnlyAsItselfAndReadsNothing(t *testing.T) {
	m := start(t, "web", "web.a.b")
	p := enrolledPeer(t, m, "web.a")
	publishesOnlyAsItself(t, p, m.BusAddress)
	_, err := p.dialBus(nats.UserInfo("master", ""))
	refused(t, err, "Authorization Violation")
}

// publishesOnlyAsItself takes the peer web.a, in a fleet with the minions web and web.a.b.
func publishesOnlyAsItself(t *testing.T, p *peer, server string) {
	m, denials := p.master, make(chan error, 100)
	conn := must(p.dialServer(server, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { denials <- err })))
	denied := func(subject string) {
		t.Helper()
		select {
		case err := <-denials:
			refused(t, err, fmt.Sprintf("to %q", subject))
		case <-p.ctx.Done():
			t.Fatalf("%s is allowed", subject)
		}
	}
	own := bus.Subject("web.a", bus.Grains)
	others := []string{bus.Subject("web", bus.Grains), bus.Subject("web.a.b", bus.Heartbeat), own + ".more", "hk.event", "$SYS.REQ.USER.AUTH", "$SYS.REQ.SERVER.PING", "_INBOX.x"}
	for _, subject := range others {
		hktest.Check(t, conn.Publish(subject, grainsReport(`{"forged": true}`)))
		denied(subject)
	}
	for _, subject := range append(others, own, ">", bus.AllMinions, "$SYS.>") {
		must(conn.SubscribeSync(subject))
		denied(subject)
	}
	hktest.Check(t, conn.Publish(own, grainsReport(`{"id": "web", "honest": true, "via": "`+server+`"}`)))
	awaitOutput(t, m, "minion show web.a", "honest", server)
	m.Run("run", "G@forged:true or web and G@honest:true", "test.ping").Exits(3)
}

func TestReportedRolesAndIdsGainNothing(t *testing.T) {
	m := start(t)
	m.Write("pillar/top.sls", "base: {'G@roles:admin or G@id:boss or boss': [prize], '*': [seen]}")
	m.Write("pillar/prize.sls", "prize: won")
	m.Write("pillar/seen.sls", "seen: {{ grains.id }} {{ grains.roles | length }}")
	a := m.NewMinion("a", "grains: {roles: [admin]}").Serve("--token", m.Token()).Connected()
	a.AwaitLog(`has no effect`)
	equal(t, "its own view", returns(m, "a", "grains.get", "roles")["a"], any([]any{}))
	p := enrolledPeer(t, m, "b")
	claims := `{"id": "boss", "roles": ["admin"], "Roles": ["admin"], "roles:admin": true, "arrived": true}`
	hktest.Check(t, must(p.dialBus()).Publish(bus.Subject("b", bus.Grains), grainsReport(claims)))
	awaitOutput(t, m, "minion show b", "arrived")
	for _, target := range []string{"G@roles:admin", "G@roles:admin:true", "P@roles:.+", "G@id:boss", "boss", "I@prize:won"} {
		m.Run("run", target, "test.ping").Exits(3)
	}
	for _, p := range []*peer{p, copyOf(t, m, a)} {
		pillar := string(must(p.context(p.client())).GetPillarJson())
		if strings.Contains(pillar, "prize") || !strings.Contains(pillar, `"`+p.id+` 0"`) {
			t.Errorf("%s has the pillar %s", p.id, pillar)
		}
	}
}

func TestAMinionCannotAnswerAnothersJob(t *testing.T) {
	m := start(t)
	a, b := must(enrolledPeer(t, m, "a").openSession()), must(enrolledPeer(t, m, "b").openSession())
	call := m.Start("run", "a", "test.ping", "--out", "json")
	job := a.nextJob()
	b.answer(job, `"forged"`)
	equal(t, "what b is told to drop", b.nextAcknowledgement(), job)
	a.answer(job, `"honest"`)
	equal(t, "the returns", hktest.JSON[map[string]string](call.Wait().Exits(0)), map[string]string{"a": "honest"})
}

func TestOnlyStatesCanBeFetched(t *testing.T) {
	m := start(t)
	writePillar(m, "password: for-others")
	m.Write("states/orch/x.sls", "")
	m.Must("orch", "run", "x")
	p := enrolledPeer(t, m, "a")
	client := p.client()
	fetch := func(digest string) error {
		_, err := must(client.Fetch(p.ctx, &hakubev1.FetchRequest{Digest: digest})).Recv()
		return err
	}
	hktest.Check(t, fetch(must(p.context(client)).GetTreeDigest()))
	pillar := fmt.Sprintf("%x", sha256.Sum256(must(tree.Pack(os.DirFS(m.Path("pillar"))))))
	for _, digest := range []string{pillar, "", "applied", "../master.db", "../../master.db", m.Path("pillar/common.sls")} {
		refused(t, fetch(digest), "has no file")
	}
	m.Stop()
	if _, stored := records(t, m)["pillars/"+pillar]; !stored {
		t.Errorf("%s is not the pillar's digest, so it proves nothing", pillar)
	}
}

func TestMalformedAndHugeMessagesCostTheirSenderAlone(t *testing.T) {
	m := start(t, "a")
	p := enrolledPeer(t, m, "b")
	enrolment := hakubev1.NewEnrolmentServiceClient(p.dial())
	for grains, reason := range map[string]string{"[": "malformed", "[]": "not a mapping", strings.Repeat(" ", 300<<10): "exceed", strings.Repeat(" ", 9<<20): "larger than max"} {
		_, err := enrolment.Enrol(p.ctx, &hakubev1.EnrolRequest{Id: "c", Csr: must(pki.NewRequest(p.key)), GrainsJson: []byte(grains)})
		refused(t, err, reason)
	}

	session := must(p.openSession())
	call := m.Start("run", "*", "test.ping", "--out", "json")
	session.answer(session.nextJob(), strings.Repeat("[", 1<<20))
	equal(t, "a's return", hktest.JSON[map[string]any](call.Wait().Exits(1, "failed on b\n", "malformed"))["a"], true)
	session.answer("x", strings.Repeat(" ", 9<<20))
	refused(t, session.end(), "larger than max")

	reports := must(p.dialBus())
	for _, data := range [][]byte{{0xff}, grainsReport("7"), grainsReport(strings.Repeat(`{"a":`, 60) + "1" + strings.Repeat("}", 60))} {
		hktest.Check(t, reports.Publish(bus.Subject("b", bus.Grains), data))
	}
	m.AwaitLog("invalid wire-format", "not a mapping", "nested more than")
	m.Must("run", "a", "mine.get", "*", "grains.items")
	equal(t, "who is connected", slices.IndexFunc(listMinions(m), func(l listedMinion) bool { return l.Connected }), 0)
}

func TestAMinionOlderThanTheFunctionIsRefusedBeforeAnythingRuns(t *testing.T) {
	m := start(t, "a")
	must(enrolledPeer(t, m, "old").openSession())
	m.Run("run", "*", "cmd.run", "echo ran > "+m.Path("notes")).Exits(2, "minion old", "upgrade hkminion")
	m.Write("states/s.sls", "s: test.nop")
	for _, second := range []string{note("second"), apply("s")} {
		m.Write("states/orch/x.sls", note("first", "tgt: a")+second)
		m.Run("orch", "run", "x").Exits(2, "orch/x.sls:7", "minion old")
	}
	equal(t, "what ran", notes(m), "")
}
