// Package firewall holds the states that open a machine's ports.
package firewall

import "github.com/hakube/hakube/pkg/state"

// Module returns them.
func Module() state.Module { return state.Module{} }
