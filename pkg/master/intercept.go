package master

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (m *Master) interceptCall(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	ctx, v, release, err := m.admit(ctx, info.FullMethod, request)
	if err != nil {
		return nil, err
	}
	defer release()
	if status, ok := request.(*hakubev1.ClusterStatusRequest); ok && v.readOnly {
		status.KnownDrift = true // else the nodes that have drifted would be checked again
	}
	response, err := handle(ctx, request)
	v.observe(response)
	if v.end(err); v.readOnly && err == nil {
		return m.withhold(response)
	}
	return response, err
}

func (m *Master) interceptStream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	ctx, v, release, err := m.admit(stream.Context(), info.FullMethod, nil)
	if err != nil {
		return err
	}
	defer release()
	held := heldStream{stream, ctx}
	if v.rule.kind == minions {
		return handle(server, held)
	}
	// A handler that waits for its peer does not see its context end. Returning ends the stream, and with it that wait.
	ended := make(chan error, 1)
	go func() {
		err := handle(server, operatorStream{held, v})
		if err != nil && ctx.Err() != nil { // it was cut off, not refused
			v.end(context.Canceled)
		} else {
			v.end(err)
		}
		ended <- err
	}()
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

type heldStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s heldStream) Context() context.Context { return s.ctx }

type operatorStream struct {
	heldStream
	visit *visit
}

func (s operatorStream) RecvMsg(message any) error {
	err := s.heldStream.RecvMsg(message)
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	} else if err == nil {
		s.visit.observe(message)
	}
	return err
}

func (s operatorStream) SendMsg(message any) (err error) {
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if s.visit.readOnly {
		if message, err = s.visit.master.withhold(message); err != nil {
			return err
		}
	}
	s.visit.observe(message)
	return s.heldStream.SendMsg(message)
}

// SendHeader puts a job's id on record while the job runs.
func (s operatorStream) SendHeader(header metadata.MD) error {
	for _, id := range header.Get(JobHeader) {
		s.visit.note(&hakubev1.AuditEntry{Job: id})
	}
	return s.heldStream.SendHeader(header)
}
