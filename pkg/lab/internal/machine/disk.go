package machine

import (
	"os"

	specs "github.com/opencontainers/runtime-spec/specs-go"

	"github.com/hakube/hakube/pkg/lab/internal/loop"
)

const secondDiskSize = 8 << 30

// createSecondDisk attaches the device for as long as the lab lasts. Were it
// freed with a supervisor, a host that outlived that could open its next user's data.
func (m Machine) createSecondDisk() error {
	if m.SecondDisk == "" {
		return nil
	}
	return loop.Create(m.path("vdb"), secondDiskSize, m.SecondDisk)
}

func (m Machine) plugSecondDisk(linux *specs.Linux) error {
	if m.SecondDisk == "" {
		return nil
	}
	minor, err := loop.Minor(m.SecondDisk)
	if err != nil {
		return err
	}
	linux.Devices = []specs.LinuxDevice{{Path: "/dev/vdb", Type: "b", Major: loop.Major, Minor: minor, FileMode: new(os.FileMode(0o660))}}
	linux.Resources.Devices = deviceRules(denyDisksBut(minor))
	return nil
}
