package page

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	searchPause = 3 * time.Second
	searchLimit = 20 * time.Second
)

type minionsPart struct {
	Minions []minion `json:"minions"`
	Matched uint32   `json:"matched"`
	Skipped uint32   `json:"skipped"`
	Total   uint32   `json:"total"`
}

type minion struct {
	ID        string    `json:"id"`
	State     string    `json:"state"`
	Connected bool      `json:"connected"`
	Roles     []string  `json:"roles,omitempty"`
	Version   string    `json:"version,omitempty"`
	Address   string    `json:"address,omitempty"`
	Clash     string    `json:"clash,omitempty"`
	Key       string    `json:"key"`
	Heartbeat time.Time `json:"heartbeat,omitzero"`
	Expires   time.Time `json:"expires,omitzero"`
	Grains    []field   `json:"grains,omitempty"`
}

func (p *page) search(ctx context.Context, f *feed, target, after string) {
	f.poll(ctx, "minions", searchPause, searchLimit, func(ctx context.Context) (any, error) {
		p.searching <- struct{}{} // its holder has a deadline
		defer func() { <-p.searching }()
		found, err := hakubev1.NewSearchServiceClient(p.master).SearchMinions(ctx, &hakubev1.SearchMinionsRequest{
			Target: &hakubev1.Target{Expression: target}, After: after,
		})
		part := minionsPart{Minions: []minion{}, Matched: found.GetMatched(), Skipped: found.GetSkipped(), Total: found.GetTotal()}
		for _, one := range found.GetMinions() {
			m := one.GetMinion()
			part.Minions = append(part.Minions, minion{
				ID: m.GetId(), State: m.GetState().Word(), Connected: m.GetConnected(), Roles: m.GetRoles(), Version: m.GetVersion(),
				Address: m.GetRemoteAddress(), Clash: m.GetClash(), Key: m.GetKeyFingerprint(),
				Heartbeat: timeOf(m.GetLastHeartbeat()), Expires: timeOf(m.GetCertificateExpires()), Grains: fieldsOf(one.GetGrainsJson()),
			})
		}
		return part, err
	})
}

// timeOf is the zero time for one that is unset.
func timeOf(t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.AsTime()
}
