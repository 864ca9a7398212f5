// Package cp holds the functions that read the file roots.
package cp

import "github.com/hakube/hakube/pkg/state"

// Module returns them.
func Module() state.Module { return state.Module{} }
