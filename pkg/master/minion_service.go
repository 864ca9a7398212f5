package master

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// fetchChunk and its framing just fill one of gRPC's pooled buffers. The next
// size up is 1 MiB, which gRPC would clear for every message.
const fetchChunk = 32<<10 - 16

type enrolmentService struct {
	hakubev1.UnimplementedEnrolmentServiceServer
	*Master
}

func (s enrolmentService) Enrol(_ context.Context, request *hakubev1.EnrolRequest) (*hakubev1.EnrolResponse, error) {
	response, err := s.parts.Fleet.Enrol(request)
	if err != nil {
		slog.Warn("enrolment refused", "reason", err)
	}
	return response, err
}

type minionService struct {
	hakubev1.UnimplementedMinionServiceServer
	*Master
}

func (s minionService) Session(stream hakubev1.MinionService_SessionServer) error {
	who := callerOf(stream.Context())
	host, port, err := net.SplitHostPort(s.BusAddress())
	if err != nil {
		return err
	}
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	return s.parts.Fleet.Serve(who.Identity, stream, fleet.SessionOptions{
		Address: who.address, BusAddresses: []string{net.JoinHostPort(host, port)},
		Claimed: func(jobID string) bool { return s.jobs.Claims(who.ID, jobID) || s.engine.Claims(jobID) },
		Wanted:  func(jobID string) bool { return s.jobs.Wants(jobID) || s.engine.Awaits(who.ID, jobID) },
	})
}

func (s minionService) Tunnel(stream hakubev1.MinionService_TunnelServer) error {
	return s.parts.Fleet.ServeTunnel(callerOf(stream.Context()).ID, stream)
}

func (s minionService) Fetch(request *hakubev1.FetchRequest, stream hakubev1.MinionService_FetchServer) error {
	var content io.ReaderAt
	if data, err := s.parts.Library.Blob(request.GetDigest()); err == nil {
		content = bytes.NewReader(data)
	} else if file, err := s.openFile(callerOf(stream.Context()).ID, request.GetDigest()); err == nil {
		defer func() { _ = file.Close() }()
		content = file
	} else {
		return err
	}
	// Send has encoded a chunk by the time it returns, so one buffer serves.
	chunk := make([]byte, fetchChunk)
	for offset := request.GetOffset(); stream.Context().Err() == nil; offset += fetchChunk {
		n, readErr := content.ReadAt(chunk, offset)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		if err := stream.Send(&hakubev1.FetchResponse{Data: chunk[:n]}); err != nil || readErr != nil {
			return err
		}
	}
	return context.Cause(stream.Context())
}

// Lender is an Extension with files of its own that, unlike artifacts, not every minion may fetch.
type Lender interface {
	// Lend opens the file with that digest if the minion may have it now. For an unknown digest it gives fs.ErrNotExist.
	Lend(id, digest string) (*os.File, error)
}

func (s minionService) openFile(id, digest string) (*os.File, error) {
	if file, err := s.parts.Artifacts.Blob(digest); err == nil {
		return file, nil
	}
	if lender, lends := s.extension.(Lender); lends {
		if file, err := lender.Lend(id, digest); !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	return nil, refusal.NoMatch("the master has no file with the digest %.64q", digest)
}

func (s minionService) Context(ctx context.Context, request *hakubev1.ContextRequest) (*hakubev1.ContextResponse, error) {
	jobContext, err := s.parts.Library.Now().Context(callerOf(ctx).ID, request.GetFunction())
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
	return &hakubev1.MineResponse{ReturnJson: data}, err
}

// Certificate describes under the job's plan, which may be a test's, but signs
// only under the committed one.
func (s minionService) Certificate(ctx context.Context, request *hakubev1.CertificateRequest) (*hakubev1.CertificateResponse, error) {
	jobID, sign := request.GetJobId(), len(request.GetCsr()) > 0
	if sign {
		jobID = ""
	}
	v, err := s.engine.ViewOf(jobID)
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
