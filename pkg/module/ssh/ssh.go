// Package ssh holds the states that manage SSH keys.
package ssh

import "github.com/hakube/hakube/pkg/state"

// Module returns them.
func Module() state.Module { return state.Module{} }
