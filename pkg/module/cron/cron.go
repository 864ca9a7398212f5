// Package cron holds the states that manage crontabs.
package cron

import "github.com/hakube/hakube/pkg/state"

// Module returns them.
func Module() state.Module { return state.Module{} }
