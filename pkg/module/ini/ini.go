// Package ini holds the states that edit INI files.
package ini

import "github.com/hakube/hakube/pkg/state"

// Module returns them.
func Module() state.Module { return state.Module{} }
