package filter

import (
	"maps"
	"slices"
)

// FilterNames lists what Apply takes.
func FilterNames() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq([]string{"map"}, maps.Keys(filters))))
}

// TestNames lists what Test takes.
func TestNames() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq([]string{"filter", "test"}, maps.Keys(tests))))
}
