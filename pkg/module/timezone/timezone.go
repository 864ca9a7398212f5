// Package timezone holds the state that sets the time zone.
package timezone

import "github.com/hakube/hakube/pkg/state"

// Module returns them.
func Module() state.Module { return state.Module{} }
