package hkminion

import (
	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/internal/cliflags"
	"github.com/hakube/hakube/pkg/internal/watchdog"
	"github.com/hakube/hakube/pkg/module/self"
)

func newGuard(global *cliflags.Global) *cobra.Command {
	return &cobra.Command{
		Use:    "guard",
		Short:  "See an update of hkminion through, or undo it; minion.update starts this",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log := global.Logger(cmd.ErrOrStderr())
			ctx, dog := watchdog.Claim(cmd.Context(), log)
			return self.Guard(ctx, global.DataDir, log, func() { dog.Ready(ctx) })
		},
	}
}
