package master

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/pace"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// registerMinions serves what minions call, with the queues that they share.
func (m *Master) registerMinions(server grpc.ServiceRegistrar) {
	hakubev1.RegisterEnrolmentServiceServer(server, enrolmentService{Master: m, refusals: &pace.Rate{Every: time.Second, Burst: 100}})
	hakubev1.RegisterMinionServiceServer(server, minionService{
		Master: m, intake: fleet.NewIntake(), signings: &pace.Rate{Every: 10 * time.Second, Burst: 100},
		documents: pace.NewRoom(transfersAtOnce, transferTurn), files: pace.NewRoom(transfersAtOnce, transferTurn),
	})
}

type enrolmentService struct {
	hakubev1.UnimplementedEnrolmentServiceServer
	*Master
	// refusals keeps strangers from filling the log.
	refusals *pace.Rate
}

func (s enrolmentService) Enrol(_ context.Context, request *hakubev1.EnrolRequest) (*hakubev1.EnrolResponse, error) {
	response, err := s.parts.Fleet.Apply(request)
	if err != nil && s.refusals.Allow("") {
		slog.Warn("enrolment refused", "reason", err)
	}
	return response, err
}

type minionService struct {
	hakubev1.UnimplementedMinionServiceServer
	*Master
	intake, documents, files *pace.Room
	// signings is by minion, since the master keeps a record of what it signs.
	signings *pace.Rate
}

func (s minionService) Session(stream hakubev1.MinionService_SessionServer) error {
	who := callerOf(stream.Context())
	return s.parts.Fleet.Serve(who.Identity, stream, fleet.SessionOptions{
		Address: who.address, Welcome: s.busWelcome(), Intake: s.intake,
		Claimed: func(jobID string) bool { return s.jobs.Claims(who.ID, jobID) || s.engine.Claims(jobID) },
		Wanted:  func(jobID string) bool { return s.jobs.Wants(jobID) || s.engine.Awaits(who.ID, jobID) },
	})
}

func (s minionService) Tunnel(stream hakubev1.MinionService_TunnelServer) error {
	return s.parts.Fleet.ServeTunnel(callerOf(stream.Context()).ID, stream)
}

func (s minionService) Context(ctx context.Context, request *hakubev1.ContextRequest) (*hakubev1.ContextResponse, error) {
	jobContext, err := s.parts.Library.Now(callerOf(ctx).ID).Context(callerOf(ctx).ID, request.GetFunction())
	return &hakubev1.ContextResponse{Context: jobContext}, err
}

func (s minionService) Mine(_ context.Context, request *hakubev1.MineRequest) (*hakubev1.MineResponse, error) {
	v, err := s.engine.ViewOf(request.GetJobId())
	if err != nil {
		return nil, err
	}
	answers, err := v.Mine(request.GetTarget(), request.GetTargetType(), request.GetFunction())
	if err != nil {
		return nil, err
	}
	data, err := value.ToJSON(answers)
	if limit := wirecall.MaxMessage - 16; len(data) > limit {
		return nil, refusal.BadInput("the mine's answer takes %d bytes, which exceeds the limit of %d: narrow the target", len(data), limit)
	}
	return &hakubev1.MineResponse{ReturnJson: data}, err
}

// Certificate describes under the job's plan, which may be a test's, but signs
// only under the committed one.
func (s minionService) Certificate(ctx context.Context, request *hakubev1.CertificateRequest) (*hakubev1.CertificateResponse, error) {
	jobID, sign := request.GetJobId(), len(request.GetCsr()) > 0
	if sign {
		jobID = ""
	}
	v, err := s.engine.ViewOf(jobID, callerOf(ctx).ID)
	if err != nil {
		return nil, err
	}
	authority, spec, err := s.extension.Profile(v, callerOf(ctx).ID, request.GetProfile())
	if err != nil {
		return nil, err
	}
	response := &hakubev1.CertificateResponse{Spec: spec, TrustPem: authority.TrustPEM()}
	if !sign {
		return response, nil
	}
	key, err := pki.RequestKey(request.GetCsr())
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	if who := callerOf(ctx); !s.signings.Allow(who.Fingerprint) {
		return nil, status.Errorf(codes.Unavailable, "%s asks for certificates too often, and must wait", who.ID)
	}
	cert, err := authority.Sign(key, spec, cmp.Or(spec.GetLifetime().AsDuration(), pki.LeafLifetime))
	if err != nil {
		return nil, err
	}
	response.CertificatePem = pki.EncodeCertificates(cert)
	return response, nil
}

func (s minionService) Secret(ctx context.Context, request *hakubev1.SecretRequest) (*hakubev1.SecretResponse, error) {
	data, err := s.extension.Secret(callerOf(ctx).ID, request.GetName())
	return &hakubev1.SecretResponse{Data: data}, err
}

func (s minionService) Permit(request *hakubev1.PermitRequest, stream hakubev1.MinionService_PermitServer) error {
	ctx := stream.Context()
	release, err := s.extension.Permit(ctx, callerOf(ctx).ID, request.GetService())
	if err != nil {
		return err
	}
	defer release()
	if err := stream.Send(&hakubev1.PermitResponse{}); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (s minionService) Reboot(ctx context.Context, request *hakubev1.RebootRequest) (*hakubev1.RebootResponse, error) {
	return s.extension.Reboot(callerOf(ctx).ID, request)
}
