// Package user manages local users.
package user

import (
	"io/fs"
	"os"

	"github.com/hakube/hakube/pkg/state"
)

// Module gives the user states and functions.
func Module() state.Module {
	m := machine{os.DirFS("/")}
	return state.Module{States: []state.Definition{
		state.Define("user.present", "Keep a local user.", m.present),
		state.Define("user.absent", "Remove a local user.", m.absent),
	}, Functions: []state.Function{
		state.Query("user.info", "Give a user's numbers, groups, home and so on, or {} if there is no such user.", m.info),
		state.Query("user.getent", "Give user.info of every local user.", m.all),
		state.Query("user.list_users", "List the local users.", m.listUsers),
		state.Query("user.list_groups", "List a user's groups, the primary one among them.", m.listGroups),
		state.Query("user.primary_group", "Give the name of a user's primary group.", m.primaryGroup),
	}}
}

type machine struct{ root fs.FS }
