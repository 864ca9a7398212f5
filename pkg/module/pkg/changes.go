package pkg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

func change(before, after string) *value.Dict { return value.DictOf("old", before, "new", after) }

func holdChanged(held bool) *value.Dict {
	if held {
		return change("install", "hold")
	}
	return change("hold", "install")
}

// differences lists every package that differs, dependencies included.
func differences(before, after *manager.Inventory) *value.Dict {
	all := slices.Concat(slices.Collect(maps.Keys(before.Packages)), slices.Collect(maps.Keys(after.Packages)),
		slices.Collect(maps.Keys(before.Held)), slices.Collect(maps.Keys(after.Held)))
	slices.Sort(all)
	changes := value.NewDict()
	for _, name := range slices.Compact(all) {
		if before.Packages[name] != after.Packages[name] {
			changes.Set(name, change(before.Packages[name].Version, after.Version(name)))
		} else if before.Held[name] != after.Held[name] {
			changes.Set(name, holdChanged(after.Held[name]))
		}
	}
	return changes
}

// conclude reports what the manager really changed, also after its failure, and checks that against what was asked.
func (s *session) conclude(ctx context.Context, plan *state.Plan, failure error, unmet func(*manager.Inventory) []string) error {
	after, err := s.Reread(context.WithoutCancel(ctx))
	if err != nil {
		return errors.Join(failure, err)
	}
	plan.Changes = differences(s.have, after)
	if wrong := unmet(after); failure == nil && len(wrong) > 0 {
		return fmt.Errorf("the package manager succeeded, but these are not as asked: %s", strings.Join(wrong, ", "))
	}
	return failure
}
