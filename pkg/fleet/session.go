package fleet

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hakube/hakube/pkg/internal/pace"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// clashProbe is how long a session has to show that it is alive when
	// another process claims its identity.
	clashProbe = 3 * time.Second
	// clashMemory outlasts the pause after which a refused process tries again,
	// so a clash is shown for as long as it goes on.
	clashMemory   = time.Minute
	maxHelloField = 128
	// A minion's messages are read no faster than this, once a burst is spent.
	messagesPerSecond, messageBurst = 1000, 10_000
)

// SessionOptions is what a session needs from the rest of the master.
type SessionOptions struct {
	// Address is where the minion connects from.
	Address string
	// Welcome says where the bus is. The session adds to it, and sends it.
	Welcome *hakubev1.Welcome
	// Intake comes from NewIntake.
	Intake *pace.Room
	// Claimed tells whether a run may still ask for the result of a job.
	Claimed func(jobID string) bool
	// Wanted tells whether a job that the minion is still running may go on.
	Wanted func(jobID string) bool
}

type session struct {
	instance, version, address string
	catalog                    *catalog
	stream                     hakubev1.MinionService_SessionServer
	ctx                        context.Context
	end                        context.CancelCauseFunc
	pongs                      sync.Map
	claimed                    func(jobID string) bool
	intake                     *pace.Room
	// offering has room for the one offer that may borrow from intake.
	offering chan struct{}

	mu          sync.Mutex
	queue       []*hakubev1.SessionResponse
	queuedBytes int
	sending     bool
	// offers holds, by job, what gives up the room for its result.
	offers map[string]context.CancelFunc
	// unasked are the jobs whose results the minion keeps, and that no one awaited when it told of them.
	unasked map[string]bool
}

// Serve runs a minion's session until it ends.
func (f *Fleet) Serve(who pki.Identity, stream hakubev1.MinionService_SessionServer, options SessionOptions) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	hello := first.GetHello()
	if hello.GetInstance() == "" || len(hello.GetInstance()) > maxHelloField || len(hello.GetVersion()) > maxHelloField {
		return refusal.BadInput("a session must start with a well-formed hello")
	}
	s := &session{
		instance: hello.GetInstance(), version: hello.GetVersion(), address: options.Address,
		stream: stream, claimed: options.Claimed, unasked: map[string]bool{},
		intake: options.Intake, offering: make(chan struct{}, 1), offers: map[string]context.CancelFunc{},
	}
	if s.catalog, err = f.catalogs.of(hello); err != nil {
		return refusal.BadInput("cannot use the list of functions: %w", err)
	}
	options.Welcome.OfferAbove = smallResult
	s.ctx, s.end = context.WithCancelCause(stream.Context())
	defer s.end(nil)

	m, err := f.attach(who, s, options.Welcome)
	if err != nil {
		return err
	}
	defer f.detach(m, s)
	for _, jobID := range someOf(hello.GetKeptJobs()) {
		f.deliver(m, s, jobID, nil)
	}
	for _, jobID := range someOf(hello.GetRunningJobs()) {
		if len(jobID) <= maxHelloField && f.awaiting(m, jobID) == nil && !options.Wanted(jobID) {
			s.stop(jobID)
		}
	}
	go func() { s.end(f.receive(m, s)) }()
	<-s.ctx.Done()
	return context.Cause(s.ctx)
}

// someOf leaves to a later session the jobs whose answers would overflow this one's queue.
func someOf(jobs []string) []string { return jobs[:min(len(jobs), maxQueued/4)] }

// attach makes s the minion's one session. A session of another process is
// replaced only if it no longer answers.
func (f *Fleet) attach(who pki.Identity, s *session, welcome *hakubev1.Welcome) (*minion, error) {
	var dead *session
	for {
		f.mu.Lock()
		if err := f.checkLocked(who); err != nil {
			f.mu.Unlock()
			return nil, err
		}
		m := f.minions[who.ID]
		holder := m.session
		if holder == nil || holder == dead || holder.instance == s.instance {
			if holder != nil {
				holder.end(status.Error(codes.Aborted, "a newer session took this one's place"))
			}
			s.send(&hakubev1.SessionResponse{Message: &hakubev1.SessionResponse_Welcome{Welcome: welcome}})
			m.setSession(s)
			m.clash = ""
			f.mu.Unlock()
			f.emit("connected", minionEvent{ID: who.ID, Address: s.address})
			return m, nil
		}
		f.mu.Unlock()
		if holder.answers() {
			return nil, f.reportClash(m, who.ID, holder, s)
		}
		dead = holder
	}
}

func (f *Fleet) reportClash(m *minion, id string, holder, claimant *session) error {
	f.mu.Lock()
	m.clash, m.clashed = claimant.address, time.Now()
	f.mu.Unlock()
	slog.Warn("two processes share an identity", "minion", id, "connected", holder.address, "refused", claimant.address)
	f.emit("clash", minionEvent{ID: id, Address: claimant.address})
	return status.Errorf(codes.AlreadyExists,
		"another process is already connected as %s, from %s: a cloned machine needs an empty data folder and an id of its own", id, holder.address)
}

func (f *Fleet) detach(m *minion, s *session) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m.session == s {
		m.setSession(nil)
		f.emit("disconnected", minionEvent{ID: m.record.GetId()})
	}
}

func (m *minion) setSession(s *session) {
	m.session, m.left = s, time.Now()
	close(m.sessionChanged)
	m.sessionChanged = make(chan struct{})
}

func (f *Fleet) receive(m *minion, s *session) error {
	for limiter := rate.NewLimiter(messagesPerSecond, messageBurst); ; {
		message, err := s.stream.Recv()
		if err == nil && !limiter.Allow() {
			err = limiter.Wait(s.ctx)
		}
		if err != nil {
			return err
		}
		if result := message.GetResult(); result != nil {
			f.deliver(m, s, result.GetJobId(), result)
		} else if offer := message.GetOffer(); offer != nil {
			f.takeOffer(m, s, offer)
		} else if waiting, ok := s.pongs.LoadAndDelete(message.GetPong().GetNonce()); ok {
			close(waiting.(chan struct{}))
		}
	}
}

func (s *session) answers() bool {
	nonce, pong := rand.Uint64(), make(chan struct{})
	s.pongs.Store(nonce, pong)
	defer s.pongs.Delete(nonce)
	s.send(&hakubev1.SessionResponse{Message: &hakubev1.SessionResponse_Ping{Ping: &hakubev1.Ping{Nonce: nonce}}})
	select {
	case <-pong:
		return true
	case <-s.ctx.Done():
	case <-time.After(clashProbe):
	}
	return false
}
