// Package cliflags gives both daemons' command lines the flags that all of
// their commands take.
package cliflags

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/version"
)

// Global is filled in before a command runs.
type Global struct {
	DataDir string
	// Credential is the file through which hkmaster's commands use a master on another machine; empty for the local one.
	Credential string
	out        string
}

// NewRoot makes the root command of the program name.
func NewRoot(name, short string) (*cobra.Command, *Global) {
	g := new(Global)
	root := &cobra.Command{
		Use:     name,
		Short:   short,
		Version: version.String(),
		PersistentPreRunE: func(*cobra.Command, []string) error {
			if g.out != "text" && g.out != "json" {
				return exit.Usage(errors.New("--out must be text or json"))
			}
			return nil
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&g.DataDir, "data-dir", cmp.Or(os.Getenv("HK_DATA_DIR"), defaultDataDir(name)), "the state `folder` (HK_DATA_DIR)")
	flags.StringVar(&g.out, "out", "text", "output `format`: text or json")
	return root, g
}

func defaultDataDir(name string) string {
	home, err := os.UserHomeDir()
	if os.Geteuid() == 0 || err != nil {
		return filepath.Join("/var/lib", name)
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), name)
}

// JSON tells whether results are to be JSON.
func (g *Global) JSON() bool { return g.out == "json" }

// Print writes a result: as JSON, or by calling text.
func (g *Global) Print(w io.Writer, result any, text func()) error {
	if !g.JSON() {
		text()
		return nil
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// Logger gives a daemon's log, in the chosen format.
func (g *Global) Logger(w io.Writer) *slog.Logger {
	if g.JSON() {
		return slog.New(slog.NewJSONHandler(w, nil))
	}
	return slog.New(slog.NewTextHandler(w, nil))
}
