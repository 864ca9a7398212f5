package state

import (
	"errors"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/glob"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

// exclusion is an entry of a run's exclude argument.
type exclusion struct{ excluded }

type excluded struct {
	SLS []string `arg:"sls"`
	ID  []string `arg:"id"`
}

// UnmarshalValue reads SLS names with commas, or a mapping.
func (e *exclusion) UnmarshalValue(v value.Value, _ value.Origin) error {
	switch v := v.(type) {
	case string:
		e.SLS = strings.Split(v, ",")
		return nil
	case *value.Dict:
		return schema.Decode(v, &e.excluded)
	}
	return errors.New("want an SLS name, or a mapping with id or sls")
}

func (e exclusion) covers(s *sls.State) bool {
	return slices.Contains(e.ID, s.ID) ||
		slices.ContainsFunc(e.SLS, func(pattern string) bool { return glob.Match(strings.TrimSpace(pattern), s.SLS) })
}

// without drops the excluded states. A requisite that named only those then matches nothing, and fails its state.
func without(states []*sls.State, exclusions []exclusion) []*sls.State {
	if len(exclusions) == 0 {
		return states
	}
	gone := func(s *sls.State) bool {
		return slices.ContainsFunc(exclusions, func(e exclusion) bool { return e.covers(s) })
	}
	states = slices.DeleteFunc(states, gone)
	for _, state := range states {
		for i, requisite := range state.Requisites {
			state.Requisites[i].Targets = slices.DeleteFunc(slices.Clone(requisite.Targets), gone)
		}
	}
	return states
}
