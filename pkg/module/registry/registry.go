// Package registry holds the state that tells containerd of registries.
package registry

import "github.com/hakube/hakube/pkg/state"

// Module returns them.
func Module() state.Module { return state.Module{} }
