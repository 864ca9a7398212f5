package master

import (
	"path/filepath"
	"slices"

	"github.com/hakube/hakube/pkg/internal/refusal"
)

// checkRoots refuses a layout that would send secrets to every minion along
// with the state tree.
func checkRoots(config Config) error {
	resolved := map[string]string{}
	for _, dir := range slices.Concat(config.FileRoots, config.PillarRoots, config.IdentityFiles, []string{config.DataDir}) {
		path, err := filepath.Abs(dir)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err != nil {
			return refusal.BadInput("cannot use %s: %w", dir, err)
		}
		resolved[dir] = path
	}
	for _, public := range config.FileRoots {
		for _, private := range slices.Concat(config.PillarRoots, config.IdentityFiles, []string{config.DataDir}) {
			if rest, err := filepath.Rel(resolved[public], resolved[private]); err == nil && filepath.IsLocal(rest) {
				return refusal.BadInput("%s holds secrets, but lies within the file root %s, which every minion can read", private, public)
			}
		}
	}
	return nil
}
