package view

import (
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/pace"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/secret"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// View is read-only, and safe for concurrent use.
type View struct {
	// Members are in order of id.
	Members []fleet.Member
	// Cluster is nil until a cluster is planned.
	Cluster   *hakubev1.ClusterMap
	MapDigest string
	Files     func() (*Files, error)

	withheld []string
}

// Member gives the member with that id.
func (v *View) Member(id string) (fleet.Member, bool) {
	i, found := slices.BinarySearchFunc(v.Members, id, func(m fleet.Member, id string) int { return strings.Compare(m.ID, id) })
	if !found {
		return fleet.Member{ID: id}, false
	}
	return v.Members[i], true
}

// Pillar renders a minion's pillar.
func (v *View) Pillar(id string) (*value.Dict, error) {
	files, err := v.Files()
	if err != nil {
		return nil, err
	}
	m, _ := v.Member(id)
	return files.source.Render(id, m.Grains())
}

// Context is what the minion id needs to run function. Functions that use
// neither pillar nor files get neither: they cost no rendering, and still work
// while the pillar is broken.
func (v *View) Context(id, function string) (*hakubev1.JobContext, error) {
	return v.ContextSeen(id, function, func(*value.Dict) {})
}

// ContextSeen is Context that shows the whole pillar to see, if it renders one. see must not keep it.
func (v *View) ContextSeen(id, function string, see func(pillar *value.Dict)) (*hakubev1.JobContext, error) {
	m, _ := v.Member(id)
	context := &hakubev1.JobContext{Roles: m.Roles}
	if !usesFiles(function) {
		return context, nil
	}
	files, err := v.Files()
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	context.TreeDigest, context.MapDigest = files.tree.digest, v.MapDigest
	pace.Compute(func() {
		var data *value.Dict
		if data, err = v.Pillar(id); err != nil {
			context, err = nil, refusal.BadInput("the pillar does not render: %w", err)
			return
		}
		see(data)
		withhold(data, v.withheld)
		context.Decrypted = secret.Decrypted(data)
		context.PillarJson, err = value.ToJSON(data)
	})
	return context, err
}

func withhold(pillar *value.Dict, keys []string) {
	for _, key := range keys {
		inner := pillar
		parts := strings.Split(key, ":")
		for _, heading := range parts[:len(parts)-1] {
			found, _ := inner.Get(heading)
			inner, _ = found.(*value.Dict)
		}
		if inner != nil {
			inner.Delete(parts[len(parts)-1])
		}
	}
}

func usesFiles(function string) bool {
	module, _, _ := strings.Cut(function, ".")
	switch module {
	case "test", "grains", "sys", "node", "network", "mine", "system":
		return false
	case "service":
		return function != "service.status" // the others may quote a log, and mask the pillar's secrets in it
	case "cmd":
		return strings.HasPrefix(function, "cmd.script")
	}
	return true
}
