package hkmaster

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube"
	"github.com/hakube/hakube/pkg/grains"
	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/idle"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/watchdog"
	"github.com/hakube/hakube/pkg/kube"
	"github.com/hakube/hakube/pkg/master"
)

func (c commands) serve() *cobra.Command {
	config := master.Config{Builtin: hakube.Tree(), Extend: kube.New, Jobs: master.DefaultRetention, AuditAge: master.DefaultAuditAge}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the master",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.Jobs.Count < 1 {
				return exit.Usage(errors.New("--keep-jobs must be at least 1"))
			}
			log := c.Logger(cmd.ErrOrStderr())
			slog.SetDefault(log)
			ctx, dog := watchdog.Claim(cmd.Context(), log)
			config.DataDir, config.Grains = c.DataDir, grains.Collect("", nil)
			m, err := master.Start(config)
			if refusal.IsBadInput(err) {
				return exit.Usage(err)
			} else if err != nil {
				return err
			}
			defer m.Close()
			go idle.Trim(cmd.Context())
			if address := m.MetricsAddress(); address != "" {
				log.Info("metrics", "url", "http://"+address+"/metrics")
			}
			log.Info("serving", "address", m.Address(), "bus", m.BusAddress(), "data", c.DataDir)
			watchdog.Guard(ctx, m.TakeLocks)
			dog.Ready(ctx)
			<-ctx.Done()
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Listen, "listen", ":7443", "the `address` at which minions reach gRPC")
	flags.StringVar(&config.BusListen, "nats-listen", ":7422", "the `address` at which minions reach NATS")
	flags.StringVar(&config.MetricsListen, "metrics-listen", "", "an `address` at which to serve /metrics for Prometheus, over plain HTTP")
	flags.StringArrayVar(&config.FileRoots, "file-root", nil, "a `folder` of states that lies over the built-in ones; of several, the first wins")
	flags.StringArrayVar(&config.PillarRoots, "pillar-root", nil, "a `folder` of pillar files; may be repeated (default: pillar in the data folder)")
	flags.StringArrayVar(&config.IdentityFiles, "age-identity", nil, "a `file` of age keys that decrypt pillar, beside the master's own; may be repeated")
	flags.IntVar(&config.Jobs.Count, "keep-jobs", config.Jobs.Count, "the `number` of job records to keep: of read-only jobs, and as many of others")
	flags.Var((*duration)(&config.Jobs.Age), "keep-jobs-for", "how long the record of a job is kept")
	flags.Var((*duration)(&config.AuditAge), "keep-audit-for", "how long an entry of the audit trail is kept")
	historyFlags(flags, &config.Runs)
	return cmd
}
