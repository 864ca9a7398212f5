package master

import (
	"cmp"
	"context"
	"strings"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/target"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	usualPage   = 50
	largestPage = 500
)

type searchService struct {
	hakubev1.UnimplementedSearchServiceServer
	fleet *fleet.Fleet
	// visible gives the grains that the caller may see.
	visible func(context.Context, *value.Dict) *value.Dict
}

func (m *Master) registerSearch(server grpc.ServiceRegistrar) {
	hakubev1.RegisterSearchServiceServer(server, searchService{fleet: m.parts.Fleet, visible: m.visibleGrains})
}

func (s searchService) SearchMinions(ctx context.Context, request *hakubev1.SearchMinionsRequest) (*hakubev1.SearchMinionsResponse, error) {
	matcher, err := parseSearch(request.GetTarget())
	if err != nil {
		return nil, err
	}
	size := int(min(cmp.Or(request.GetPageSize(), usualPage), largestPage))
	all := s.fleet.List()
	response := &hakubev1.SearchMinionsResponse{Total: uint32(len(all))}
	for _, minion := range all {
		id := minion.GetId()
		member, accepted := s.fleet.Member(id)
		subject := target.Subject{ID: id}
		if accepted {
			subject.Grains = s.visible(ctx, member.SomeGrains(matcher.Grains()))
		}
		matches, err := matcher.Decide(subject)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			return nil, refusal.BadInput("the target cannot be decided for %s: %w", id, err)
		case !matches:
			continue
		case id <= request.GetAfter():
			response.Skipped++
		case len(response.GetMinions()) < size:
			found := &hakubev1.FoundMinion{Minion: minion}
			if accepted {
				if found.GrainsJson, err = value.ToJSON(s.visible(ctx, member.Grains())); err != nil {
					return nil, err
				}
			}
			response.Minions = append(response.Minions, found)
		}
		response.Matched++
	}
	return response, nil
}

// parseSearch refuses a test of the pillar, with which a secret could be guessed a letter at a time.
func parseSearch(typed *hakubev1.Target) (*target.Matcher, error) {
	if strings.TrimSpace(typed.GetExpression()) == "" {
		return target.Parse("*", "")
	}
	matcher, err := target.Parse(typed.GetExpression(), typed.GetType())
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	} else if matcher.UsesPillar() {
		return nil, refusal.BadInput("a search cannot test the pillar, which holds secrets: use ids, grains or addresses")
	}
	return matcher, nil
}
