package filter

import (
	"maps"
	"slices"
)

// Names lists what Apply takes.
func Names() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq([]string{"map"}, maps.Keys(filters))))
}

// TestNames lists what Test takes.
func TestNames() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq([]string{"filter", "test"}, maps.Keys(tests))))
}
