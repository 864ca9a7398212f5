package master

import (
	"context"
	"crypto/x509"
	"fmt"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"

	"github.com/hakube/hakube/pkg/internal/localsock"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/master/internal/roster"
	"github.com/hakube/hakube/pkg/pki"
)

// caller is a minion, as its certificate shows it.
type caller struct {
	pki.Identity
	address string
}

type callerKey struct{}

// callerOf is valid in the handlers of calls that are for minions.
func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

// origin is what a connection proves: a local process, a verified certificate, or neither.
type origin struct {
	local       *localsock.Peer
	certificate *x509.Certificate
	address     string
}

func originOf(ctx context.Context) (o origin) {
	remote, _ := peer.FromContext(ctx)
	switch info := remote.AuthInfo.(type) {
	case localsock.Peer:
		o.local = &info
	case credentials.TLSInfo:
		if o.address = remote.Addr.String(); len(info.State.VerifiedChains) > 0 {
			o.certificate = info.State.VerifiedChains[0][0]
		}
	}
	return o
}

// names gives the caller as the audit trail has it. No operator's name has a colon.
func (o origin) names() (name, from string) {
	switch {
	case o.local != nil:
		return "local:" + localsock.UserName(o.local.Login), fmt.Sprintf("%s, pid %d", localsock.UserName(o.local.UID), o.local.PID)
	case o.certificate == nil:
		return roster.Unknown, o.address
	case pki.IsOperator(o.certificate):
		return o.certificate.Subject.CommonName, o.address
	}
	return "minion:" + o.certificate.Subject.CommonName, o.address
}

// authenticate is asked at each call, and gives a context that ends when the caller is deleted
// or revoked, so that its open connection is of no use to it. The caller must release it.
func (v *visit) authenticate(ctx context.Context, method string) (_ context.Context, release func(), err error) {
	switch cert := v.origin.certificate; {
	case v.rule.kind == unlisted:
		return nil, nil, refusal.Denied("%s is not in the master's table of access (pkg/master/access.go)", method)
	case v.rule.kind == minions:
		return v.authenticateMinion(ctx)
	case v.rule.kind == anyone || v.origin.local != nil:
		return ctx, func() {}, nil
	case cert == nil || !pki.IsOperator(cert):
		return nil, nil, refusal.Denied("this call needs an operator's credential")
	}
	ctx, record, release, err := v.master.roster.Hold(ctx, v.origin.certificate)
	if err != nil {
		return nil, nil, err
	}
	if v.readOnly = record.GetReadOnly(); v.readOnly && v.rule.kind != looking {
		release()
		return nil, nil, refusal.Denied("the operator %s is read-only, and may not use %q", record.GetName(), v.rule.action)
	}
	return ctx, release, nil
}

func (v *visit) authenticateMinion(ctx context.Context) (_ context.Context, release func(), err error) {
	if v.origin.certificate == nil {
		return nil, nil, refusal.Denied("this call needs a minion's certificate")
	}
	who, err := pki.IdentityOf(v.origin.certificate)
	if err != nil {
		return nil, nil, refusal.Denied("%w", err)
	}
	return v.master.parts.Fleet.Hold(context.WithValue(ctx, callerKey{}, caller{who, v.origin.address}), who)
}
