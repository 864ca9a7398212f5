package fleet

import (
	"maps"
	"slices"

	"github.com/hakube/hakube/pkg/value"
)

// Member is an accepted minion as it was at one moment.
type Member struct {
	ID string
	// Key is the fingerprint of its key.
	Key string
	// Roles are all of its roles; Given, those from an operator or a token.
	Roles, Given []string
	reported     *value.Dict
}

// Grains are what the minion reported, but with the master's word on its id
// and roles. The values inside are shared, and must not be changed.
func (m Member) Grains() *value.Dict {
	grains := m.reported.Copy()
	grains.Set("id", m.ID)
	grains.Set("roles", value.Strings(m.Roles))
	return grains
}

// Reported gives one grain as the minion reported it, or nil.
func (m Member) Reported(grain string) value.Value {
	v, _ := m.reported.Get(grain)
	return v
}

func (m *minion) member() Member {
	return Member{ID: m.record.GetId(), Key: m.record.GetKeyFingerprint(), Roles: m.roles(), Given: m.record.GetRoles(), reported: m.grains}
}

// Members gives the accepted minions, connected or not, in order of id.
func (f *Fleet) Members() []Member {
	f.mu.RLock()
	defer f.mu.RUnlock()
	members := make([]Member, 0, len(f.minions))
	for _, id := range slices.Sorted(maps.Keys(f.minions)) {
		if m := f.minions[id]; m.accepted() {
			members = append(members, m.member())
		}
	}
	return members
}

// Member gives one accepted minion.
func (f *Fleet) Member(id string) (Member, bool) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if m := f.minions[id]; m.accepted() {
		return m.member(), true
	}
	return Member{}, false
}
