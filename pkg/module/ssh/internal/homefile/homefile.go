// Package homefile lets root read and replace a file in folders that a user controls, and may change meanwhile.
//
// Every step is taken from an open folder and follows no link, except a link that only root can have put there.
package homefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

const maxSize = 64 << 20

// File is a text file, which need not exist.
type File struct {
	Path string
	// Home is never made. The folders that are made within it are the user's own.
	Home string
	// UID, GID and Mode are for a new file. An existing one keeps its own.
	UID, GID int
	Mode     uint32
}

// Read gives "" for a file that does not exist. Its error matches fs.ErrNotExist if the home folder does not.
func (f File) Read() (string, error) {
	folder, name, err := f.locate(false)
	if folder == nil {
		return "", f.explain(err)
	}
	defer func() { _ = folder.Close() }()
	file, _, err := f.open(folder, name)
	if file == nil {
		return "", f.explain(err)
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(content) > maxSize {
		err = fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	}
	return string(content), f.explain(err)
}

// open gives nil for a file that does not exist. It refuses what may be another's file in disguise.
func (f File) open(folder *os.File, name string) (*os.File, *unix.Stat_t, error) {
	file, err := openAt(folder, name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	stat := new(unix.Stat_t)
	switch err = unix.Fstat(int(file.Fd()), stat); {
	case err != nil:
	case stat.Mode&unix.S_IFMT != unix.S_IFREG:
		err = errors.New("it is not a regular file")
	case stat.Nlink > 1:
		err = errors.New("it has another hard link; replace it with a copy")
	default:
		return file, stat, nil
	}
	return nil, nil, errors.Join(err, file.Close())
}

// Write replaces the file at once, and makes its folders.
func (f File) Write(text string) error {
	folder, name, err := f.locate(true)
	if err != nil {
		return f.explain(err)
	}
	defer func() { _ = folder.Close() }()
	old, stat, err := f.open(folder, name)
	if err != nil {
		return f.explain(err)
	} else if old != nil {
		_ = old.Close()
		f.UID, f.GID, f.Mode = int(stat.Uid), int(stat.Gid), stat.Mode&0o666
	}
	staged := ".hakube-" + rand.Text()
	file, err := openAt(folder, staged, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return f.explain(err)
	}
	_, err = file.WriteString(text)
	err = errors.Join(err, file.Chown(f.UID, f.GID), file.Chmod(fs.FileMode(f.Mode)), file.Sync(), file.Close())
	if err == nil {
		err = unix.Renameat(int(folder.Fd()), staged, int(folder.Fd()), name)
	}
	if err != nil {
		return f.explain(errors.Join(err, unix.Unlinkat(int(folder.Fd()), staged, 0)))
	}
	return f.explain(folder.Sync())
}

func (f File) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.Path, err)
}

func openAt(folder *os.File, name string, flags int) (*os.File, error) {
	fd, err := unix.Openat(int(folder.Fd()), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(fd), name), nil
}
