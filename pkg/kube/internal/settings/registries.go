package settings

import (
	"github.com/hakube/hakube/pkg/internal/registries"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// Registries is the key "registries".
type Registries = registries.Config

// checkRegistries has nothing to add: minions need the same rules, so the type holds them all.
func (Settings) checkRegistries(*value.Dict) schema.Problems { return nil }
