package minion

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/version"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// refusedPause spares a master that has turned this minion away.
const refusedPause = 30 * time.Second

type session struct {
	mu     sync.Mutex
	stream hakubev1.MinionService_SessionClient
	// offerAbove is the welcome's.
	offerAbove int
}

// send drops a message that it cannot deliver: the master asks again in the next session.
func (s *session) send(message *hakubev1.SessionRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.stream.Send(message)
}

// keepSession opens a new session whenever the last one ends, until ctx does.
func (m *minion) keepSession(ctx context.Context) error {
	advertised, err := advertise(m.registry.Signatures())
	if err != nil {
		return err
	}
	functions, pause := digest.Of(advertised), newBackoff(longestPause)
	for told := (time.Time{}); ; {
		welcomed, err := m.runSession(ctx, &hakubev1.Hello{FunctionsDigest: functions})
		if !welcomed && refusal.IsBadInput(err) {
			welcomed, err = m.introduce(ctx)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		m.complain("not connected", explain(err))
		if errors.Is(err, errSuperseded) {
			m.link.leave(ctx)
		} else if isSuperseded(err) && time.Since(told) > refusedPause {
			told = time.Now()
			go m.link.tellSuperseded(ctx)
		}
		if code := status.Code(err); welcomed {
			pause = newBackoff(longestPause)
		} else if code == codes.PermissionDenied || code == codes.AlreadyExists {
			pause.limit = refusedPause
		}
		// While it cannot connect, gRPC keeps trying by itself. The wait is
		// bounded so that a new reason, such as a wrong master, reaches the log.
		if conn := m.link.conn; conn.GetState() == connectivity.TransientFailure {
			bounded, cancel := context.WithTimeout(ctx, longestPause)
			conn.WaitForStateChange(bounded, connectivity.TransientFailure)
			cancel()
		} else if err := pause.wait(ctx); err != nil {
			return err
		}
	}
}

// explain names a wrong master, of which gRPC keeps only the text.
func explain(err error) error {
	if err = refusal.Plain(err); strings.Contains(err.Error(), "signed by unknown authority") {
		return fmt.Errorf("%w: it is not the one that enrolled this minion; a token from it enrols the minion there", errWrongMaster)
	} else if strings.Contains(err.Error(), "tls: expired certificate") {
		return fmt.Errorf(`%w: "hkminion serve" renews this minion's certificate once it reaches the master`, err)
	}
	return err
}

// advertise encodes signatures without their help texts, which the master does not use.
func advertise(signatures []schema.Signature) ([]byte, error) {
	bare := make([]schema.Signature, len(signatures))
	for i, signature := range signatures {
		bare[i] = schema.Signature{Name: signature.Name, ReadOnly: signature.ReadOnly}
		for _, arg := range signature.Args {
			arg.Doc, arg.Default = "", ""
			bare[i].Args = append(bare[i].Args, arg)
		}
	}
	return json.Marshal(bare)
}

// introduce runs a session with a master that does not know this minion's functions by their digest.
func (m *minion) introduce(ctx context.Context) (welcomed bool, err error) {
	advertised, err := advertise(m.registry.Signatures())
	if err != nil {
		return false, err
	}
	return m.runSession(ctx, &hakubev1.Hello{FunctionsJson: advertised})
}

// runSession completes a hello that tells of the functions, and opens with it.
func (m *minion) runSession(ctx context.Context, hello *hakubev1.Hello) (welcomed bool, err error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	stream, err := m.link.client.Session(ctx)
	if err != nil {
		return false, err
	}
	s := &session{stream: stream}
	hello.Instance, hello.Version = m.instance, version.String()
	hello.KeptJobs, hello.RunningJobs = m.jobs.list()
	s.send(&hakubev1.SessionRequest{Message: &hakubev1.SessionRequest_Hello{Hello: hello}})
	first, err := stream.Recv()
	if err != nil {
		return false, err
	}
	s.offerAbove = int(first.GetWelcome().GetOfferAbove())
	m.mu.Lock()
	m.session, m.complaints = s, nil
	m.mu.Unlock()
	m.log.Info("connected", "master", m.address, "id", m.link.id)

	m.welcomed()

	present := counterpartOf(stream.Context())
	go func() { end(m.link.follow(ctx, present)) }()
	if err = m.obey(ctx, s, present, first.GetWelcome()); ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return true, err
}

// obey does what the master of a session says, until the session ends.
func (m *minion) obey(ctx context.Context, s *session, present counterpart, welcome *hakubev1.Welcome) error {
	resendGrains := make(chan struct{}, 1)
	go m.report(ctx, welcome, resendGrains)
	for {
		message, err := s.stream.Recv()
		if err == nil { // another connection may have met a later master since this one was made
			err = m.link.epochs.admit(present.certificate)
		}
		if err != nil {
			return err
		}
		switch message := message.GetMessage().(type) {
		case *hakubev1.SessionResponse_Job:
			m.jobs.take(message.Job)
		case *hakubev1.SessionResponse_Acknowledge:
			m.jobs.forget(message.Acknowledge)
		case *hakubev1.SessionResponse_SendResult:
			if result := m.jobs.result(message.SendResult); result != nil {
				go s.sendResult(result)
			}
		case *hakubev1.SessionResponse_OpenTunnel:
			go m.link.tunnel(ctx, message.OpenTunnel)
		case *hakubev1.SessionResponse_Ping:
			if message.Ping.GetResendGrains() {
				signal(resendGrains)
			}
			if message.Ping.GetRenew() {
				signal(m.renewal)
			}
			s.send(&hakubev1.SessionRequest{Message: &hakubev1.SessionRequest_Pong{Pong: &hakubev1.Pong{Nonce: message.Ping.GetNonce()}}})
		}
	}
}

// sendResult uses the present session, which may be newer than the job's. A large result is only offered.
func (m *minion) sendResult(result *hakubev1.JobResult) {
	m.mu.Lock()
	s := m.session
	m.mu.Unlock()
	if size := proto.Size(result); s.offerAbove > 0 && size > s.offerAbove {
		s.send(&hakubev1.SessionRequest{Message: &hakubev1.SessionRequest_Offer{Offer: &hakubev1.Offer{JobId: result.GetJobId(), Size: uint32(size)}}})
	} else {
		s.sendResult(result)
	}
}

func (s *session) sendResult(result *hakubev1.JobResult) {
	s.send(&hakubev1.SessionRequest{Message: &hakubev1.SessionRequest_Result{Result: result}})
}

// signal wakes the reader of a channel with room for one, without waiting.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
