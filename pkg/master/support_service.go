package master

import (
	"cmp"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/master/internal/support"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Supported is an Extension with a part in support bundles.
type Supported interface {
	// Units are the services whose logs are gathered, where a node has them.
	Units() []string
	// OwnSecrets are those that it has made, to be masked.
	OwnSecrets() ([]string, error)
}

type supportService struct {
	hakubev1.UnimplementedSupportServiceServer
	*Master
}

func (s supportService) GatherSupport(request *hakubev1.GatherSupportRequest, stream hakubev1.SupportService_GatherSupportServer) (err error) {
	g := support.Gatherer{
		Store: s.parts.Store, Fleet: s.parts.Fleet, Library: s.parts.Library,
		StatusJSON: request.GetStatusJson(), Timeout: request.GetTimeout().AsDuration(),
	}
	if g.Timeout <= 0 {
		return refusal.BadInput("the timeout must be positive")
	}
	if g.Run, err = s.runNow(request.GetRun()); err != nil && (request.GetRun() != "" || !refusal.IsBadInput(err)) {
		return err
	}
	target := request.GetTarget()
	if g.Chosen, err = s.parts.Library.Now().Select(cmp.Or(target.GetExpression(), "*"), target.GetType()); err != nil {
		return err
	} else if target.GetExpression() != "" && g.Chosen.Empty() {
		return refusal.NoMatch("no minion matches %q", target.GetExpression())
	}
	visitOf(stream.Context()).note(&hakubev1.AuditEntry{Nodes: g.Chosen.IDs, Run: g.Run.GetRun().GetId()})
	if supported, ok := s.extension.(Supported); ok {
		g.Units = supported.Units()
		if g.OwnSecrets, err = supported.OwnSecrets(); err != nil {
			return err
		}
	}
	return g.Gather(stream.Context(), stream.Send)
}
