// Package disk holds the state that prepares a disk.
package disk

import "github.com/hakube/hakube/pkg/state"

// Module returns them.
func Module() state.Module { return state.Module{} }
