package fleet

import "github.com/hakube/hakube/pkg/value"

// SomeGrains is Grains with only those that are named, which costs far less than a copy of all.
func (m Member) SomeGrains(names []string) *value.Dict {
	grains := value.NewDict()
	for _, name := range names {
		switch v, reported := m.reported.Get(name); {
		case name == "id":
			grains.Set(name, m.ID)
		case name == "roles":
			grains.Set(name, value.Strings(m.Roles))
		case reported:
			grains.Set(name, v)
		}
	}
	return grains
}
