package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/lab"
)

func versionFlags(cmd *cobra.Command, choice *lab.Choice) {
	const usage = " `version` to build from; the pinned one, which is the default, stays at hand to upgrade to"
	cmd.Flags().StringVar(&choice.Kubernetes, "kubernetes", "", "the Kubernetes"+usage)
	cmd.Flags().StringVar(&choice.Etcd, "etcd-version", "", "the etcd"+usage)
}

func prepareCommand(out *format) *cobra.Command {
	var choice lab.Choice
	cmd := &cobra.Command{
		Use:   "prepare",
		Short: "Download and build what a lab needs, ahead of up",
		Args:  cobra.NoArgs,
		RunE: withLab(func(cmd *cobra.Command, l *lab.Lab, _ []string) error {
			parts, err := l.Prepare(cmd.Context(), choice)
			if err != nil {
				return err
			}
			text := fmt.Sprintf("root filesystem\t%s\npackages\t%s\nartifacts\t%s\n", parts.RootFS, parts.Packages, parts.Artifacts)
			return out.print(cmd.OutOrStdout(), parts, text)
		}),
	}
	versionFlags(cmd, &choice)
	return cmd
}

func upCommand(out *format) *cobra.Command {
	var shape lab.Shape
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Boot hosts and enrol them with a master on the host admin",
		Example: `  hklab up
  hklab exec admin -- hkmaster orch run kubernetes
  hklab kubectl get nodes`,
		Args: cobra.NoArgs,
		RunE: withLab(func(cmd *cobra.Command, l *lab.Lab, _ []string) error {
			if err := l.Up(cmd.Context(), shape); err != nil {
				return err
			}
			return printHosts(cmd, l, out)
		}),
	}
	flags := cmd.Flags()
	flags.IntVar(&shape.Masters, "masters", 3, "hosts m1, m2, ... with the role kube-master")
	flags.IntVar(&shape.Workers, "workers", 2, "hosts w1, w2, ... with the role kube-minion")
	flags.IntVar(&shape.Etcd, "etcd", 0, "hosts e1, e2, ... with the role etcd")
	flags.IntVar(&shape.Balancers, "lbs", 0, "hosts lb1, lb2, ... with the role lb")
	versionFlags(cmd, &shape.Versions)
	flags.BoolVar(&shape.SecondNetwork, "second-network", false, "give every host an eth1 on 10.78.0.0/24")
	flags.BoolVar(&shape.Disks, "disks", false, "give every host an empty second disk, /dev/vdb")
	flags.BoolVar(&shape.Bare, "bare", false, "only boot the hosts: start no master and enrol nothing")
	return cmd
}

func downCommand(out *format) *cobra.Command {
	return &cobra.Command{
		Use:   "down",
		Short: "Remove the lab and all its hosts; the cache stays",
		Args:  cobra.NoArgs,
		RunE: withLab(func(cmd *cobra.Command, l *lab.Lab, _ []string) error {
			if err := l.Down(cmd.Context()); err != nil {
				return err
			}
			return out.print(cmd.OutOrStdout(), []lab.Host{}, "")
		}),
	}
}

func listCommand(out *format) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show each host's name, addresses and state",
		Args:  cobra.NoArgs,
		RunE: withLab(func(cmd *cobra.Command, l *lab.Lab, _ []string) error {
			return printHosts(cmd, l, out)
		}),
	}
}

func printHosts(cmd *cobra.Command, l *lab.Lab, out *format) error {
	hosts, err := l.List(cmd.Context())
	if err != nil {
		return err
	}
	return out.print(cmd.OutOrStdout(), hosts, hostTable(hosts...))
}
