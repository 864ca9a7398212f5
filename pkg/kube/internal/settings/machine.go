package settings

import (
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// Machine is the heading "machine".
type Machine struct {
	Time struct {
		Sync    bool   `arg:"sync"`
		Servers []Host `arg:"servers"`
	} `arg:"time"`
	ContainerDisk struct {
		Device     string `arg:"device"`
		Filesystem string `arg:"filesystem"`
	} `arg:"container_disk"`
	Firewall struct {
		Enabled bool     `arg:"enabled"`
		Allow   []string `arg:"allow"`
	} `arg:"firewall"`
}

func (s Settings) checkMachine(*value.Dict) schema.Problems { return nil }
