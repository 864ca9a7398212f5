package hkminion

import (
	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/internal/cliflags"
	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/idle"
	"github.com/hakube/hakube/pkg/internal/watchdog"
	"github.com/hakube/hakube/pkg/minion"
	"github.com/hakube/hakube/pkg/module"
)

func newServe(global *cliflags.Global) *cobra.Command {
	f := configFlags{Global: global}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Enrol with the master, and run its jobs",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := f.load()
			if err != nil {
				return err
			}
			if err := config.Check(); err != nil {
				return exit.Usage(err)
			}
			log := global.Logger(cmd.ErrOrStderr())
			go idle.Trim(cmd.Context())
			ctx, dog := watchdog.Claim(cmd.Context(), log)
			return minion.Serve(module.RecordCommands(ctx, config.DataDir), config, module.All(), log, func() {
				if err := module.EndLeftoverCommands(config.DataDir, log); err != nil {
					log.Warn("commands of an earlier process may still run", "error", err)
				}
				dog.Ready(ctx)
			})
		},
	}
	f.register(cmd.Flags())
	cmd.Flags().StringVar(&f.given.Token, "token", "", "an enrolment `token`; without one the minion waits to be accepted")
	cmd.Flags().StringVar(&f.given.MasterFingerprint, "master-fingerprint", "", "the `fingerprint` that the master must have, for a minion with no token")
	return cmd
}
