package settings

import (
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// Registries is the key "registries".
type Registries []*value.Dict

func (s Settings) checkRegistries(*value.Dict) schema.Problems { return nil }
