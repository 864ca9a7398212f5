package disk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hakube/hakube/pkg/module/internal/tool"
)

var filesystems = []string{"ext4", "xfs"}

// signature is something on a disk that libblkid knows. The zero signature is an empty disk's.
type signature struct {
	Type string `json:"type"`
	UUID string `json:"uuid"`
}

// probe fails unless the disk is empty, or holds just one file system that serves.
func probe(ctx context.Context, device string) (signature, error) {
	// Unlike blkid, it lists every signature, and its status tells none from a failure.
	listed, err := tool.Run(ctx, "wipefs", "--no-act", "--json", "--output", "TYPE,UUID", "--", device)
	if err != nil {
		return signature{}, err
	}
	var found struct {
		Signatures []signature `json:"signatures"`
	}
	if strings.TrimSpace(listed) != "" {
		if err := json.Unmarshal([]byte(listed), &found); err != nil {
			return signature{}, fmt.Errorf("what wipefs says of %s: %w", device, err)
		}
	}
	var kinds []string
	for _, s := range found.Signatures {
		kinds = append(kinds, s.Type)
	}
	if len(kinds) == 0 {
		return signature{}, nil
	} else if only := found.Signatures[0]; len(kinds) == 1 && slices.Contains(filesystems, only.Type) && only.UUID != "" {
		return only, nil
	}
	return signature{}, fmt.Errorf("%s is neither empty nor ext4 or xfs (it holds %s), and is left alone: name another disk or a partition, or empty it with wipefs",
		device, strings.Join(slices.Compact(kinds), ", "))
}

// requireFree fails unless the device is a readable disk that nothing uses.
func requireFree(device string) error {
	var stat unix.Stat_t
	if err := unix.Stat(device, &stat); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no disk %s", device)
	} else if err != nil {
		return fmt.Errorf("%s: %w", device, err)
	} else if stat.Mode&unix.S_IFMT != unix.S_IFBLK {
		return fmt.Errorf("%s is not a disk", device)
	}
	// The kernel refuses this while the disk or a partition is mounted, is swap, or is part of LVM, RAID or multipath.
	file, err := os.OpenFile(device, os.O_RDONLY|os.O_EXCL, 0)
	if errors.Is(err, unix.EBUSY) {
		return fmt.Errorf("%s is mounted or otherwise in use, and is left alone: name another disk", device)
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Read(make([]byte, 4096)); err != nil {
		return fmt.Errorf("%s cannot be read, so it is not known to be empty: %w", device, err)
	}
	return nil
}

// format looks again first, since time has passed since the plan.
func format(ctx context.Context, device, filesystem string) (signature, error) {
	if err := requireFree(device); err != nil {
		return signature{}, err
	}
	if found, err := probe(ctx, device); err != nil || found != (signature{}) {
		return found, err
	}
	if _, err := tool.Run(ctx, "mkfs."+filesystem, "-q", device); err != nil {
		return signature{}, err
	}
	made, err := probe(ctx, device)
	if err == nil && made.Type != filesystem {
		err = fmt.Errorf("mkfs.%s succeeded, but %s has no such file system", filesystem, device)
	}
	return made, err
}
