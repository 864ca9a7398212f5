package machine

import (
	"errors"
	"io/fs"
	"os"

	"github.com/hakube/hakube/pkg/lab/internal/files"
)

// Partitioned reports whether the machine is cut off from any other.
func (m Machine) Partitioned() bool {
	_, err := os.Stat(m.path("partitioned"))
	return err == nil
}

// Partition cuts the machine off until Heal, through reboots: from the hosts with those numbers, or else from all.
func (m Machine) Partition(from []uint8) error {
	if err := files.Write(m.path("partitioned"), from); err != nil {
		return err
	}
	return m.connect()
}

// Heal undoes Partition.
func (m Machine) Heal() error {
	if err := os.RemoveAll(m.path("partitioned")); err != nil {
		return err
	}
	return m.connect()
}

// connect lets pass all that the machine's partition, if it has one, does not drop.
func (m Machine) connect() error {
	from, err := os.ReadFile(m.path("partitioned"))
	if err == nil && len(from) == 0 {
		return m.Port.Disconnect()
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := m.Port.Block(from); err != nil {
		return err
	}
	return m.Port.Connect()
}
