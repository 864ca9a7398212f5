// Package alternatives holds the states that choose among alternative programs.
package alternatives

import "github.com/hakube/hakube/pkg/state"

// Module returns them.
func Module() state.Module { return state.Module{} }
