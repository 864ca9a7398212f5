package master

import (
	"context"
	"net"
	"os"
	"slices"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type accessService struct {
	hakubev1.UnimplementedAccessServiceServer
	*Master
}

func (s accessService) AddOperator(ctx context.Context, request *hakubev1.AddOperatorRequest) (*hakubev1.AddOperatorResponse, error) {
	host, port, err := net.SplitHostPort(s.Address())
	if err == nil && net.ParseIP(host).IsUnspecified() {
		host, err = os.Hostname()
	}
	if err != nil {
		return nil, err
	}
	by, _ := visitOf(ctx).origin.names()
	record, cert, err := s.roster.Add(request, by)
	if err != nil {
		return nil, err
	}
	return &hakubev1.AddOperatorResponse{
		Operator: record, CertificatePem: pki.EncodeCertificates(cert), TrustPem: s.authority.TrustPEM(), Address: net.JoinHostPort(host, port),
	}, nil
}

func (s accessService) ListOperators(context.Context, *hakubev1.ListOperatorsRequest) (*hakubev1.ListOperatorsResponse, error) {
	return &hakubev1.ListOperatorsResponse{Operators: s.roster.List()}, nil
}

func (s accessService) RevokeOperator(_ context.Context, request *hakubev1.RevokeOperatorRequest) (*hakubev1.RevokeOperatorResponse, error) {
	return &hakubev1.RevokeOperatorResponse{}, s.roster.Revoke(request.GetName())
}

func (s accessService) Audit(request *hakubev1.AuditRequest, stream hakubev1.AccessService_AuditServer) error {
	entries, damaged, err := s.readTrail(request)
	if err != nil {
		return err
	}
	last := &hakubev1.AuditResponse{Damaged: damaged}
	if limit := int(request.GetLimit()); limit > 0 && len(entries) > limit {
		last.LeftOut = uint32(len(entries) - limit)
	}
	for _, entry := range entries[last.GetLeftOut():] {
		if err := stream.Send(&hakubev1.AuditResponse{Entry: entry}); err != nil {
			return err
		}
	}
	return stream.Send(last)
}

// readTrail serves one reader at a time, since each has the whole trail in memory.
func (m *Master) readTrail(request *hakubev1.AuditRequest) (matches []*hakubev1.AuditEntry, damaged uint32, _ error) {
	m.readingTrail.Lock()
	defer m.readingTrail.Unlock()
	entries, damaged, err := m.trail.Read(request.GetSince().AsTime())
	for _, entry := range entries {
		if name := request.GetOperator(); name != "" && entry.GetOperator() != name && entry.GetOperator() != "local:"+name {
			continue
		}
		if entry.GetFollows() != "" {
			if now, err := m.runStanding(entry.GetRun()); err == nil && now.GetId() == entry.GetFollows() {
				entry.Nodes, entry.Outcome = now.GetNodes(), now.GetOutcome()
			}
			entry.Follows = ""
		}
		if request.GetNode() == "" || slices.Contains(entry.GetNodes(), request.GetNode()) {
			matches = append(matches, entry)
		}
	}
	return matches, damaged, err
}
