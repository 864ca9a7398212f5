// Package cli is the command line of hklab.
package cli

import (
	"cmp"
	"io"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/lab"
)

// Run executes one hklab command and returns its exit status.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// Files made here become files of the hosts, whatever the caller's habits.
	syscall.Umask(0o022)

	root := &cobra.Command{
		Use:   "hklab",
		Short: "Run disposable hosts with systemd on this machine",
		Long: `Run disposable hosts with systemd on this machine, to rehearse and test hakube on.

Environment:
  HKLAB_DIR    the lab's state; another folder is another lab (default ` + defaultDir + `)
  HKLAB_CACHE  downloads and builds, shared by all labs (default ` + defaultCache + `)`,
	}
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	out := formatText
	root.PersistentFlags().Var(&out, "out", "how to print results: text or json")
	root.AddCommand(
		prepareCommand(&out), upCommand(&out), downCommand(&out), listCommand(&out),
		execCommand(&out), kubectlCommand(&out), addCommand(&out),
		hostCommand(&out, "crash", "End all of a host's processes at once, and leave it down", (*lab.Lab).Crash),
		hostCommand(&out, "start", "Boot a host that is down", (*lab.Lab).Start),
		partitionCommand(&out),
		hostCommand(&out, "heal", "End a host's partition", (*lab.Lab).Heal),
		superviseCommand(),
	)
	return exit.Run(root, args)
}

const (
	defaultDir   = "/var/lib/hklab"
	defaultCache = "/var/cache/hklab"
)

// withLab gives a command the lab that the environment names.
func withLab(run func(cmd *cobra.Command, l *lab.Lab, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		executable, err := os.Executable()
		if err != nil {
			return err
		}
		l, err := lab.New(lab.Config{
			Dir:        cmp.Or(os.Getenv("HKLAB_DIR"), defaultDir),
			CacheDir:   cmp.Or(os.Getenv("HKLAB_CACHE"), defaultCache),
			Executable: executable,
			Progress:   cmd.ErrOrStderr(),
		})
		if err != nil {
			return err
		}
		return run(cmd, l, args)
	}
}
