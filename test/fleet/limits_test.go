package fleet

import (
	"context"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hakube/hakube/pkg/bus"
	"github.com/hakube/hakube/pkg/minion"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
	"github.com/hakube/hakube/test/hktest"
)

// untilRefused repeats what must be refused before long, and not before it has worked so often.
func untilRefused(t *testing.T, allowed int, reason string, try func() error) {
	t.Helper()
	for n := 0; n < 100*allowed; n++ {
		if err := try(); err != nil {
			if refused(t, err, reason); n < allowed {
				t.Fatalf("refused after %d, not %d: %v", n, allowed, err)
			}
			return
		}
	}
	t.Fatalf("never refused with %q", reason)
}

// unharmed checks that the minion a still runs jobs and is heard on the bus.
func unharmed(t *testing.T, m *hktest.Master) {
	t.Helper()
	m.Must("run", "a", "grains.setval", "mark", "unharmed")
	awaitOutput(t, m, "minion show a", "unharmed")
}

func TestAMinionThatFloodsTheBusIsPutOffIt(t *testing.T) {
	m := start(t, "a")
	p := enrolledPeer(t, m, "noisy")
	events := m.Start("events", "minion/noisy/grains")
	events.AwaitLog("following events")
	for _, kind := range []bus.Kind{bus.Grains, bus.Heartbeat} {
		conn := must(p.dialBus())
		for i := range 1000 {
			_ = conn.Publish(bus.Subject("noisy", kind), grainsReport(fmt.Sprintf(`{"n": %d}`, i))) // fails once it is off
		}
		awaitClosed(t, conn)
	}
	m.AwaitLog("reports too often", "minion=noisy")
	events.Signal(syscall.SIGINT)
	if taken := strings.Count(events.Wait().Stdout, "\n"); taken > 200 {
		t.Errorf("the flood made %d events", taken)
	}
	untilRefused(t, 28, "Authorization Violation", func() error { _, err := p.dialBus(); return err })
	unharmed(t, m)
}

func TestAMinionsCallsAreLimited(t *testing.T) {
	m := start(t, "a")
	p := enrolledPeer(t, m, "greedy")
	client := p.client()
	open, hangUp := context.WithCancel(p.ctx)
	for range 32 {
		must(client.Tunnel(open))
	}
	_, err := p.context(client)
	refused(t, err, "too many calls open")
	hangUp()
	hktest.Await(t, "the places to be free", func() error { _, err := p.context(client); return err })
	untilRefused(t, 63, "Unavailable", func() error {
		_, err := p.client().Context(p.ctx, &hakubev1.ContextRequest{Function: "test.ping"})
		return err
	})
	unharmed(t, m)
}

func TestWhatAMinionDescribesItselfWithIsLimited(t *testing.T) {
	m := start(t, "a")
	p := enrolledPeer(t, m, "b")
	for reason, hello := range map[string]*hakubev1.Hello{
		"exceeds 256 KiB": {Instance: "x", FunctionsJson: []byte("[" + strings.Repeat("{},", 100_000) + "{}]")},
		"send it whole":   {Instance: "x", FunctionsDigest: "unknown"},
	} {
		stream := must(p.client().Session(p.ctx))
		hktest.Check(t, stream.Send(&hakubev1.SessionRequest{Message: &hakubev1.SessionRequest_Hello{Hello: hello}}))
		refused(t, peerSession{stream, t}.end(), reason)
	}
	hktest.Check(t, must(p.dialBus()).Publish(bus.Subject("b", bus.Grains), grainsReport(manyGrains(30_000))))
	m.AwaitLog("more than 20000 values")

	session := must(p.openSession())
	call := m.Start("run", "b", "test.ping")
	result := &hakubev1.JobResult{JobId: session.nextJob(), Error: strings.Repeat("x", 1<<20)}
	result.ProtoReflect().SetUnknown(protowire.AppendBytes(protowire.AppendTag(nil, 99, protowire.BytesType), make([]byte, 1<<20)))
	hktest.Check(t, session.Send(&hakubev1.SessionRequest{Message: &hakubev1.SessionRequest_Result{Result: result}}))
	if size := len(call.Wait().Exits(1).Text()); size > 70<<10 {
		t.Errorf("%d bytes of its error came through", size)
	}
	unharmed(t, m)
}

func manyGrains(n int) string { return `{"many": [` + strings.Repeat("0,", n) + `0]}` }

func TestWhatStrangersCanMakeTheMasterKeepIsLimited(t *testing.T) {
	m := start(t)
	p := newPeer(t, m, "")
	apply := func(conn *grpc.ClientConn, id, grains string) error {
		_, err := hakubev1.NewEnrolmentServiceClient(conn).Enrol(p.ctx, &hakubev1.EnrolRequest{Id: id, Csr: must(pki.NewRequest(p.key)), GrainsJson: []byte(grains)})
		return err
	}
	for id, grains := range map[string]string{"small": manyGrains(10), "crowded": manyGrains(2000), "long": `{"many": "` + strings.Repeat("x", 20<<10) + `"}`} {
		hktest.Check(t, apply(p.dial(), id, grains))
		_, kept := showMinion(m, id).Grains["many"]
		equal(t, "the grains of "+id+" are kept", kept, id == "small")
	}
	refused(t, apply(p.dial(), "huge", strings.Repeat(" ", 4<<20)), "Unavailable")
	m.Enrol("a")
}

func TestALargeResultWaitsOnItsMinionUntilItIsAskedFor(t *testing.T) {
	m := start(t, "a")
	const size = 500_000
	large := returns(m, "a", "cmd.run", fmt.Sprintf("head -c %d /dev/zero | tr '\\0' x", size))["a"]
	equal(t, "the length of a's return", len(large.(string)), size)

	// A minion has room for one result at a time, so it cannot keep others waiting.
	session := must(enrolledPeer(t, m, "b").openSession())
	calls := []*hktest.Process{m.Start("run", "b", "test.ping"), m.Start("run", "b", "test.ping")}
	for _, job := range []string{session.nextJob(), session.nextJob()} {
		hktest.Check(t, session.Send(&hakubev1.SessionRequest{Message: &hakubev1.SessionRequest_Offer{Offer: &hakubev1.Offer{JobId: job, Size: 1 << 31}}}))
	}
	for range calls {
		job := must(session.Recv()).GetSendResult()
		session.answer(job, "true")
		equal(t, "what follows the result", must(session.Recv()).GetAcknowledge(), job)
	}
	for _, call := range calls {
		call.Wait().Exits(0)
	}
}

func TestTransfersThatStallHoldUpNoOther(t *testing.T) {
	m := start(t)
	a := m.Enrol("a")[0]
	m.Write("program", strings.Repeat("0123456789abcdef", 1<<18))
	digest := hktest.JSON[[]struct{ Digest string }](m.Must("artifact", "add", "kubelet", "1.0.0", m.Path("program"), "--out", "json"))[0].Digest
	for _, id := range []string{"b", "c"} {
		p := enrolledPeer(t, m, id)
		for range 20 {
			must(must(p.client().Fetch(p.ctx, &hakubev1.FetchRequest{Digest: digest})).Recv())
		}
	}
	client := must(minion.Dial(minion.Config{DataDir: a.DataDir}))
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), hktest.Deadline)
	defer cancel()
	hktest.Check(t, client.Fetch(ctx, digest, io.Discard))
	unharmed(t, m)
}
