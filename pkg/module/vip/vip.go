// Package vip holds what a node knows of the virtual address.
package vip

import "github.com/hakube/hakube/pkg/state"

// Module returns them.
func Module() state.Module { return state.Module{} }
