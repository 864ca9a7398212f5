package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/lab"
)

// hostCommand changes one host, then shows it.
func hostCommand(out *format, verb, short string, change func(*lab.Lab, context.Context, string) error) *cobra.Command {
	return &cobra.Command{
		Use:   verb + " HOST",
		Short: short,
		Args:  cobra.ExactArgs(1),
		RunE: withLab(func(cmd *cobra.Command, l *lab.Lab, args []string) error {
			if err := change(l, cmd.Context(), args[0]); err != nil {
				return err
			}
			hosts, err := l.List(cmd.Context())
			if err != nil {
				return err
			}
			for _, host := range hosts {
				if host.Name == args[0] {
					return out.print(cmd.OutOrStdout(), host, hostTable(host))
				}
			}
			return fmt.Errorf("%s is gone: the lab was taken down", args[0])
		}),
	}
}

func addCommand(out *format) *cobra.Command {
	var roles []string
	cmd := hostCommand(out, "add", "Boot and enrol one more host", func(l *lab.Lab, ctx context.Context, name string) error {
		return l.Add(ctx, name, roles)
	})
	cmd.Flags().StringSliceVar(&roles, "roles", nil, "its roles, such as kube-master, kube-minion, etcd or lb")
	return cmd
}

func partitionCommand(out *format) *cobra.Command {
	var from []string
	cmd := hostCommand(out, "partition", "Drop all packets to and from a host", func(l *lab.Lab, ctx context.Context, name string) error {
		return l.Partition(ctx, name, from)
	})
	cmd.Flags().StringSliceVar(&from, "from", nil, "cut it off from these `hosts` alone")
	return cmd
}

func superviseCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "supervise HOST",
		Short:  "Keep a host running through its reboots; hklab starts this itself",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: withLab(func(cmd *cobra.Command, l *lab.Lab, args []string) error {
			return l.Supervise(cmd.Context(), args[0])
		}),
	}
}
