package homefile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hakube/hakube/pkg/state"
)

const maxLinks = 40

func parts(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

func (f File) inHome() bool {
	return f.Home != "" && strings.HasPrefix(filepath.Clean(f.Path), strings.TrimSuffix(filepath.Clean(f.Home), "/")+"/")
}

// locate opens the file's folder, and gives the name in it. Without create, a missing folder gives nil.
func (f File) locate(create bool) (folder *os.File, name string, err error) {
	if !filepath.IsAbs(f.Path) {
		return nil, "", errors.New("it is not an absolute path")
	}
	if _, err := os.Stat(f.Home); f.inHome() && errors.Is(err, os.ErrNotExist) {
		return nil, "", state.Missing("the home folder %s does not exist", f.Home)
	}
	if folder, err = os.Open("/"); err != nil {
		return nil, "", err
	}
	for todo, links := parts(filepath.Clean(f.Path)), 0; len(todo) > 0; {
		name, todo = todo[0], todo[1:]
		var stat unix.Stat_t
		var next *os.File
		switch err = unix.Fstatat(int(folder.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW); {
		case err == nil && stat.Mode&unix.S_IFMT == unix.S_IFLNK:
			var target string
			if links++; links > maxLinks {
				err = unix.ELOOP
			} else if target, err = trustedLink(folder, name, stat); err == nil {
				todo = append(parts(target), todo...)
				next, err = openAt(folder, map[bool]string{true: "/", false: "."}[filepath.IsAbs(target)], unix.O_DIRECTORY)
			}
		case len(todo) == 0 && (err == nil || errors.Is(err, unix.ENOENT)):
			return folder, name, nil
		case err == nil:
			next, err = openAt(folder, name, unix.O_DIRECTORY)
		case errors.Is(err, unix.ENOENT) && create:
			next, err = f.makeFolder(folder, name)
		case errors.Is(err, unix.ENOENT):
			err = nil
		}
		if _ = folder.Close(); next == nil {
			return nil, "", err
		}
		folder = next
	}
	return nil, "", errors.Join(errors.New("it is not a regular file"), folder.Close())
}

// trustedLink reads a link of root's that lies in a folder which only root can change.
func trustedLink(folder *os.File, name string, link unix.Stat_t) (string, error) {
	var parent unix.Stat_t
	if err := unix.Fstat(int(folder.Fd()), &parent); err != nil {
		return "", err
	}
	if link.Uid != 0 || parent.Uid != 0 || parent.Mode&0o022 != 0 {
		return "", fmt.Errorf("%s is a symbolic link that a user other than root controls; remove it, or give its target as config", name)
	}
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(int(folder.Fd()), name, target)
	return string(target[:max(0, n)]), err
}

func (f File) makeFolder(parent *os.File, name string) (*os.File, error) {
	if err := unix.Mkdirat(int(parent.Fd()), name, 0o700); err != nil {
		return nil, fmt.Errorf("make the folder %s: %w", name, err)
	}
	folder, err := openAt(parent, name, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	// The user may have put another folder in its place, to be made its owner.
	switch _, err = folder.Readdirnames(1); {
	case !errors.Is(err, io.EOF):
		err = fmt.Errorf("the folder %s changed while it was being made", name)
	case f.inHome():
		err = folder.Chown(f.UID, f.GID)
	default:
		err = folder.Chmod(0o755)
	}
	if err = errors.Join(err, parent.Sync()); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}
