package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hakube/hakube/pkg/module/internal/tool"
)

// unfinished lies on the disk while all else on it is only a copy.
const unfinished = ".hakube-copying"

// move carries what a folder holds to the disk that is to be mounted on it. At any
// moment one of the two has all of it, and a run that is cut short can be repeated.
type move struct {
	folder, device string
	// known tells that the disk was the folder's before.
	known bool
	// carried tells that the original lies beside the folder, to be removed.
	carried bool
}

func (m *move) original() string { return m.folder + ".hakube-moved" }

// contents names a folder's entries; one that is missing has none.
func contents(folder string) (names []string, _ error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.Name() != "lost+found" {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func isContainerds(name string) bool {
	return strings.HasPrefix(name, "io.containerd.") || name == "tmpmounts"
}

// judge refuses two sets of containerd's data, and a stranger with others' data, which cleaning the node would delete.
func (m *move) judge(disk string) error {
	onDisk, diskErr := contents(disk)
	here, err := contents(m.folder)
	switch foreign := slices.IndexFunc(onDisk, func(name string) bool { return !isContainerds(name) }); {
	case diskErr != nil || err != nil || len(onDisk) == 0 || slices.Contains(onDisk, unfinished):
		return errors.Join(diskErr, err)
	case foreign >= 0 && !m.known:
		return fmt.Errorf("%s holds data that is not containerd's, such as %q, and is left alone: name another disk, or empty it", m.device, onDisk[foreign])
	case len(here) > 0:
		return fmt.Errorf("both %s and %s hold containerd's data, and neither is given up: stop containerd and empty the folder, or empty the disk with wipefs", m.device, m.folder)
	}
	return nil
}

// carry leaves the folder empty.
func (m *move) carry(ctx context.Context, disk string) error {
	here, err := contents(m.folder)
	if err = errors.Join(err, m.judge(disk)); err != nil {
		return err
	}
	if len(here) > 0 {
		if _, err := os.Lstat(m.original()); err == nil {
			return fmt.Errorf("%s is left from a move that was cut short: remove it", m.original())
		}
		if err := m.copyTo(ctx, disk); err != nil {
			return err
		}
		if err := os.Rename(m.folder, m.original()); err != nil {
			return err
		}
		m.carried = true
	}
	if err := os.MkdirAll(m.folder, 0o711); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(disk, unfinished))
}

func (m *move) copyTo(ctx context.Context, disk string) error {
	stale, err := contents(disk)
	err = errors.Join(err, os.WriteFile(filepath.Join(disk, unfinished), nil, 0o600), flush(disk))
	for _, name := range stale {
		if err == nil && name != unfinished {
			err = os.RemoveAll(filepath.Join(disk, name))
		}
	}
	if err != nil {
		return err
	}
	// Layers hold hard links, device files and extended attributes.
	if _, err := tool.Run(ctx, "cp", "--archive", "--preserve=xattr", "--", m.folder+"/.", disk); err != nil {
		return fmt.Errorf("%s stays where it is, since it could not be copied to %s: %w", m.folder, m.device, err)
	}
	return flush(disk)
}

func flush(folder string) error {
	file, err := os.Open(folder)
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(file.Fd())), file.Close())
}

// finish is for when the disk is mounted on the folder.
func (m *move) finish() error {
	if !m.carried {
		return nil
	}
	return os.RemoveAll(m.original())
}
