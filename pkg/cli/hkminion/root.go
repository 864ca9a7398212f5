// Package hkminion is the minion's command line.
package hkminion

import (
	"cmp"
	"errors"
	"io/fs"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hakube/hakube/pkg/internal/cliflags"
	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/minion"
)

const defaultConfig = "/etc/hakube/minion.yaml"

// Main runs hkminion and returns its exit status.
func Main(args []string) int { return exit.Run(Command(), args) }

// Command gives the root of all commands.
func Command() *cobra.Command {
	root, global := cliflags.NewRoot("hkminion", "Run states and functions on this machine")
	root.AddCommand(newServe(global), newCall(global), newReboot(global), newGuard(global))
	return root
}

// configFlags lie over the configuration file.
type configFlags struct {
	*cliflags.Global
	file  string
	given minion.Config
}

func (f *configFlags) register(flags *pflag.FlagSet) {
	f.registerMaster(flags)
	flags.StringVar(&f.given.ID, "id", "", "the minion's `id` (default: the host name)")
}

func (f *configFlags) registerMaster(flags *pflag.FlagSet) {
	flags.StringVar(&f.file, "config", "", "the configuration `file` (default "+defaultConfig+", if there is one)")
	flags.StringVar(&f.given.Master, "master", "", "the master's `HOST[:PORT]`")
}

func (f *configFlags) load() (minion.Config, error) {
	config, err := minion.ReadConfig(cmp.Or(f.file, defaultConfig))
	// The machine's own file is root's, and is not meant for another user's minion.
	if err != nil && (f.file != "" || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission)) {
		return config, exit.Usage(err)
	}
	config.Master = cmp.Or(f.given.Master, config.Master)
	config.ID = cmp.Or(f.given.ID, config.ID)
	config.Token = cmp.Or(f.given.Token, config.Token)
	config.MasterFingerprint = cmp.Or(f.given.MasterFingerprint, config.MasterFingerprint)
	config.DataDir = f.DataDir
	return config, nil
}
