// Package mount holds the states that mount file systems.
package mount

import "github.com/hakube/hakube/pkg/state"

// Module returns them.
func Module() state.Module { return state.Module{} }
