// Package hkmaster is the master's command line. Every command but serve is a
// client of the master that owns the data folder, or that a credential names.
package hkmaster

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/internal/cliflags"
	"github.com/hakube/hakube/pkg/internal/exit"
)

// Main runs hkmaster and returns its exit status.
func Main(args []string) int { return exit.Run(Command(), args) }

// Command gives the root of all commands.
func Command() *cobra.Command {
	root, global := cliflags.NewRoot("hkmaster", "Build and keep a Kubernetes cluster on a fleet of minions")
	c := commands{global}
	c.credentialFlag(root)
	root.AddCommand(
		c.serve(), c.token(), c.minion(), c.role(), c.run(), c.events(),
		c.orch(), c.status(), c.kubeconfig(), c.artifact(), c.lock(), c.node(),
	)
	root.AddCommand(slices.Concat(c.snapshots(), c.certs(), c.backups(), c.proxies(), c.jobs(), c.lints(), c.secrets(), c.buses())...)
	root.AddCommand(slices.Concat(c.inventories(), c.pages(), c.operators())...)
	return root
}

// commands makes the subcommands.
type commands struct{ *cliflags.Global }

func group(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short}
	cmd.AddCommand(children...)
	return cmd
}
