// Command manuals writes the man pages and shell completions of hkmaster and
// hkminion into a folder, laid out as under /usr/local/share.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/hakube/hakube/pkg/cli/hkmaster"
	"github.com/hakube/hakube/pkg/cli/hkminion"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: manuals FOLDER")
		os.Exit(2)
	}
	if err := errors.Join(write(hkmaster.Command(), os.Args[1]), write(hkminion.Command(), os.Args[1])); err != nil {
		fmt.Fprintln(os.Stderr, "manuals:", err)
		os.Exit(1)
	}
}

func write(root *cobra.Command, share string) error {
	name := root.Name()
	// The flag's own default is that of whoever builds.
	root.PersistentFlags().Lookup("data-dir").DefValue = "/var/lib/" + name
	root.DisableAutoGenTag = true
	man, bash, zsh, fish := filepath.Join(share, "man/man1"), filepath.Join(share, "bash-completion/completions"),
		filepath.Join(share, "zsh/site-functions"), filepath.Join(share, "fish/vendor_completions.d")
	for _, dir := range []string{man, bash, zsh, fish} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	const withDescriptions = true
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "hakube " + root.Version, Manual: "hakube"}, man),
		root.GenBashCompletionFileV2(filepath.Join(bash, name), withDescriptions),
		root.GenZshCompletionFile(filepath.Join(zsh, "_"+name)),
		root.GenFishCompletionFile(filepath.Join(fish, name+".fish"), withDescriptions),
	)
}
