package master

import (
	"os"
	"path/filepath"
)

// defaultPillarRoot gives a master that has no pillar root one in its data folder.
func (c *Config) defaultPillarRoot() error {
	if len(c.PillarRoots) > 0 {
		return nil
	}
	c.PillarRoots = []string{filepath.Join(c.DataDir, "pillar")}
	return os.MkdirAll(c.PillarRoots[0], 0o700)
}
