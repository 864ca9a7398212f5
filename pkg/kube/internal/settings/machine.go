package settings

import (
	"path"
	"regexp"

	"github.com/hakube/hakube/pkg/internal/opening"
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
		Device     Device `arg:"device"`
		Filesystem string `arg:"filesystem,required"`
	} `arg:"container_disk"`
	Firewall struct {
		Enabled bool              `arg:"enabled"`
		Allow   []opening.Opening `arg:"allow"`
	} `arg:"firewall"`
}

// Device is the path of a disk.
type Device string

var devicePattern = regexp.MustCompile(`^/dev/[A-Za-z0-9/._:+@=-]+$`)

// UnmarshalValue implements schema.Unmarshaler.
func (x *Device) UnmarshalValue(v value.Value, at value.Origin) error {
	return decodeText(x, v, at, "a path under /dev, best one in /dev/disk/by-id", func(text string) (Device, bool) {
		return Device(text), devicePattern.MatchString(text) && path.Clean(text) == text
	})
}

func (s Settings) checkMachine(pillar *value.Dict) (problems schema.Problems) {
	// Templates read these, and to Jinja the text "false" is true.
	for _, key := range []string{"machine:time:sync", "machine:firewall:enabled"} {
		if given, _ := value.Lookup(pillar, key, ":"); given != nil && given != true && given != false {
			problems = append(problems, problemAt(pillar, key, "must be true or false, without quotes"))
		}
	}
	if given := s.Machine.ContainerDisk.Filesystem; given != "ext4" && given != "xfs" {
		problems = append(problems, problemAt(pillar, "machine:container_disk:filesystem", "must be ext4 or xfs"))
	}
	return problems
}
