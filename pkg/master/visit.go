package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/master/internal/audit"
	"github.com/hakube/hakube/pkg/master/internal/job"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// visit is one call, from its admission to its entry in the audit trail.
type visit struct {
	master   *Master
	origin   origin
	rule     rule
	readOnly bool

	mu sync.Mutex
	// class and id are set once the entry has begun.
	class audit.Class
	id    string
	// seen is what the call's messages have told since the last write.
	seen *hakubev1.AuditEntry
}

type visitKey struct{}

// admit refuses a call, or gives the context for its handler. The caller must release that.
func (m *Master) admit(ctx context.Context, method string, request any) (_ context.Context, _ *visit, release func(), err error) {
	v := &visit{master: m, origin: originOf(ctx), rule: ruleOf(method, request), seen: new(hakubev1.AuditEntry)}
	if v.rule.kind == unlisted {
		v.rule.action = method
	}
	v.observe(request)
	if ctx, release, err = v.authenticate(ctx, method); err != nil {
		v.end(err)
		m.counters.refused.Inc()
		return nil, nil, nil, err
	}
	switch v.rule.kind {
	case acting:
		err = v.begin(audit.Changes)
	case reading:
		err = v.begin(audit.Reads)
	default:
	}
	if err != nil {
		release()
		return nil, nil, nil, err
	}
	return context.WithValue(ctx, visitKey{}, v), v, release, nil
}

func visitOf(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

// auditJob must succeed before a job starts.
func (m *Master) auditJob(ctx context.Context, order job.Order) error {
	v, class := visitOf(ctx), audit.Changes
	if m.parts.Fleet.ReadOnly(order.Chosen.IDs, order.Request.GetCall().GetFunction()) {
		class = audit.Reads
	}
	v.mu.Lock()
	v.seen.Nodes = order.Chosen.IDs
	v.mu.Unlock()
	return v.begin(class)
}

// begin lets a local caller go on with no entry, or nobody could mend a master whose disk is full.
func (v *visit) begin(class audit.Class) (err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	id, err := v.master.trail.Begin(class, v.whole())
	if err != nil && v.origin.local == nil {
		return fmt.Errorf("nothing was done, since the audit trail cannot be written; until it can, work on the master's own machine: %w", err)
	}
	v.class, v.id, v.seen = class, id, new(hakubev1.AuditEntry)
	return nil
}

// whole is the call's first entry. The caller holds the lock.
func (v *visit) whole() *hakubev1.AuditEntry {
	v.seen.Operator, v.seen.From = v.origin.names()
	v.seen.Action = v.rule.action
	return v.seen
}

// observe takes a request or a response.
func (v *visit) observe(message any) {
	if told := auditable(message); told != nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		proto.Merge(v.seen, told)
	}
}

// note adds to an entry that has begun.
func (v *visit) note(more *hakubev1.AuditEntry) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if more.Id = v.id; v.id != "" {
		v.master.trail.Note(v.class, more)
	}
}

func (v *visit) end(err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch v.seen.Outcome = outcomeOf(err); {
	case v.id != "":
		v.seen.Id = v.id
		v.master.trail.Note(v.class, v.seen)
	case status.Code(err) == codes.PermissionDenied, v.rule.kind == startingJob:
		v.master.trail.Refuse(v.whole())
	}
}

// outcomeOf leaves out the error's text, which may quote an argument.
func outcomeOf(err error) string {
	switch status.Code(err) {
	case codes.OK:
		return "done"
	case codes.PermissionDenied:
		return "refused"
	case codes.InvalidArgument, codes.NotFound, codes.FailedPrecondition, codes.Aborted, codes.OutOfRange:
		return "rejected"
	default:
	}
	if status.Code(err) == codes.Canceled || errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	return "failed"
}

func (m *Master) logUnaudited(entry *hakubev1.AuditEntry, err error) {
	m.counters.unaudited.Inc()
	slog.Error("not in the audit trail", "entry", entry.GetId(), "operator", entry.GetOperator(), "from", entry.GetFrom(), "action", entry.GetAction(),
		"subject", entry.GetSubject(), "nodes", len(entry.GetNodes()), "outcome", entry.GetOutcome(), "error", err)
}
