package hostfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/hakube/hakube/pkg/schema"
)

// Write installs f whatever is there now. Readers see the old file or the new one, also after a power cut.
// The exception is a bind-mounted file, which can only be written in place.
func Write(f File) error {
	c, err := compare(f)
	if err != nil {
		return err
	}
	return c.replace(context.Background())
}

func (c *comparison) replace(ctx context.Context) error {
	dir := filepath.Dir(c.target)
	attributes := c.wanted.forNew(0o666)
	if c.old != nil {
		attributes = c.wanted.or(AttributesOf(c.old))
	} else if c.MakeDirs {
		parents := c.wanted
		parents.Mode = cmp.Or(c.DirMode, Searchable(c.Mode))
		if err := MakeDirs(dir, parents); err != nil {
			return err
		}
	}

	candidate, err := c.stage(dir)
	// A writable file in a read-only folder is a mount.
	mounted := c.old != nil && errors.Is(err, syscall.EROFS)
	if mounted {
		candidate, err = c.stage(os.TempDir())
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", c.Path, err)
	}
	defer func() { _ = os.Remove(candidate) }()
	if err := c.vet(ctx, candidate, attributes); err != nil {
		return err
	}
	if err := c.backUp(); err != nil {
		return err
	}
	if !mounted {
		if err = os.Rename(candidate, c.target); err == nil {
			return SyncDir(dir)
		} else if !errors.Is(err, syscall.EBUSY) {
			return err
		}
	}
	return c.overwrite()
}

// stage writes the content to a private file. The name starts with a dot, which hides it from kubelet and from
// other programs that read a whole folder.
func (c *comparison) stage(dir string) (string, error) {
	file, err := os.CreateTemp(dir, ".hakube-*"+c.CheckSuffix)
	if err != nil {
		return "", err
	}
	_, err = file.Write(c.Content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// vet makes the candidate look like the finished file, and has it checked.
func (c *comparison) vet(ctx context.Context, candidate string, attributes Attributes) error {
	if err := attributes.Set(candidate); err != nil {
		return fmt.Errorf("writing %s: %w", c.Path, err)
	}
	if c.old != nil {
		copyLabel(c.target, candidate)
	}
	if c.Check == nil {
		return nil
	}
	if c.CheckDir == "" {
		return c.Check(ctx, candidate)
	}
	elsewhere, err := c.stage(c.CheckDir)
	if err != nil {
		return fmt.Errorf("tmp_dir: %w", err)
	}
	defer func() { _ = os.Remove(elsewhere) }()
	if err := attributes.Set(elsewhere); err != nil {
		return err
	}
	return c.Check(ctx, elsewhere)
}

// copyLabel carries over an SELinux label. Where there is none, or it is refused, the folder's default applies.
func copyLabel(from, to string) {
	const name = "security.selinux"
	label := make([]byte, 512)
	if n, err := syscall.Getxattr(from, name, label); err == nil {
		_ = syscall.Setxattr(to, name, label[:n], 0)
	}
}

func (c *comparison) backUp() error {
	if c.Backup+c.BackupPath == "" || c.old == nil {
		return nil
	}
	content, err := os.ReadFile(c.target)
	if err != nil {
		return err
	}
	path := cmp.Or(c.BackupPath, c.target+c.Backup)
	if err := MakeDirs(filepath.Dir(path), Attributes{Mode: new(schema.Mode(0o700))}); err != nil {
		return err
	}
	backup := &comparison{File: File{Path: path, Content: content}, target: path, wanted: AttributesOf(c.old)}
	return backup.replace(context.Background())
}

// overwrite writes first and cuts afterwards, so that the file is never empty.
func (c *comparison) overwrite() error {
	if err := c.wanted.Set(c.target); err != nil {
		return err
	}
	file, err := os.OpenFile(c.target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = file.Write(c.Content); err == nil {
		err = file.Truncate(int64(len(c.Content)))
	}
	return errors.Join(err, file.Sync(), file.Close())
}
